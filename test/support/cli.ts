import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

/** Settings of whoever runs the tests must not reach the command. */
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(OPENAI_.*|ETUDE_.*|NO_COLOR|FORCE_COLOR|COLUMNS)$/.test(name),
  ),
);

interface Options {
  cwd: string;
  env?: Record<string, string>;
}

/** Starts `etude`. `json` parses all of stdout, so it throws unless that is one document. */
export function startCli(args: string[], { cwd, env }: Options) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd, env: { ...inherited, ...env } });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const done = new Promise<number | null>((resolve) => child.on("close", resolve)).then((code) => ({
    code,
    stdout,
    stderr,
    get json() {
      return JSON.parse(stdout);
    },
  }));
  return { child, done };
}

export const runCli = (args: string[], options: Options) => startCli(args, options).done;
