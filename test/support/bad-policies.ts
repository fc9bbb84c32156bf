const afterOneCall = (code: string) =>
  `import { moveTo, wait } from "etude";\nawait wait(0.1);\n${code}\n`;

/** Policies that go wrong on line 3, with the error's code and the calls that the trace keeps. */
export const BAD_POLICIES = [
  { name: "a syntax error", text: afterOneCall("const = 1;"), code: "SYNTAX_ERROR", calls: [] },
  { name: "an endless loop", text: afterOneCall("for (;;) {}"), code: "TIMEOUT", calls: ["wait"] },
  {
    name: "a memory bomb",
    text: afterOneCall("for (const kept = []; ; ) kept.push(new ArrayBuffer(1e7));"),
    code: "OUT_OF_MEMORY",
    calls: ["wait"],
  },
  {
    name: "a NaN pose",
    text: afterOneCall("await moveTo({ position: [NaN, 0, 0.3], wxyz: [0, 1, 0, 0] });"),
    code: "BAD_ARGUMENT",
    calls: ["wait", "moveTo"],
  },
  {
    name: "an unreachable pose",
    text: afterOneCall("await moveTo({ position: [2, 0, 0.3], wxyz: [0, 1, 0, 0] });"),
    code: "UNREACHABLE",
    calls: ["wait", "moveTo"],
  },
];

/** Its mistake is on line 4. */
export const MALFORMED_TASK = `instruction: Lift it
objects:
  - name: cube
    shape: bxo
    size: [0.04, 0.04, 0.04]
    position: { x: 0.5, y: 0 }
`;
