import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openEditor } from "./support/editor";
import { liftPolicy } from "./support/policies";

test("the task and seeds are chosen from the lenses, and remembered", async () => {
  const files = { "lift.ts": liftPolicy(0.06).replace("// @task lift", "// Too high") };
  const editor = await openEditor({ files, open: "lift.ts" });
  await editor.lens("run on:").click();
  await editor.answer("Seed to run", "7");
  await editor.lens("run on: seed 7").waitFor();
  await editor.lens(/Run$/).click();
  await editor.pickTyped("lift");
  await editor.lens(/Failure.* seed 7 /).waitFor();
  await editor.lens("task: lift").waitFor();

  await editor.lens("evaluate on:").click();
  await editor.pick("Other…");
  await editor.answer("Numbers, ranges and sets", "60-61");
  await editor.lens("evaluate on: 60-61").waitFor();
  await editor.lens(/Evaluate$/).click();
  await editor.lens("0 of 2 passed").click();
  await editor.screenshot("evaluation");
  await editor.pick("Seed 61");
  await editor.lens("showing seed 61").waitFor();
  await expect
    .poll(async () => (await editor.inlineText())[8])
    .toMatch(/^✗ failed in 2 of 2 · closed on air │ seed 61: ✗/);
});

test("choosing a task rewrites the comment, and Look shows its scene", async () => {
  const editor = await openEditor({ files: { "lift.ts": liftPolicy() }, open: "lift.ts" });
  await editor.lens("task: lift").click();
  await editor.pickTyped("stack");
  await expect.poll(async () => (await editor.line(1)).innerText()).toMatch(/^\/\/\s@task\sstack$/);
  await editor.command("Etude: Look at the Scene");
  await editor.webview().getByRole("cell", { name: "green cube" }).first().waitFor();
  const widths = () =>
    editor
      .webview()
      .locator("img")
      .evaluateAll((images) => images.map((image: any) => image.naturalWidth > 0));
  await expect.poll(widths).toEqual([true, true]);
  await editor.screenshot("look");
});

test("a bridge that dies is announced and restarted, until it keeps dying", async () => {
  const editor = await openEditor({ files: { "lift.ts": liftPolicy() }, open: "lift.ts" });
  const pids = () => [...editor.log().matchAll(/started as process (\d+)/g)].map(([, pid]) => +pid);
  await editor.command("Etude: Restart Bridge");
  for (const [index, message] of [
    "is restarting it",
    "is restarting it",
    "keeps stopping",
  ].entries()) {
    await expect.poll(pids).toHaveLength(index + 1);
    process.kill(pids()[index], "SIGKILL");
    await expect.poll(editor.notifications).toContainEqual(expect.stringContaining(message));
  }
  await editor.page.getByRole("button", { name: "Restart Bridge" }).click();
  await editor.lens(/Run$/).click();
  await editor.lens("Success").waitFor();
});

test("nothing runs in an untrusted workspace, and the user is told why", async () => {
  const files = { "lift.ts": liftPolicy() };
  const editor = await openEditor({ files, open: "lift.ts", trusted: false });
  await expect.poll(editor.lenses).toEqual(["Trust this workspace to run policies"]);
  await editor.command("Etude: Run Policy");
  await expect.poll(editor.notifications).toEqual([expect.stringContaining("is not trusted")]);
  expect(editor.log()).not.toContain("started as process");
  expect(existsSync(join(editor.project, ".etude"))).toBe(false);
});
