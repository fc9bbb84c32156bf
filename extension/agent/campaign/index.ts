// A campaign: one actor a task, side by side, with nothing in common but the skill library.
import { setMaxListeners } from "node:events";
import { EtudeError, errorInfoOf } from "../../../robot-bridge/protocol/errors";
import { isClaimed } from "./claim";
import { coordinate } from "./coordinator";
import { headOf, ofType, type Plan } from "./entries";
import { campaignFolder, Journal, readJournal } from "./journal";
import { draftPlan, type Order } from "./plan";
import { reportOf, saveReport, type CampaignReport } from "./report";
import type { Setting } from "./stage";

export type { Order, Setting };

export interface Standing {
  report: CampaignReport;
  /** The path of the report as HTML. */
  page: string;
}

export const currentReport = (project: string, id: string): CampaignReport =>
  reportOf(project, id, readJournal(project, id), isClaimed(campaignFolder(project, id)));

export const storedPlan = (project: string, id: string): Plan =>
  headOf(readJournal(project, id)).plan;

/** Also saves the report, since a killed campaign has left none. */
export async function standingOf(project: string, id: string): Promise<Standing> {
  const report = currentReport(project, id);
  return { report, page: await saveReport(project, report) };
}

/** A stop resolves, with the status "stopped". A fault rejects. Either can be resumed. */
async function conduct(setting: Setting, journal: Journal, parallel: number): Promise<Standing> {
  const { project, id, entries } = journal;
  const signal = AbortSignal.any([setting.signal]);
  setMaxListeners(0, signal);
  let failure: EtudeError | undefined;
  try {
    setting.onOpen?.(journal);
    if (ofType(entries, "finished").length === 0)
      await coordinate({ ...setting, signal, journal }, parallel);
  } catch (error) {
    const info = errorInfoOf(error);
    const hint = `${info.hint ?? ""} The work so far is kept: resume ${id}.`.trim();
    if (!signal.aborted && info.code !== "CANCELLED") failure = EtudeError.from({ ...info, hint });
  } finally {
    journal.close();
  }
  const report = reportOf(project, id, entries);
  const page = await saveReport(project, report);
  if (failure) throw failure;
  return { report, page };
}

export async function startCampaign(setting: Setting, order: Order): Promise<Standing> {
  const journal = Journal.create(setting.project, await draftPlan(setting, order));
  return conduct(setting, journal, order.plan.parallel);
}

export async function resumeCampaign(setting: Setting, id: string, parallel?: number) {
  const plan = storedPlan(setting.project, id);
  if (plan.model !== setting.model.name) {
    const message = `Campaign ${id} is ${plan.model}'s, and cannot go on with ${setting.model.name}.`;
    throw new EtudeError("BAD_INPUT", message);
  }
  return conduct(setting, Journal.open(setting.project, id), parallel ?? plan.parallel);
}
