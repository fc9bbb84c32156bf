import { join } from "node:path";
import { defineConfig } from "vitest/config";

export default defineConfig({
  root: join(import.meta.dirname, "..", ".."),
  test: {
    include: [process.env.ETUDE_PICTURES ? "test/editor/*.picture.ts" : "test/editor/*.test.ts"],
    globalSetup: "test/editor/support/setup.ts",
    // The tests share one editor profile, and a window keeps two cores busy.
    fileParallelism: false,
    reporters: ["verbose"],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
});
