import type { EditorServices } from "../services";

export function registerViewer(services: EditorServices): void {
  void services;
}
