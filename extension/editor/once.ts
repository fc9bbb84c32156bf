/** For a feature's heavy part, which is imported on first use so that activation stays quick. */
export function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}
