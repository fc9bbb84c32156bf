import type { Command } from "commander";

export function registerCampaign(program: Command): void {
  void program;
}
