import assert from "node:assert/strict";
import { PNG } from "pngjs";
import { modelFromEnvironment } from "../../extension/agent/model/environment";

const model = await modelFromEnvironment({}, { OPENAI_BASE_URL: process.argv[2] });
const tools = [
  {
    name: "look",
    description: "Looks at the scene.",
    parameters: { type: "object", properties: {} },
  },
];

async function ask(messages) {
  const [updates, notices] = [[], []];
  const reply = await model.reply(
    { system: "You program a robot.", messages, tools },
    {
      signal: AbortSignal.timeout(240_000),
      onText: (text) => updates.push(text),
      onNotice: (text) => notices.push(text),
    },
  );
  console.log({
    text: reply.text,
    calls: reply.calls,
    pieces: updates.length,
    usage: reply.usage,
    notices,
  });
  return { ...reply, updates, notices };
}

const first = await ask([{ role: "user", text: "What is the capital of France?" }]);
assert.match(first.text, /Paris/);
assert.ok(first.updates.length > 1, "the answer was streamed");
assert.equal(first.usage?.estimated, false);

// A history with a broken call, its result and a picture, which this model cannot see.
const base64 = PNG.sync.write(new PNG({ width: 8, height: 8 })).toString("base64");
const second = await ask([
  { role: "user", text: "Look at the scene." },
  { role: "assistant", text: "", calls: [{ id: "c1", name: "look", arguments: '{"cut' }] },
  { role: "tool", callId: "c1", text: "There is one red cube." },
  { role: "user", text: "What colour is the cube?", pictures: [{ mimeType: "image/png", base64 }] },
]);
assert.ok(second.text || second.calls.length > 0);
assert.match(second.notices.join("\n"), /^.*no pictures.*$/);
