import type { Tool } from "./define";
import { editPolicy, readPolicy, writePolicy } from "./policy";
import { evaluate, inspect, run } from "./runs";
import { chooseTask, listTasks, look } from "./scene";

export const TOOLS: readonly Tool[] = [
  listTasks,
  chooseTask,
  look,
  writePolicy,
  editPolicy,
  readPolicy,
  run,
  evaluate,
  inspect,
];
