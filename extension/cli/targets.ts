import type { Command } from "commander";

export function registerTargets(program: Command): void {
  void program;
}
