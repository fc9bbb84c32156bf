import { formatError, type ErrorInfo } from "../../robot-bridge/protocol/errors";
import { printable, terminalOf } from "./terminal";

/** Resolves once the text has left the process, so that exiting cannot cut a pipe short. */
export function print(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return new Promise((resolve) => stream.write(`${text}\n`, () => resolve()));
}

/** JSON leaves the upper control characters bare, and some terminals obey them. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
}

/** On stderr, and with `--json` also as the one document on stdout. */
export async function printError(error: ErrorInfo, json: boolean): Promise<void> {
  const { colors } = terminalOf(process.stderr);
  await print(process.stderr, `${colors.red("✗")} ${printable(formatError(error))}`);
  if (json) await print(process.stdout, toJson({ error }));
}
