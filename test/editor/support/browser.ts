import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { inject } from "vitest";
import { findProgram } from "../../../scripts/editors.js";

const QUIET_SETTINGS = {
  "workbench.colorTheme": "Dark Modern",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "security.workspace.trust.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "never",
};

export function codeServer() {
  const server = inject("codeServer");
  if (server) return server;
  throw new Error("These tests need code-server: put it on the PATH or set ETUDE_CODE_SERVER.");
}

/** Replaces the user's settings. A window reads them as it opens. */
export function writeSettings(settings: Record<string, unknown> = {}) {
  const folder = join(codeServer().home, "data", "User");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "settings.json"), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
}

/** A page in a browser of its own, which can reach only this machine. */
export async function openPage(viewport = { width: 1400, height: 900 }, deviceScaleFactor = 1) {
  const executablePath =
    process.env.ETUDE_CHROMIUM ??
    ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
      .map((name) => findProgram(name))
      .find(Boolean);
  if (!executablePath)
    throw new Error("These tests need Chromium: put it on the PATH or set ETUDE_CHROMIUM.");
  const browser = await chromium.launch({
    executablePath,
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage({ viewport, deviceScaleFactor });
  page.setDefaultTimeout(60_000);
  page.on("dialog", (dialog) => void dialog.accept());
  const close = async () => {
    // Leaving the page ends its extension host; a closed browser is awaited for hours.
    await page.goto("about:blank", { timeout: 5000 }).catch(() => {});
    await browser.close();
  };
  return { page, close };
}
