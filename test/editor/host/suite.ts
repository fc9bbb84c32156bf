// The entry point that the extension host loads.
import { cases } from "./cases";
import { write } from "./support";

export async function run() {
  const results: Record<string, string> = {};
  for (const [title, check] of Object.entries(cases))
    results[title] = await check().then(
      () => "passed",
      (error) => error.stack ?? String(error),
    );
  // A killed extension host reports success, so only this file shows that the suite finished.
  write("host-results.json", JSON.stringify(results));
}
