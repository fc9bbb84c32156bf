import type { Command } from "commander";

export function registerFork(program: Command): void {
  void program;
}
