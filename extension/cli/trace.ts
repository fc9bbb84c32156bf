import { Option, type Command } from "commander";
import { resolve } from "node:path";
import { EtudeError } from "../../robot-bridge/protocol/errors";
import { reportOf } from "../../robot-bridge/protocol/reports";
import type { Params } from "../../robot-bridge/protocol/requests";
import type { CallRecord } from "../../robot-bridge/protocol/trace";
import { exitCodeOfRun } from "./exit-codes";
import { integer, jsonOption } from "./options";
import { perform } from "./perform";
import { savePicture } from "./picture";
import { displayPath } from "./terminal";
import { showCall, showCalls } from "./views/call";
import { showRun } from "./views/run";

interface TraceOptions extends Pick<Params<"picture">, "step" | "when" | "camera" | "channel"> {
  steps?: boolean;
  out?: string;
  json?: boolean;
}

function callAt(calls: CallRecord[], step: number, file: string): CallRecord {
  const call = calls.find(({ index }) => index === step);
  if (call) return call;
  const last = calls.at(-1);
  throw new EtudeError("BAD_INPUT", `This trace has no step ${step}.`, {
    file,
    hint: last ? `Its steps go from 0 to ${last.index}.` : "The policy finished no call.",
  });
}

export function registerTrace(program: Command): void {
  program
    .command("trace")
    .description("show a recorded run, or one of its calls")
    .argument("<file>", "an .mcap trace")
    .addOption(new Option("--steps", "list the calls with their numbers").conflicts("step"))
    .option("--step <n>", "show one call in full; the first is 0", integer(0))
    .option("-o, --out <file>", "save a PNG of that call, or of the end of the run")
    .addOption(new Option("--when <moment>", "of the picture").choices(["before", "after"]))
    .option("--camera <name>", "of the picture (default: the one that the call used)")
    .addOption(new Option("--channel <kind>", "of the picture").choices(["color", "depth"]))
    .addOption(jsonOption())
    .action((file: string, options: TraceOptions) =>
      perform(options, async ({ project, bridge, signal }) => {
        const { step, out, when, camera, channel } = options;
        if (out === undefined && (when ?? camera ?? channel) !== undefined) {
          throw new EtudeError("BAD_INPUT", "--when, --camera and --channel choose a picture.", {
            hint: "Add --out FILE.png to save it.",
          });
        }
        const trace = resolve(project, file);
        const record = await bridge.request("readTrace", { trace }, { signal });
        const call = step === undefined ? undefined : callAt(record.calls, step, file);
        let picture: string | undefined;
        if (out !== undefined) {
          const params = { trace, step, when, camera, channel };
          picture = savePicture(await bridge.request("picture", params, { signal }), out);
        }

        const report = reportOf(record, trace);
        return {
          json: { ...report, step: call, picture },
          text: (terminal) => [
            ...(call
              ? showCall(call, record.header, terminal)
              : options.steps
                ? showCalls(record.calls, terminal)
                : showRun(record, trace, terminal)),
            ...(picture ? [`${terminal.colors.dim("Picture")}     ${displayPath(picture)}`] : []),
          ],
          exitCode: exitCodeOfRun(report),
        };
      }),
    );
}
