import { dirname, resolve } from "node:path";

const DIRECTIVE = /^\uFEFF?[ \t]*\/\/[ \t]*@task[ \t]+(\S.*?)[ \t]*\r?$/m;

/** The task that a policy names in a `// @task stack` comment. A path starts at the policy. */
export function declaredTask(policyText: string, policyPath: string): string | undefined {
  const task = DIRECTIVE.exec(policyText)?.[1];
  return task !== undefined && /\.ya?ml(:[\w-]+)?$/i.test(task)
    ? resolve(dirname(policyPath), task)
    : task;
}
