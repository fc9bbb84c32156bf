import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { installedPath } from "../../robot-bridge/installation";
import { checkPolicy } from "../../robot-bridge/policy/languages";
import { play as playTypeScript } from "../support/episode";
import { makeProject } from "../support/project";
import { makeBarePython, play, policyOf, PYTHON } from "../support/python";

const bare = makeBarePython();
afterAll(bare.remove);

const example = (name: string) => readFileSync(installedPath("examples", name), "utf8");

test.each([
  ["lift", "lift.py", [PYTHON, bare.path]],
  ["stack", "stack.py", [PYTHON, bare.path]],
  ["two-arm-lift", "two_arm_lift.py", [PYTHON]],
])(
  "%s makes the calls of its TypeScript twin and ends in its state",
  async (task, name, pythons) => {
    const twin = await playTypeScript(example(`${task}.ts`), task);
    for (const python of pythons) {
      const run = await play([], { task, python, files: { "policy.py": example(name) } });
      expect(run).toMatchObject({ outcome: "success", stateHash: twin.stateHash });
      const made = ({ call, startSeconds }) => [call, startSeconds];
      expect(run.calls.map(made)).toEqual(twin.calls.map(made));
    }
  },
);

test("results have attributes, and hold arrays only where there is NumPy", async () => {
  const lines = [
    'cube, seen = locate("red cube"), observe()',
    "image, depth, mask = read_image(seen.color), read_image(seen.depth), read_mask(cube.mask)",
    "u, v = (round(it) for it in project_point(seen, cube.position))",
    "pixel = pixel_at(seen, (u, v))",
    "assert list(image[v][u]) == list(pixel.rgb) and depth[v][u] == pixel.depth and mask[v][u]",
    "assert sum(sum(row) for row in mask) == cube.mask.area",
    'assert translate(Pose([0, 0, 0], wxyz=[1, 0, 0, 0]), cube["size"]).position[2] == cube.size[2]',
    "print(type(cube.position).__name__, len(image), len(image[0]), len(read_points(cube.points, 5)))",
    'print(getattr(image, "dtype", None), robot_state().force_vector is not None)',
  ];
  expect((await play(lines)).logs).toEqual(["ndarray 480 640 5", "uint8 True"]);
  expect((await play(lines, { python: bare.path })).logs).toEqual(["list 480 640 5", "None True"]);
});

test("each call has its stack, loops, activations and locals, and print its line", async () => {
  const { calls, entries } = await play(
    [
      "from lib.poke import poke",
      "big, state = list(range(1000)), robot_state()",
      "for row in range(2):",
      "    column = 0",
      "    while column < 2:",
      "        column += 1",
      "        poke(row * 10 + column)",
      'print("done", row)',
      "[wait(seconds) for seconds in [0]]",
      '__import__("os").system("echo child")',
    ],
    { files: { "lib/poke.py": "import etude\n\ndef poke(n):\n    etude.wait(0)\n" } },
  );
  const pokes = calls.slice(1, 5).map(({ stack }) => stack);
  expect(pokes[3]).toMatchObject([
    { file: "lib/poke.py", line: 4, column: 5, name: "poke", locals: { n: 12 }, loops: [] },
    { file: "policy.py", line: 8, name: "(top level)", locals: { row: 1, column: 2 } },
  ]);
  expect(
    pokes.map(([, top]) => top.loops.map((it) => `${it.line}:${it.iteration}`).join()),
  ).toEqual(["4:1,6:1", "4:1,6:2", "4:2,6:1", "4:2,6:2"]);
  expect(new Set(pokes.map(([inner]) => inner.activation)).size).toBe(4);
  expect(new Set(pokes.map(([, top]) => top.activation)).size).toBe(1);
  const { locals } = pokes[3][1];
  expect(Object.keys(locals)).toEqual(["big", "state", "row", "column"]);
  expect(locals.big.at(-1)).toBe("… 984 more");
  expect(locals.state.force_vector).toHaveLength(3);
  expect(calls[5].stack).toMatchObject([{ line: 10, name: "(top level)", loops: [] }]);
  expect(entries).toMatchObject([
    { text: "done 1", file: "policy.py", line: 9, callsBefore: 5 },
    { text: "child", line: 11 },
  ]);
});

test("counting loops and copying locals change nothing that a policy can see", async () => {
  const { logs, error } = await play([
    "import enum",
    "class Trap(list):",
    '    def __iter__(self): raise SystemExit("ran")',
    "    __len__ = __repr__ = __iter__",
    "class Color(enum.Enum):",
    "    for RED in [1]: pass",
    "trap, loop, odd = Trap([1]), [], {(1, 2): float('nan'), 'n': 10**400}",
    "loop.append(loop)",
    "while wait(0): pass",
    'else: print("else", len(Color), __name__)',
  ]);
  expect([error, logs]).toEqual([undefined, ["else 1 __main__"]]);
});

test("a failed call raises its code, and its words are Python's", async () => {
  const { logs, error, diagnosis } = await play([
    "for attempt in [",
    "    lambda: move_to([5, 0, 0]),",
    "    lambda: move_by([0, 0, 0.01], until_force=-1),",
    "    lambda: move_by([0, 0, 0.01], untilForce=1),",
    "    lambda: move_to([float('nan'), 0, 0]),",
    "    lambda: tool_pose([0, 0]),",
    "    lambda: move_to([0.5, 0, 0] + [0, 0, 0.1]),",
    "]:",
    "    try: attempt()",
    "    except EtudeError as error: print(error.moved, error)",
    'check([], "moveTo is my own word")',
  ]);
  expect(logs).toEqual([
    expect.stringMatching(/^False UNREACHABLE: /),
    expect.stringMatching(/^False BAD_ARGUMENT: until_force is -1/),
    'False BAD_ARGUMENT: move_by() has no "untilForce". Did you mean "until_force"?',
    expect.stringMatching(/is NaN: expected a finite number/),
    expect.stringMatching(/BAD_ARGUMENT: tool_pose: position/),
    expect.stringMatching(/goal has 6 numbers, not 3.*`\+` joins lists/),
  ]);
  expect(error).toMatchObject({ code: "CHECK_FAILED", line: 12, step: 4 });
  expect(error!.message).toContain("moveTo is my own word");
  expect(diagnosis).toBeDefined();
});

test("a watch interrupts a move, and may use maths but not the robot", async () => {
  const { logs, error } = await play([
    "start = robot_state().tool.position",
    'watch("idle", lambda: True).stop()',
    'watch("far", lambda state: distance(state.tool.position, start) > 0.02)',
    "try: move_by([0, 0, -0.1], speed=0.1)",
    "except EtudeError as error: print(error.code, error.value, error.moved)",
    "print(distance(robot_state().tool.position, start) < 0.04)",
    'watch("busy", lambda state, arms: robot_state())',
    "wait(1)",
  ]);
  expect(logs).toEqual(["INTERRUPTED far True", "True"]);
  expect(error).toMatchObject({ line: 8, message: expect.stringContaining("calls robot_state()") });
});

test("when one function of together fails, the other arm stops at once", async () => {
  const { calls, logs, error } = await play(
    [
      "def fail_soon():",
      "    wait(0.2)",
      "    return 1 / 0",
      'print(together(lambda: together(lambda: wait(0.1), lambda: 2), lambda: "b"))',
      'together(fail_soon, lambda: [move_by([0, 0, -0.1], arm="right", speed=0.02), print("on")])',
    ],
    { task: "two-arm-lift" },
  );
  expect(logs[0]).toBe("[[None, 2], 'b']");
  expect(logs).not.toContain("on");
  expect(error).toMatchObject({ code: "EXCEPTION", line: 4 });
  expect(calls[1].stack.map(({ line }) => line)).toEqual([3, 6]);
  expect(calls[2]).toMatchObject({ error: { code: "CANCELLED" }, endSeconds: calls[1].endSeconds });
});

test.each(["1", "0"])("runs repeat, and share nothing (fork: %s)", async (fork) => {
  vi.stubEnv("ETUDE_PYTHON_FORK", fork);
  const project = makeProject({
    "policy.py": policyOf(
      "import numpy as np, random",
      'print(hasattr(np, "mark"), random.random(), np.random.rand(), np.random.default_rng().random())',
      'print(hash("etude"))',
      "np.mark = True",
    ),
  });
  const logsOf = async (seed: number) => (await play([], { project, seed })).logs;
  const [first, again, other] = [await logsOf(51), await logsOf(51), await logsOf(52)];
  vi.unstubAllEnvs();
  expect(again).toEqual(first);
  expect(other[1]).toBe(first[1]);
  const shared = other[0]!.split(" ").filter((word) => first[0]!.includes(word));
  expect(shared).toEqual(["False"]);
});

test("a program's modules run from the recorded text, with no folder on this machine", async () => {
  const project = makeProject({
    "policies/pick.py": policyOf(
      "import tokenize, parts.deep",
      "from skills.my_trick import helper",
      "print(tokenize.MINE, parts.deep.NAME, helper.__name__)",
    ),
    "policies/tokenize.py": "MINE = 'saved'",
    "parts/__init__.py": "BASE = 'base'",
    "parts/deep.py": "from . import BASE\nfrom .deeper import END\nNAME = BASE + END",
    "parts/deeper.py": "END = '!'",
    "skills/my-trick/SKILL.md": "",
    "skills/my-trick/evidence.json": '{ "standing": "admitted" }',
    "skills/my-trick/helper.py": "",
  });
  const overlay = { [join(project, "policies/tokenize.py")]: "MINE = 'unsaved'" };
  const onEvent = ({ type }) => {
    if (type === "started") rmSync(join(project, "parts"), { recursive: true });
  };
  const run = await play([], { project, policy: "policies/pick.py", overlay, onEvent });
  expect(run.logs).toEqual(["unsaved base! skills.my_trick.helper"]);
});

test("check finds mistakes without running anything", async () => {
  const project = makeProject({
    "policy.py": [
      "import etude, nowhere_to_be_found, helper",
      "from etude import close_gripper, moveTo, move_by, together",
      "grip = close_gripper()",
      "print(grip.holdng, [it for it in range(3)])",
      "move_by([0, 0, 1], sped=1)",
      "etude.wait()",
      "home()",
      "together(move_by([0, 0, 1]))",
      "try:\n    import optional_thing\nexcept ImportError:\n    pass",
      "def shadowing(wait, *rest):\n    wait(anything=grip.width)\n    move_by(*rest)",
      'open("ran", "w")',
    ].join("\n"),
    "helper.py": "x = 1\nif x\n",
  });
  const problems = await checkPolicy({ project, policy: "policy.py", python: PYTHON });
  expect(problems.map(({ file, line, message }) => `${file}:${line} ${message}`)).toEqual([
    expect.stringMatching(/^policy.py:1 There is no module "nowhere_to_be_found"/),
    'policy.py:2 etude has no "moveTo". Did you mean "move_to"?',
    'policy.py:4 Grip has no "holdng". Did you mean "holding"?',
    'policy.py:5 move_by() has no "sped". Did you mean "speed"?',
    'policy.py:6 wait() needs "seconds". Call it as wait(seconds).',
    'policy.py:7 "home" is not defined. Import it: from etude import home.',
    'policy.py:8 together() takes functions: put "lambda:" before this call.',
    expect.stringMatching(/^helper.py:2 (Expected ':'|Invalid syntax)/),
  ]);
  expect(() => readFileSync(join(project, "ran"))).toThrow();
  for (const policy of ["lift.py", "stack.py", "two_arm_lift.py"])
    expect(
      await checkPolicy({ project: installedPath("examples"), policy, python: PYTHON }),
    ).toEqual([]);
});
