import type { Command } from "commander";

export function registerRobots(program: Command): void {
  void program;
}
