import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { liftPolicy, SMALL_TASK } from "../extension/agent/policies";
import { startModelServer, type Step } from "../support/model-server";
import { openEditor, type EditorOptions } from "./support/editor";

async function startModel(script: Step[]) {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return {
    server,
    settings: { "etude.model.baseUrl": server.url, "etude.model.name": "scripted" },
  };
}

async function openChat(options: EditorOptions) {
  const editor = await openEditor({ files: { "notes.txt": "" }, ...options });
  const show = (name: string) =>
    editor.page.locator(`.activitybar .action-label[aria-label^="${name}"]`).click();
  await show("Etude");
  const chat = editor.webview();
  await chat.locator("main").waitFor();
  const send = async (text: string) => {
    await chat.getByLabel("Message").fill(text);
    await chat.getByLabel("Message").press("Enter");
  };
  const idle = () => chat.getByTitle("Send (Enter)").first().waitFor();
  return { editor, chat, send, show, idle };
}

/** Holds the scripted model back until the test opens it. */
function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}

test("edits are reviewed, a failure is corrected from its line, and the chat survives a reload", async () => {
  const edit = (replace: string): Step => ({
    text: "The fingers **close on air**: the grasp is 6 cm above the cube.",
    calls: [["edit_policy", { find: "z + 0.06", replace }]],
  });
  const { settings, server } = await startModel([
    { text: "I'll look at the scene first.", calls: [["look"]] },
    { calls: [["write_policy", { code: liftPolicy(0.06) }], ["evaluate"]] },
    { text: "It fails." },
    edit("z - 1"),
    edit("z"),
    { calls: [["evaluate"]] },
    { text: "The policy now grasps at the height that `planGrasps` gives." },
  ]);
  const { editor, chat, send, idle } = await openChat({
    files: { "tasks/hoist.yaml": SMALL_TASK, "notes.md": "Be gentle." },
    settings: { ...settings, "etude.agent.inputPrice": 2, "etude.agent.outputPrice": 10 },
  });
  const { page } = editor;
  const policy = () => readFileSync(join(editor.project, "policies", "hoist.ts"), "utf8");
  const told = (turn: number) => JSON.stringify(server.requests.at(turn).messages.at(-1));
  const review = chat.getByLabel("Review");

  await chat.getByLabel("Task").selectOption("hoist");
  await chat.getByLabel("Message").pressSequentially("@not");
  await chat.getByRole("option", { name: "notes.md" }).click();
  await chat.getByLabel("Message").evaluate(async (box) => {
    const canvas = new OffscreenCanvas(2048, 512);
    canvas.getContext("2d")!.fillRect(0, 0, 900, 512);
    const clipboardData = new DataTransfer();
    clipboardData.items.add(
      new File([await canvas.convertToBlob()], "a.png", { type: "image/png" }),
    );
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  });
  await chat.getByText("a picture, 1024×256").waitFor();
  await send("Lift the red cube");
  await page.getByRole("tab", { name: "hoist.ts (proposed)" }).waitFor();
  expect(told(0)).toMatch(/1\| Be gentle[^]*data:image\/jpeg/);
  expect(policy).toThrow("ENOENT");
  await review.getByText("Accept").click();
  await chat.getByText("It fails.").waitFor();
  await idle();
  await expect.poll(async () => (await editor.inlineText())[9]).toMatch(/^✗.* closed on air/);

  // The annotation can lie beyond the edge of the editor, and the call's name has the hover too.
  await (await editor.line(9)).hover({ position: { x: 80, y: 8 } });
  const hover = page.locator(".monaco-hover:not(.hidden)");
  await hover.getByText("Fix with agent").first().waitFor();
  await hover.getByText("Type a correction", { exact: true }).click();
  await editor.answer("Correct closeGripper", "Grasp lower");
  await review.getByText("z - 1").waitFor();
  expect(told(3)).toMatch(/Grasp lower.*closeGripper at policies\/hoist.ts:9.*missed.*data:image/);
  expect(told(3).replace(/base64,[^"]*/, "")).not.toContain("classified");
  await send("And mind the table");
  await chat.getByText("Reaches the agent with its next turn").waitFor();
  await editor.screenshot("chat review");
  await review.getByLabel("Reason").fill("That is under the table");
  await review.getByText("Reject", { exact: true }).click();

  await review.getByText("[x, y, z] }").waitFor();
  expect(server.results.at(-1)).toContain("Their reason: That is under the table");
  expect(told(4)).toContain("And mind the table");
  await page
    .locator(".monaco-diff-editor .editor.modified .view-line", { hasText: /y,\sz\]\s\}/ })
    .last()
    .click({ position: { x: 20, y: 8 } });
  await page.keyboard.press("End");
  await page.keyboard.type(" // level.");
  await page.getByRole("button", { name: "Accept the Edit" }).click();
  await chat.getByText("holds v2 (2/2 debug)").waitFor();
  await idle();
  expect(told(5)).toMatch(/The person edited hoist.ts.*\+await moveTo.* level/);
  expect(policy()).toContain("// level");
  expect(await chat.getByLabel("Checkpoint v2").innerText()).toContain("fixed 51, 52 since v1");
  expect(await chat.locator(".spent").innerText()).toMatch(/k tokens · \$0\.\d+ · 4 rollouts$/);

  server.script.push({ text: "Half a thought", end: "hang" });
  await send("Explain");
  await chat.getByText("Half a thought").waitFor();
  await page.reload();
  await chat.getByText(/^(Stopped\.|The agent was interrupted)/).waitFor();
  await chat.getByLabel("Checkpoint v1").getByText("Restore").click();
  await expect.poll(policy).toContain("z + 0.06");
  await editor.theme("light");
  await editor.screenshot("chat resumed");

  await editor.command("Etude: New Chat");
  await chat.getByLabel("Earlier chats").waitFor();
  await editor.screenshot("chat welcome");
  await chat.getByLabel("Earlier chats").getByText("Lift the red cube").first().click();
  server.script.push({ calls: [["run"]] }, { text: "You went back." }, { text: "Let me see." });
  await send("What now?");
  await chat.getByText("You went back.").waitFor();
  await idle();
  expect(told(-2)).toMatch(/What now.*The person edited hoist.ts.*\+await moveTo.*z \+ 0.06/);

  await editor.openFile("policies/hoist.ts");
  await editor.goToLine(9);
  await page.keyboard.press("Control+.");
  const action = page.locator(".action-widget").getByText("Fix with agent");
  // The menu ignores clicks until the mouse has moved.
  await action.hover({ force: true });
  await action.click();
  await chat.getByText("Let me see.").waitFor();
  expect(told(-1)).toMatch(/fails here.*closeGripper at policies\/hoist.ts:9.*data:image/);

  await editor.command("Etude: Export the Chat as Markdown");
  await page.locator(".quick-input-widget").getByRole("button", { name: "OK" }).click();
  const exported = () => readdirSync(editor.project).find((name) => name.startsWith("chat-"));
  await expect
    .poll(() => readFileSync(join(editor.project, exported()!), "utf8"))
    .toContain("> Grasp lower");

  await chat.getByLabel("Seed 52: closed on air, line 9").click();
  await page.getByRole("tab", { name: "seed-0052.mcap" }).waitFor();
});

test("a guided set-up leads to a model, whatever the workspace's settings say", async () => {
  const { server } = await startModel([{ text: "Hello ![x](x.png) <b>there</b>" }]);
  const other = await startModel([]);
  const files = { ".vscode/settings.json": JSON.stringify(other.settings) };
  const { editor, chat, send } = await openChat({ files });
  await chat.getByText("Connect a model").waitFor();
  await editor.screenshot("chat without a model");
  await chat.getByText("Set up a model").click();
  await editor.pick("Another OpenAI-compatible server");
  await editor.answer("base URL", server.url);
  const key = editor.page.locator(".quick-input-widget input[type=password]");
  await key.fill("sk-test");
  await key.press("Enter");
  await editor.pick("scripted");

  await send("Hello?");
  await chat.getByText("Hello [x] <b>there</b>").waitFor();
  expect(await chat.locator(".markdown :is(img, b)").count()).toBe(0);
  expect(server.authorizations).toEqual(["Bearer sk-test", "Bearer sk-test"]);
  expect(other.server.authorizations).toEqual([]);
  expect(editor.log()).not.toContain("sk-test");
});

test("streaming leaves the selection and the scroll alone, and the session outlives the panel", async () => {
  const [more, end] = [gate(), gate()];
  const long = `First words.\n\n${"A paragraph.\n\n".repeat(80)}`;
  const { settings, server } = await startModel([
    { text: [long, more.opened, "Later words.", end.opened] },
    { text: "Half a thought", end: "hang" },
    { calls: Array(5000).fill(["unknown"]), finish: "length" },
  ]);
  const { editor, chat, send, show, idle } = await openChat({
    settings: { ...settings, "etude.agent.maxTurns": 1 },
  });
  const transcript = chat.locator(".transcript");
  const view = () => transcript.evaluate((element) => [element.scrollTop, String(getSelection())]);
  await send("Talk");
  await expect.poll(async () => (await view())[0]).toBeGreaterThan(500);
  await chat.getByText("First words.").selectText();
  await transcript.evaluate((element) => (element.scrollTop = 10));
  more.open();
  await chat.getByText("Later words.").waitFor();
  end.open();
  await idle();
  expect(await view()).toEqual([10, "First words."]);

  await send("Go on");
  await chat.getByText("Half a thought").waitFor();
  await show("Explorer");
  await editor.command("Etude: Stop the Agent");
  await show("Etude");
  await chat.getByText("Stopped.").waitFor();
  expect(await transcript.innerText()).toMatch(/First words[^]*Half a thought/);

  await send("Flood");
  await chat.getByText("The budget of turns is spent").waitFor();
  expect(await chat.locator(".card").count()).toBeLessThanOrEqual(400);
  const cards = await chat.locator(".card").count();
  await chat.getByText("Show earlier messages").click();
  await expect.poll(() => chat.locator(".card").count()).toBe(cards + 200);
  await editor.command("Etude: New Chat");
  await chat.getByText("What should the robot do?").waitFor();
  expect(server.requests).toHaveLength(3);
});

test("unsaved text that a person typed meanwhile is not overwritten", async () => {
  const typed = gate();
  const { settings, server } = await startModel([
    { text: ["Wait.", typed.opened], calls: [["write_policy", { code: "export {};" }]] },
    { text: "I see your edit." },
  ]);
  const files = { "mine.ts": "// @task lift\n// mine" };
  const { editor, chat, send, idle } = await openChat({ settings, files, open: "mine.ts" });
  await chat.getByLabel("Edits").selectOption("Auto");
  await chat.getByLabel("Task").selectOption("Edit mine.ts");
  await send("Improve it");
  await chat.getByText("Wait.").waitFor();
  await editor.goToLine(2);
  await editor.page.keyboard.type(" and unsaved");
  await editor.page.locator(".tab.dirty").waitFor();
  typed.open();
  await chat.getByText("I see your edit.").waitFor();
  await idle();
  expect(server.results).toEqual([expect.stringContaining("nothing was written")]);
  expect(server.requests[1].messages.at(-1).content).toContain("// mine and");
  expect(await (await editor.line(2)).innerText()).toMatch(/mine\sand\sunsaved/);

  server.script.push({ calls: [["write_policy", { code: "for (;;);" }], ["evaluate"]] });
  await send("Now write it");
  await chat.getByText("0 of 15 debug seeds").waitFor();
  await chat.getByTitle("Stop").first().click();
  await chat.getByText("Stopped.").last().waitFor();
  await idle();
  expect(readFileSync(join(editor.project, "mine.ts"), "utf8")).toContain("// mine and unsaved");
});

test("in an untrusted workspace there is nothing to send", async () => {
  const { settings, server } = await startModel([]);
  const { chat } = await openChat({ settings, trusted: false });
  await chat.getByText("This workspace is not trusted").waitFor();
  expect(await chat.getByLabel("Message").count()).toBe(0);
  expect(server.authorizations).toEqual([]);
});
