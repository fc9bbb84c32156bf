import {
  downloadAndUnzipVSCode,
  resolveCliPathFromVSCodeExecutablePath,
  runTests,
} from "@vscode/test-electron";
import { build } from "esbuild";
import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { inject } from "vitest";
import {
  codeServerUrl,
  findProgram,
  installExtension,
  isFile,
  profileArguments,
} from "../../../scripts/editors.js";
import { codeServer, openPage, writeSettings } from "../support/browser";

/** From the folder of the `code` command to the application, on Linux, Windows and macOS. */
const APPLICATION_PATHS = [
  "../code",
  "../Code.exe",
  "../../../MacOS/Code",
  "../../../MacOS/Electron",
];

async function findDesktop() {
  if (process.env.ETUDE_DOWNLOAD_VSCODE) {
    const application = await downloadAndUnzipVSCode();
    return { application, command: resolveCliPathFromVSCodeExecutablePath(application) };
  }
  const command = findProgram("code");
  const application =
    command &&
    APPLICATION_PATHS.map((path) => join(dirname(realpathSync(command)), path)).find(isFile);
  return application ? { application, command } : undefined;
}

/** Inside the extension's folder, so that it shares the extension's `vscode` module. */
async function bundleSuite(extension: string) {
  const outfile = join(extension, "host-suite.cjs");
  const entryPoints = [join(import.meta.dirname, "suite.ts")];
  await build({ entryPoints, outfile, bundle: true, platform: "node", external: ["vscode"] });
  return { extensionDevelopmentPath: extension, extensionTestsPath: outfile };
}

async function runInCodeServer(project: string) {
  const { port, extension } = codeServer();
  const paths = await bundleSuite(extension);
  writeSettings();
  const { page, close } = await openPage();
  try {
    await page.addInitScript(() => {
      const codeAutomationExit = () => Object.assign(window, { suiteEnded: true });
      Object.assign(window, { codeAutomationExit, codeAutomationLog: () => {} });
    });
    await page.goto(codeServerUrl(port, project, paths));
    await page.waitForFunction("window.suiteEnded", null, { timeout: 0, polling: 250 });
  } finally {
    await close();
  }
}

/** In VS Code if it is installed or may be downloaded; otherwise in code-server. */
export async function runHostSuite(project: string, home: string) {
  const desktop = await findDesktop();
  if (!desktop) return runInCodeServer(project);
  await runTests({
    ...(await bundleSuite(installExtension(desktop.command, home, inject("vsix")))),
    vscodeExecutablePath: desktop.application,
    launchArgs: [project, ...profileArguments(home), "--disable-telemetry"],
  });
}
