import type { EditorServices } from "../services";

export function registerRobots(services: EditorServices): void {
  void services;
}
