import type { EpisodePool } from "../evaluation/pool";
import type { RunReport } from "../protocol/reports";

const noted = (report: RunReport, heldoutBefore: number | undefined): RunReport =>
  heldoutBefore === undefined ? report : { ...report, heldoutBefore };

/** Every request gets its pool through this, so no way of starting an episode escapes the log. */
export function loggingHeldout(pool: EpisodePool, project: string): EpisodePool {
  const log = import("../history/heldout-log");
  return {
    prepare: (episodes, workers) => pool.prepare(episodes, workers),
    look: (job, options) => pool.look(job, options),
    dispose: () => pool.dispose(),
    async run(job, options) {
      // A job with a channel comes from an outside target's pool, which has logged it.
      if (job.channel !== undefined) return pool.run(job, options);
      const before = (await log).logHeldout(project, "run", [job]);
      return noted(await pool.run(job, options), before);
    },
    async runBatch(jobs, options) {
      const before = (await log).logHeldout(project, "evaluation", jobs);
      const onReport = (report: RunReport) => options.onReport(noted(report, before));
      return pool.runBatch(jobs, { ...options, onReport });
    },
  };
}
