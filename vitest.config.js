import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.{ts,tsx}"],
    exclude: ["test/editor/**", "test/system/**", "test/fixtures/**"],
    // Workers and the command run from dist/, so the tests build it first.
    globalSetup: "test/support/build.ts",
    // Loading the compiler and MuJoCo, and warming the JIT, cost more than most test files do.
    isolate: false,
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
