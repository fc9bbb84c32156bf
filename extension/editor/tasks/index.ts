import type { EditorServices } from "../services";

export function registerTasks(services: EditorServices): void {
  void services;
}
