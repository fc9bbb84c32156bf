import type { EditorServices } from "../services";

export function registerMcp(services: EditorServices): void {
  void services;
}
