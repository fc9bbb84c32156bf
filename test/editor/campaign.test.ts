import { expect, test } from "vitest";
import { GOOD, startModel, taskText, write } from "../extension/agent/campaign/support";
import { openEditor } from "./support/editor";

test("a campaign is started, watched, stopped and resumed, and ends as its report", async () => {
  let hangs = true;
  const { asked, url } = await startModel(({ turn }) => {
    if (turn === 0) return { calls: [write(GOOD), ["evaluate"]] };
    return hangs ? { end: "hang" } : undefined;
  });
  const editor = await openEditor({
    files: { "tasks/hoist.yaml": taskText("Hoist the <b>red</b> cube") },
    settings: { "etude.model.baseUrl": url, "etude.model.name": "scripted" },
  });
  const confirm = async (title: string) => {
    const widget = editor.page.locator(".quick-input-widget", { hasText: title });
    await widget.getByRole("button", { name: "OK" }).click();
  };
  await editor.command("Etude: Start Campaign");
  await editor.pick("hoist");
  await confirm("choose its tasks");
  await confirm("Switches");

  const page = editor.webview();
  await page.getByText("repair…").waitFor();
  await page.getByText("Hoist the <b>red</b> cube").waitFor();
  await expect.poll(() => asked.length).toBe(2);
  await page.getByText("Stop", { exact: true }).click();
  hangs = false;
  await page.getByText("Resume", { exact: true }).click();
  await page.getByText("2/2 held out").waitFor();
  await page.getByText("UTC · finished").waitFor();
  expect(asked.map(({ turn }) => turn)).toEqual([0, 1, 1]);
  await editor.screenshot("campaign");

  await page.getByText("Open Program…").click();
  await editor.pick("hoist");
  await editor.page.locator(".view-line", { hasText: "planGrasps" }).first().waitFor();
});
