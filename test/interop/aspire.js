// Runs the programs of examples/aspire/, unchanged, on robosuite. Run `npm run build` first.
//   node test/interop/aspire.js [--seeds 101-120]
import { join } from "node:path";
import { parseArgs } from "node:util";
import { adapters, evaluate, robosuitePython, withAdapter } from "./adapters/support.js";

const MIN_RATE = 0.9;
const PROGRAMS = { stack: "stack.py", "two-arm-lift": "two_arm_lift.py" };

const { values } = parseArgs({ options: { seeds: { type: "string", default: "101-101" } } });
const python = robosuitePython();

for (const [task, program] of Object.entries(PROGRAMS))
  await withAdapter(python, [join(adapters, "robosuite_adapter.py"), task], async (url, etude) => {
    const rate = await evaluate(url, etude, `examples/aspire/${program}`, values.seeds);
    if (rate < MIN_RATE) process.exitCode = 1;
  });
