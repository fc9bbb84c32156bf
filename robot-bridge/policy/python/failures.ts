// The wording of what ends a Python process, and reading the stacks that it leaves behind.
import { constants } from "node:os";
import { join } from "node:path";
import type { ErrorInfo } from "../../protocol/errors";
import type { ProgramSource, SourceLocation } from "../../protocol/program";
import { PYTHON_LIMITS } from "../limits";

const raised = (variable: string, limit: number): number =>
  Number(process.env[variable]) > 0 ? Number(process.env[variable]) : limit;

export const currentLimits = () => ({
  ...PYTHON_LIMITS,
  computeSeconds: raised("ETUDE_PYTHON_SECONDS", PYTHON_LIMITS.computeSeconds),
  memoryMegabytes: Math.ceil(raised("ETUDE_PYTHON_MEGABYTES", PYTHON_LIMITS.memoryMegabytes)),
});

export const timeout = (): ErrorInfo => ({
  code: "TIMEOUT",
  message: `The policy ran for ${currentLimits().computeSeconds} s without waiting for the robot.`,
  hint: "Look for a loop that never ends, and use wait(), not time.sleep(). ETUDE_PYTHON_SECONDS raises the limit.",
});

export const outOfMemory = (): ErrorInfo => ({
  code: "OUT_OF_MEMORY",
  message: `The policy used up its ${currentLimits().memoryMegabytes} MB of memory.`,
  hint: "Look for a list or array that grows without end. ETUDE_PYTHON_MEGABYTES raises the limit.",
});

/** As faulthandler writes what is not ASCII. */
const unescaped = (text: string): string =>
  text.replace(/\\(x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8})/g, (_, code: string) =>
    String.fromCodePoint(parseInt(code.slice(1), 16)),
  );

const MAX_DUMP_LINES = 5000;

/** What faulthandler prints as the process dies: a cause, then each thread's stack. */
export class Dump {
  private readonly lines: string[] = [];

  /** Whether the line belongs to it. */
  takes(line: string): boolean {
    const opening = /(Timeout \([\d:.]+\)!$|Fatal Python error: |Windows fatal exception: ).*/;
    const text = this.lines.length > 0 ? line : opening.exec(line.trimEnd())?.[0];
    if (text !== undefined && this.lines.length < MAX_DUMP_LINES) this.lines.push(text);
    return text !== undefined;
  }

  /** Why the process ended, given its exit code or minus its signal. */
  explain(code: number): ErrorInfo {
    const [first] = this.lines;
    if (first?.startsWith("Timeout")) return timeout();
    const signal = Object.entries(constants.signals).find(([, number]) => number === -code)?.[0];
    if (first === undefined && signal === undefined)
      return { code: "EXCEPTION", message: `Python exited with code ${code} in mid-run.` };
    if (first === undefined)
      return { code: "EXCEPTION", message: `Python was ended by the signal ${signal}.` };
    const cause = first.slice(first.indexOf(": ") + 2).trim();
    return {
      code: "EXCEPTION",
      message: `Python crashed in native code: ${cause}${signal ? ` (${signal})` : ""}.`,
      hint: "Look at the library that this line calls, and at what it is given.",
    };
  }

  /** The innermost line of the program on the thread that was running. */
  place({ root, files }: Pick<ProgramSource, "root" | "files">): SourceLocation | undefined {
    const threads = this.lines.join("\n").split(/^(?=(?:Current thread|Thread) 0x)/m);
    const rank = (thread: string) =>
      thread.startsWith("Current") ? 0 : /strands\.py", line \d+ in block/.test(thread) ? 2 : 1;
    const stacks = threads.sort((a, b) => rank(a) - rank(b)).join("\n");
    for (const [, name, line] of stacks.matchAll(/File "(.*)", line (\d+) in/g)) {
      const file = files.find(({ path }) => [name, unescaped(name!)].includes(join(root, path)));
      if (file) return { file: file.path, line: Number(line), column: 1 };
    }
    return undefined;
  }
}
