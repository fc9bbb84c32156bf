import type { EditorServices } from "../services";

export function registerDebug(services: EditorServices): void {
  void services;
}
