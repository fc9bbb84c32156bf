// One long-lived `etude mcp` session, used from a shell one call at a time.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, openSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const USAGE = `node mcp-call.js SESSION_DIR list
node mcp-call.js SESSION_DIR call TOOL 'JSON'   (without JSON, or with -, it is read from stdin)
node mcp-call.js SESSION_DIR start [OPTIONS OF etude mcp]   (otherwise the first use starts it)
node mcp-call.js SESSION_DIR stop`;
const SELF = fileURLToPath(import.meta.url);
const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const CALL_TIMEOUT_MS = 20 * 60_000;
const IDLE_MS = 60 * 60_000;

const [folder, command, ...rest] = process.argv.slice(2);
if (!["list", "call", "start", "stop", "serve"].includes(command)) fail(USAGE);
mkdirSync(join(folder, ".mcp-call"), { recursive: true });
const project = realpathSync(folder);
const state = join(project, ".mcp-call");
// A socket's path may have about 100 characters, which the project's may exceed.
const id = `etude-mcp-${createHash("sha256").update(project).digest("hex").slice(0, 16)}`;
const address = process.platform === "win32" ? `\\\\.\\pipe\\${id}` : join(tmpdir(), `${id}.sock`);

function fail(message) {
  console.error(message);
  process.exit(2);
}

async function serve(options) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client({ name: "mcp-call", version: "1" });
  const args = [CLI, "mcp", ...options];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd: project, env: process.env }),
  );
  const idle = setTimeout(() => client.close(), IDLE_MS);
  let pictures = 0;

  async function list() {
    const lines = (await client.listTools()).tools.map(
      ({ name, description, inputSchema: { properties, required = [] } }) =>
        `${name}: ${description}\n  arguments: ${JSON.stringify(properties)}\n  required: ${required.join(", ") || "none"}`,
    );
    return { text: [client.getInstructions(), ...lines].join("\n\n") };
  }

  function show(part) {
    if (part.type !== "image") return part.text;
    const path = join(state, `${process.pid}-${++pictures}.${part.mimeType.split("/")[1]}`);
    writeFileSync(path, Buffer.from(part.data, "base64"));
    return `Picture: ${path}`;
  }

  async function call({ tool, input }, signal) {
    const started = new Date();
    const { content, isError = false } = await client.callTool(
      { name: tool, arguments: input },
      { signal, timeout: CALL_TIMEOUT_MS },
    );
    const reply = { text: content.map(show).join("\n"), isError };
    const entry = { at: started, ms: Date.now() - started, tool, input, ...reply };
    appendFileSync(join(state, "calls.jsonl"), `${JSON.stringify(entry)}\n`);
    return reply;
  }

  const server = createServer((socket) => {
    const gone = new AbortController();
    let received = "";
    socket.on("error", () => {}).on("close", () => gone.abort());
    socket.setEncoding("utf8").on("data", async (chunk) => {
      if (!(received += chunk).endsWith("\n")) return;
      idle.refresh();
      const request = JSON.parse(received);
      const work = {
        list,
        call,
        start: async () => ({ text: "Running." }),
        stop: () => client.close().then(() => ({ text: "Stopped." })),
      }[request.command](request, gone.signal);
      const reply = await work.catch((error) => ({ text: error.message, isError: true }));
      socket.end(JSON.stringify(reply));
    });
  });
  client.onclose = () => {
    clearTimeout(idle);
    server.close();
  };
  if (process.platform !== "win32") rmSync(address, { force: true });
  server.listen(address, () => process.send("ready"));
}

async function start(options) {
  const log = join(state, "server.log");
  const stdio = ["ignore", "ignore", openSync(log, "a"), "ipc"];
  const args = [SELF, project, "serve", ...options];
  const child = spawn(process.execPath, args, { detached: true, stdio });
  child.once("exit", () => fail(`The server did not start: see ${log}.`));
  await once(child, "message");
  child.removeAllListeners("exit").unref();
  child.disconnect();
}

function dial() {
  const socket = connect(address);
  return once(socket, "connect").then(
    () => socket,
    () => undefined,
  );
}

async function readInput(given) {
  const piped = given === "-" || (given === undefined && !process.stdin.isTTY);
  const json = piped ? await text(process.stdin) : given;
  try {
    return JSON.parse(json?.trim() || "{}");
  } catch (error) {
    return fail(`The arguments are not JSON: ${error.message}`);
  }
}

async function ask() {
  const [tool, json] = rest;
  if (command === "call" && !tool) fail(USAGE);
  const request =
    command === "call" ? { command, tool, input: await readInput(json) } : { command };
  let socket = await dial();
  if (!socket && command === "stop") return console.log("It is not running.");
  if (!socket) {
    await start(command === "start" ? rest : []);
    socket = await dial();
  }
  socket.write(`${JSON.stringify(request)}\n`);
  const reply = JSON.parse(await text(socket));
  console.log(reply.text);
  process.exitCode = reply.isError ? 1 : 0;
}

await (command === "serve" ? serve(rest) : ask());
