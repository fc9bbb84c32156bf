import { z } from "zod";

export interface ToCampaign {
  /** The report as HTML, in which all text has been escaped. */
  markup: string;
  /** "elsewhere": another process runs it. */
  state: "running" | "stopping" | "elsewhere" | "stopped" | "finished";
  hasPolicies: boolean;
  /** The latest notice, or why it stopped. */
  note?: string;
}

export const FromCampaign = z.object({
  type: z.enum(["ready", "stop", "resume", "openPolicy", "saveReport"]),
});
export type FromCampaign = z.infer<typeof FromCampaign>;
