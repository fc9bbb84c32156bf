// A child process that records until it is killed, and prints each call's index once it is written.
import { writeSync } from "node:fs";
import { TraceWriter } from "../../../robot-bridge/trace/writer";
import { sampleHeader, writeStep } from "./sample-run";

const header = sampleHeader();
const writer = await TraceWriter.create(process.argv[2], header);
for (let index = 0; index < 20_000; index++) {
  await writeStep(writer, header, index);
  writeSync(1, `${index}\n`);
}
