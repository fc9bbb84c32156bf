import type { EditorServices } from "../services";

export function registerHistory(services: EditorServices): void {
  void services;
}
