import type { EditorServices } from "../services";

export function registerTargets(services: EditorServices): void {
  void services;
}
