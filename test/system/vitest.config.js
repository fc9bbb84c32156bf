// Tests that need a program besides Node: Python, bubblewrap, Redis or git.
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import base from "../../vitest.config.js";

export default defineConfig({
  root: join(import.meta.dirname, "..", ".."),
  test: { ...base.test, include: ["test/system/**/*.test.ts"], exclude: [], testTimeout: 120_000 },
});
