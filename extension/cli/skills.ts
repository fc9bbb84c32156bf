import type { Command } from "commander";

export function registerSkills(program: Command): void {
  void program;
}
