import type { EditorServices } from "../services";

export function registerSkills(services: EditorServices): void {
  void services;
}
