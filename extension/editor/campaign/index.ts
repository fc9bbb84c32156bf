import { registerCommands } from "../commands";
import type { EditorServices } from "../services";
import type { Campaigns } from "./campaigns";

export function registerCampaign(services: EditorServices): void {
  let loaded: Promise<Campaigns> | undefined;
  const campaigns = () =>
    (loaded ??= import("./campaigns").then(({ Campaigns }) => new Campaigns(services)));
  registerCommands(services, {
    "etude.startCampaign": async () => (await campaigns()).start("campaign"),
    "etude.play": async () => (await campaigns()).start("play"),
    "etude.showCampaign": async () => (await campaigns()).choose("show"),
    "etude.resumeCampaign": async () => (await campaigns()).choose("resume"),
    "etude.stopCampaigns": async () => (await campaigns()).dispose(),
  });
}
