import type { Command } from "commander";

export function registerCalibrate(program: Command): void {
  void program;
}
