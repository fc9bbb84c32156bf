import { mkdirSync, writeFileSync } from "node:fs";
import { z } from "zod";
import { TaskSpec } from "../../robot-bridge/protocol/task";

// Draft 7 is the latest that the common YAML editors support in full.
const schema = z.toJSONSchema(TaskSpec.meta({ title: "Etude task" }), {
  io: "input",
  target: "draft-7",
});
mkdirSync("schemas", { recursive: true });
writeFileSync("schemas/task.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
