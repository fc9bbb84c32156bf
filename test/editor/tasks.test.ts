import { expect, test } from "vitest";
import { openEditor } from "./support/editor";

const TASK = `instruction: Put the mug in the drawer
objects:
  - name: cabinet
    shape: cabinet
    position: { x: 0.5, y: [0.36, 0.42] }
    yaw: 1.7
    joints: { top drawer: 0.12 }
  - { name: blue mug, shape: mug }
  - { name: red can, shape: can, position: { x: 0.6, y: -0.3 } }
variations:
  position: { swap: [blue mug, red can] }
success:
  released: red can
`;

test("a task file is completed, explained, checked and previewed", async () => {
  const editor = await openEditor({ files: { "tasks/tidy.yaml": TASK }, open: "tasks/tidy.yaml" });
  const { page } = editor;
  await editor.lens("variation: none").waitFor();

  await editor.lens("Check").click();
  await page
    .locator(".markers-panel")
    .getByText(/^The task starts solved.*Seeds 51-65/)
    .waitFor();

  await editor.goToLine(13);
  await page.keyboard.press("Shift+Home");
  await page.keyboard.type("in: [blue mog, cabinet]");
  await page.keyboard.press("Escape");
  await page.locator(".markers-panel").getByText('Did you mean "blue mug"?').waitFor();
  await page.keyboard.press("Shift+Home");
  await page.keyboard.type("in: [blue mug, cabinet/top");
  const suggestion = page
    .locator(".suggest-widget .monaco-list-row")
    .filter({ hasText: /^cabinet\/top drawer$/ });
  await suggestion.waitFor();
  await editor.screenshot("task completion");
  await suggestion.click();
  await expect.poll(async () => (await editor.line(13)).innerText()).toMatch(/top\sdrawer\]$/);
  await page.locator(".markers-panel").getByText("No problems have been detected").waitFor();
  await editor.command("View: Toggle Panel Visibility");

  await editor.lens("Next").click();
  await editor
    .webview()
    .getByText(/^Seed 52 ·/)
    .waitFor();
  await editor.lens("variation: none").click();
  await editor.pick("position");
  await editor.webview().getByText("Seed 52 · position variation").waitFor();

  await editor.goToLine(1);
  await page.keyboard.type(" gently");
  await page.keyboard.press("Control+S");
  await editor
    .webview()
    .getByRole("heading", { name: /gently$/ })
    .waitFor();

  await (await editor.line(4)).getByText("cabinet").hover();
  await page.locator(".monaco-hover:not(.hidden)").getByText("Default size").waitFor();
  await editor.screenshot("task preview");
});
