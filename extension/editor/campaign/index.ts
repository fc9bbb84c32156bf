import type { EditorServices } from "../services";

export function registerCampaign(services: EditorServices): void {
  void services;
}
