import * as vscode from "vscode";
import { registerCommands } from "../commands";
import { once } from "../once";
import type { EditorServices } from "../services";
import { trackProgress } from "./progress";
import { resumeWalkthrough, showWalkthrough } from "./show";

export function registerWalkthrough(services: EditorServices): void {
  const { context, log } = services;
  const steps = once(() => import("./steps"));
  const practice = once(async () => new (await import("./practice")).PracticeArm(services));
  trackProgress(services);
  registerCommands(services, {
    "etude.getStarted": () => showWalkthrough(context),
    "etude.openManual": (page: unknown) => {
      const file = typeof page === "string" && /^[\w-]+$/.test(page) ? page : "getting-started";
      const uri = vscode.Uri.joinPath(context.extensionUri, "docs", `${file}.md`);
      return vscode.commands.executeCommand("markdown.showPreview", uri);
    },
    "etude.connectAgent": async () => (await import("./agents")).connectAgent(services),
    "etude.walkthrough.create": async () => (await steps()).create(services),
    "etude.walkthrough.run": async () => (await steps()).run(services),
    "etude.walkthrough.trace": async () => (await steps()).trace(services),
    "etude.walkthrough.evaluate": async () => (await steps()).evaluate(services),
    "etude.walkthrough.practise": async () => {
      const policy = await (await steps()).showPolicy(services);
      if (policy) await (await practice()).connect(policy);
    },
  });
  resumeWalkthrough(context).catch((error) => log.warn(`Get Started did not open: ${error}`));
}
