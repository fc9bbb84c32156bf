// Writes run.mcap, and repaired.mcap from a copy of it cut in the middle, into the given folder.
import { copyFileSync, statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { readTrace } from "../../robot-bridge/trace/reader";
import { repairTrace } from "../../robot-bridge/trace/repair";
import { writeSampleRun } from "../robot-bridge/trace/sample-run";

const whole = await writeSampleRun(process.argv[2], 20);
const repaired = join(process.argv[2], "repaired.mcap");
copyFileSync(whole, repaired);
truncateSync(repaired, Math.floor(statSync(whole).size / 2));
const { calls } = await readTrace(repaired);
await repairTrace(repaired);
console.log(JSON.stringify({ [whole]: 20, [repaired]: calls.length }));
