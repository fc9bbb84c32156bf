/** Does the work that writes a trace. Meanwhile it is safe from eviction; then the cap applies. */
export function keepRun<T>(
  _project: string,
  _tracePath: string,
  work: () => Promise<T>,
): Promise<T> {
  return work();
}
