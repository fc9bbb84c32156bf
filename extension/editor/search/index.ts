import type { EditorServices } from "../services";

export function registerSearch(services: EditorServices): void {
  void services;
}
