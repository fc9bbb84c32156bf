import type { PolicyRuntime } from "../runtime";
import { createTypeScriptRuntime } from "./runtime";

let runtime: PolicyRuntime | undefined;

/** The runtime of this thread's jobs. It lives as long as the thread. */
export const sharedRuntime = (): PolicyRuntime => (runtime ??= createTypeScriptRuntime());
