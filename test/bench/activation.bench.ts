import { mkdirSync, mkdtempSync, realpathSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { initProject } from "../../extension/project/init";
import { codeServerUrl, findCodeServer } from "../../scripts/editors.js";
import { packExtension } from "../../scripts/vsix.js";
import { openPage } from "../editor/support/browser";
import { startCodeServer } from "../editor/support/code-server";
import { median, type Measure } from "./measure";

const FIRST_POLICY = "policies/block-on-plate.ts";
const WINDOWS = 5;
const SETTINGS = { "security.workspace.trust.enabled": false, "chat.disableAIFeatures": true };
/** The columns are Eager, Load Code, Call Activate and Finish Activate. */
const ROW = /\| etude\.etude-robotics *\| \w+ *\| (\d+) *\| (\d+) *\| (\d+)/;

/** From the editor's own report, "Developer: Startup Performance". */
async function timesMsIn(page: Page): Promise<number[]> {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.locator(".codelens-decoration a", { hasText: "Evaluate" }).first().waitFor();
  await page.keyboard.press("F1");
  await page.locator(".quick-input-box input").fill(">Developer: Startup Performance");
  await page.locator(".quick-input-list").getByText("Developer: Startup Performance").click();
  await page.locator(".view-line", { hasText: /System.Info/ }).click();
  for (const key of ["ControlOrMeta+A", "ControlOrMeta+C"]) await page.keyboard.press(key);
  const report: string = await page.evaluate("navigator.clipboard.readText()");
  const row = ROW.exec(report);
  if (!row) throw new Error(`The report has no row for Etude:\n${report}`);
  return row.slice(1).map(Number);
}

/** The packaged extension in code-server, as a new window opens a project at its policy. */
export default async function measure(): Promise<Measure[]> {
  const program = findCodeServer();
  if (!program)
    throw new Error("This needs code-server: put it on the PATH or set ETUDE_CODE_SERVER.");
  const home = realpathSync(mkdtempSync(join(tmpdir(), "etude-bench-")));
  process.once("exit", () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  const [vsix, project, user] = ["etude.vsix", "project", "data/User"].map((to) => join(home, to));
  await packExtension(vsix);
  initProject(project);
  mkdirSync(user, { recursive: true });
  writeFileSync(join(user, "settings.json"), JSON.stringify(SETTINGS));

  const { server, stop } = await startCodeServer(program, home, vsix);
  const windows: number[][] = [];
  try {
    while (windows.length < WINDOWS) {
      const { page, close } = await openPage();
      try {
        await page.goto(
          codeServerUrl(server.port, project, { openFile: join(project, FIRST_POLICY) }),
        );
        windows.push(await timesMsIn(page));
      } finally {
        await close();
      }
    }
  } finally {
    await stop();
  }
  const totals = windows.map(([load, call, finish]) => load + call + finish);
  const unit = "ms";
  return [
    { name: "Activation, with loading the code", value: median(totals), unit, atMost: 200 },
    { name: "Activation, loading the code alone", value: median(windows.map(([ms]) => ms)), unit },
    { name: `Activation, slowest of ${WINDOWS} windows`, value: Math.max(...totals), unit },
    { name: "The .vsix", value: statSync(vsix).size / 1e6, unit: "MB", atMost: 15 },
  ];
}
