import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeProject } from "../support/project";
import { codeServer } from "./support/browser";
import { openWindow } from "./support/editor";
import { pageWith } from "./support/viewer";

/** What the server of an MCP client's settings says that its name is. */
async function nameOfServer(settings: string) {
  const { command, args, env } = JSON.parse(settings).mcpServers.etude;
  const server = spawn(command, args, { env });
  onTestFinished(() => void server.kill());
  const clientInfo = { name: "test", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  server.stdin.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`,
  );
  return JSON.parse(String((await once(server.stdout, "data"))[0])).result.serverInfo.name;
}

test("Get Started leads from an empty window to a robot, and ticks what was done", async () => {
  const editor = await openWindow(makeProject(), { viewport: { width: 1600, height: 950 } });
  const { page, project } = editor;
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const step = (id: string) => page.locator(`.getting-started-step[data-step-id$="#${id}"]`);
  const isDone = async (id: string) => (await step(id).locator(".complete").count()) > 0;
  const press = async (id: string, button: string) => {
    const link = step(id).getByText(button, { exact: true });
    if (!(await link.isVisible())) await step(id).locator(".step-title").click();
    expect(await isDone(id)).toBe(false);
    await editor.screenshot(`walkthrough ${id}`);
    await link.click();
  };
  const ticks = (id: string) => expect.poll(() => isDone(id)).toBe(true);

  await page.goto(`http://127.0.0.1:${codeServer().port}/?ew=true`);
  await page.locator(".part.statusbar").waitFor();
  await editor.command("Etude: Get Started");
  await press("project", "Create a Project");
  await editor.pick("TypeScript");
  await page.locator(".quick-input-list .monaco-list-row", { hasText: ".." }).first().waitFor();
  await editor.answer("Where should the project go?", `${project}/`);
  await page.waitForURL(/folder=/);
  await ticks("project");

  await press("run", "Run the Policy");
  await ticks("run");
  await expect.poll(editor.status).toContain("Success");

  await press("trace", "Open the Trace");
  await pageWith(editor, "canvas");
  await page.locator(".notifications-toasts").getByRole("button", { name: "Step Back" }).click();
  await page.locator(".debug-call-stack", { hasText: /\.ts\s*18:/ }).waitFor();
  await editor.screenshot("walkthrough stepped back");
  await page.locator('.debug-toolbar [aria-label^="Stop"]').click();
  await page.locator(".tabs-container .tab", { hasText: /Walkthrough|Welcome/ }).click();
  await ticks("trace");

  appendFileSync(join(project, "tasks", "block-on-plate.yaml"), "seeds: { debug: 51-52 }\n");
  await press("evaluate", "Evaluate the Policy");
  await ticks("evaluate");
  await expect.poll(editor.status).toContain("2 of 2");

  await press("agent", "Connect an MCP Agent");
  await editor.pick("Claude Code");
  await ticks("agent");
  await expect.poll(editor.notifications).toContainEqual(expect.stringContaining("Copied"));
  expect(await nameOfServer(await page.evaluate("navigator.clipboard.readText()"))).toBe("etude");

  await press("hardware", "Connect a Practice Arm");
  await expect.poll(editor.status).toContain("read-only");
  await pageWith(editor, ".hardware");
  await editor.screenshot("walkthrough connected");
  await ticks("hardware");
});
