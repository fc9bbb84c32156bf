import { Queue } from "bullmq";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { deflateSync } from "node:zlib";
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { ENGINES } from "../../robot-bridge/installation";
import type { EvalReport } from "../../robot-bridge/protocol/reports";
import type { Params, RequestOptions } from "../../robot-bridge/protocol/requests";
import { parseAddress } from "../../robot-bridge/queue/address";
import { Shipment } from "../../robot-bridge/queue/content";
import { ENGINE, JOBS_PREFIX, keys } from "../../robot-bridge/queue/format";
import { laneOf } from "../../robot-bridge/queue/lanes";
import { QueuePool } from "../../robot-bridge/queue/pool";
import { readStub } from "../../robot-bridge/queue/stub";
import { loadTrace, storeTrace, withinServer } from "../../robot-bridge/queue/trace-store";
import { LocalBridge } from "../../robot-bridge/service/local-bridge";
import { loadTask } from "../../robot-bridge/tasks/load";
import { BAD, GOOD, LESSON, startModel, taskText } from "../extension/agent/campaign/support";
import { write } from "../extension/agent/campaign/support";
import { FILES, ROBOT } from "../robot-bridge/robots/fixtures";
import { CLI, startCli } from "../support/cli";
import { makeProject } from "../support/project";
import { freePort, jobList, need, startProxy, startRedis, startWorker } from "../support/queue";
import { listen, until } from "../support/queue";

const local = new LocalBridge();
afterAll(() => local.dispose());

/** Where the queues that a user has named are noted. */
let state: string;
beforeEach(() => {
  vi.stubEnv("XDG_STATE_HOME", (state = makeProject()));
  return () => vi.unstubAllEnvs();
});

const policy = (body: string) => `import { check, param, wait } from "etude";\n${body}\n`;
const PROJECT = {
  "tasks/rest.yaml": `${taskText("Rest").replace("lifted: [red cube, 0.1]", "upright: red cube")}timeLimit: 3600\n`,
  "lift.ts": GOOD,
  "brief.ts": policy("await wait(0.1);"),
  "slow.ts": policy("await wait(20);"),
  "endless.ts": policy("for (;;) await wait(1);"),
};

function start(cwd: string, command: string, env: Record<string, string> = {}) {
  const args = [...command.split(" "), "--json"];
  const { child, done } = startCli(args, { cwd, env: { XDG_STATE_HOME: state, ...env } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, done };
}
const etude = (...args: Parameters<typeof start>) => start(...args).done;

/** A client in this process, which spares each request the start of a command. */
async function startClient(url: string, timeoutSeconds = 60) {
  const project = makeProject(PROJECT);
  const news: string[] = [];
  const tell = (line: string) => void news.push(line);
  const bridge = new LocalBridge(await QueuePool.open(parseAddress(url), { timeoutSeconds, tell }));
  onTestFinished(() => bridge.dispose());
  const evaluate = (params: Partial<Params<"evaluate">>, options?: RequestOptions<"evaluate">) =>
    bridge.request("evaluate", { project, task: "rest", policy: "brief.ts", ...params }, options);
  return { project, news, evaluate };
}

const hashesOf = ({ results }: EvalReport) =>
  results.map(({ seed, outcome, stateHash }) => ({ seed, outcome, stateHash }));

/** The package as it is installed: dist/ with no node_modules in reach. */
function install(edit = (text: string) => text): string {
  const root = makeProject({ "package.json": '{ "type": "module" }' });
  const dist = join(root, "dist");
  cpSync(dirname(CLI), dist, { recursive: true });
  for (const name of readdirSync(dist).filter((name) => name.endsWith(".js")))
    writeFileSync(join(dist, name), edit(readFileSync(join(dist, name), "utf8")));
  return root;
}

const textsUnder = (folder: string): string =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((path) => join(folder, path))
    .map((path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : ""))
    .join();

describe("results", () => {
  test("every seed comes once, with its local hash, past a killed worker and a dropped connection", async () => {
    const { port, redis } = await startRedis();
    const proxy = await startProxy(port);
    const project = makeProject(PROJECT);
    const scene = { project, policy: "lift.ts", task: "lift", seeds: "51-62" };
    const expected = local.request("evaluate", { ...scene, workers: 1 });
    const victim = await startWorker(proxy.url, { args: ["--lease", "2"] });
    const { done } = start(project, `eval lift.ts -t lift --seeds 51-62 --queue ${proxy.url}`);
    const finished = () => redis.llen("etude:traces");

    await until(async () => {
      victim.child.kill("SIGSTOP");
      if ((await finished()) > 0 && (await redis.llen(jobList("active"))) > 0) return true;
      victim.child.kill("SIGCONT");
    });
    await victim.kill("SIGKILL");
    const survivor = await startWorker(proxy.url, { args: ["--lease", "4"] });
    await until(async () => (await finished()) >= 4);
    // Commands whose replies are lost get sent twice.
    proxy.mute();
    await sleep(500);
    expect(await finished()).toBeLessThan(12);
    proxy.drop();

    const { code, json } = await done;
    expect(code).toBe(0);
    expect(json.trials).toBe(12);
    expect(hashesOf(json)).toEqual(hashesOf(await expected));
    expect(new Set(hashesOf(json).map(({ stateHash }) => stateHash)).size).toBe(12);
    expect(await survivor.stop()).toBeGreaterThan(0);
    expect(await redis.keys("etude:lease:*")).toEqual([]);
  });

  test("a worker needs none of the user's files, and a trace comes back when it is opened", async () => {
    const { url, redis } = await startRedis();
    const project = makeProject({
      ...FILES,
      "chest.xml": `<mujoco><worldbody><body name="chest"><geom type="box" size="0.04 0.04 0.03"/>
        <body name="lid" pos="0 0 0.035"><joint axis="0 1 0" range="0 90"/>
        <geom type="box" size="0.04 0.04 0.005"/></body></body></worldbody></mujoco>`,
      "own.yaml": `instruction: Reach
robot: ${ROBOT}
objects:
  - { name: foot, mesh: heron_description/meshes/foot.stl, scale: 0.0004, position: { x: [0.4, 0.5], y: 0.2 } }
  - { name: chest, mjcf: chest.xml, position: { x: 0.45, y: [-0.3, -0.2] } }
success: { function: judge.ts }`,
      "judge.ts": `import { LIMIT } from "./limit";
        export default ({ objects }) => ({ passed: objects.chest.position[1] < LIMIT, detail: "judged" });`,
      "limit.ts": "export const LIMIT = -0.1;",
      "reach.ts": `import { locate, moveBy } from "etude";\nawait locate("foot");\nawait moveBy([0, 0, 0.03]);`,
    });
    const root = install();
    const checkout = dirname(dirname(CLI));
    const hidden = [tmpdir(), checkout].flatMap((folder) => ["--tmpfs", folder]);
    const jail = [need("bwrap"), "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev"];
    jail.push(...hidden, "--ro-bind", root, root, "--chdir", root, "--unsetenv", "TMPDIR");
    const sees = `console.log(${JSON.stringify([project, CLI])}.some(fs.existsSync))`;
    expect(`${execFileSync(jail[0], [...jail.slice(1), process.execPath, "-e", sees])}`).toBe(
      "false\n",
    );
    await startWorker(url, { command: [...jail, process.execPath, "dist/cli.js"] });

    const scene = { project, policy: "reach.ts", task: "own.yaml", seeds: "1,51-53" };
    const { json } = await etude(
      project,
      `eval reach.ts -t own.yaml --seeds 1,51-53 --queue ${url}`,
    );
    const expected = await local.request("evaluate", scene);
    expect(json).toMatchObject({ successes: 4, heldoutBefore: 0 });
    expect(expected.heldoutBefore).toBe(1);
    expect(hashesOf(json)).toEqual(hashesOf(expected));
    // The program, the task, the robot and two objects, however many seeds there are.
    const contents = await redis.keys(keys.content("*"));
    expect(await Promise.all(contents.map(async (key) => (await redis.ttl(key)) > 0))).toEqual(
      Array(5).fill(true),
    );

    const [heldout, opened, forked, lost] = json.results.map(({ trace }: any) => trace as string);
    expect(heldout).toContain(join(project, ".etude", "heldout"));
    const visits = (trace: string) => local.request("lineVisits", { trace });
    expect(await visits(opened)).toEqual(await visits(expected.results[1].trace));
    expect(readStub(opened)).toBeDefined();

    const open = (trace: string, env = {}) => {
      const args = ["trace", trace, "--out", "end.png", "--json"];
      return startCli(args, { cwd: project, env: { XDG_STATE_HOME: state, ...env } }).done;
    };
    const connections = async () => /total_connections_received:\d+/.exec(await redis.info())![0];
    const before = await connections();
    const stranger = await open(opened, { XDG_STATE_HOME: makeProject() });
    expect(stranger.json.error.message).toContain("which you have not used on this machine");
    expect(await connections()).toBe(before);

    expect((await open(opened)).json).toMatchObject({
      stateHash: json.results[1].stateHash,
      verdict: { checks: [{ detail: "judged" }] },
    });
    expect(readFileSync(opened, "latin1")).toMatch(/^\x89MCAP/);
    expect(readStub(forked)).toBeDefined();
    expect(await local.request("fork", { project, trace: forked, at: 1 })).toMatchObject({
      stateHash: json.results[2].stateHash,
    });

    const key = `etude:trace:${readStub(lost)!.hash}`;
    expect(await redis.ttl(key)).toBeGreaterThan(23 * 3600);
    await redis.append(key, "x");
    await expect(local.request("traceState", { trace: lost })).rejects.toThrow("match its hash");
    await redis.del(key);
    await expect(local.request("traceState", { trace: lost })).rejects.toThrow("expired");
  });

  test("clients share workers, and send again what Redis has lost or damaged", async () => {
    const { url, redis } = await startRedis();
    const [one, other] = await Promise.all([startClient(url), startClient(url)]);
    const { project } = one;
    const scene = { project, task: "rest", policy: "brief.ts", seeds: "51-70" };
    const expected = hashesOf(await local.request("evaluate", scene));
    const reports = [one.evaluate({ seeds: "51-60" }), other.evaluate({ seeds: "61-70" })];
    await until(() => one.news.length > 0 && other.news.length > 0);
    expect(one.news[0]).toMatch(/has no worker. Waiting up to 60 s/);
    for (const key of await redis.keys(keys.content("*"))) await redis.set(key, deflateSync("{}"));

    const worker = await startWorker(url);
    await until(async () => (await redis.llen("etude:traces")) >= 3);
    await redis.flushall();
    expect((await Promise.all(reports)).flatMap(hashesOf)).toEqual(expected);
    expect(worker.output.stderr).toContain("does not match its hash");
  });

  test("the oldest traces make room, within half of the server's memory", async () => {
    const { redis } = await startRedis({ args: ["--maxmemory", "8000000"] });
    const limits = await withinServer(redis, { seconds: 60, bytes: 1e9 });
    const sizes = [];
    const tickets = [];
    for (let fill = 0; fill < 12; fill++)
      tickets.push(await storeTrace(redis, Buffer.alloc(900_000, fill), limits));
    for (const { hash } of tickets) sizes.push((await loadTrace(redis, hash))?.length);
    expect(sizes).toEqual([...Array(8).fill(undefined), ...Array(4).fill(900_000)]);
  });
});

test("tune, evolve and campaign run their batches on the queue", async () => {
  const { url, redis } = await startRedis();
  const worker = await startWorker(url, { args: ["--workers", "2"] });
  const project = makeProject({
    ...PROJECT,
    "marked.ts": policy('check(param("gap", 0.1, { min: 0, max: 1 }) > 0.5, "wide enough");'),
    "high.ts": BAD,
    "hoist.yaml": taskText("Hoist the cube", "debug: [51], validation: [66, 67, 68, 69]"),
  });
  const model = await startModel(({ role, turn }) => {
    const inspect = ["inspect", { seed: 51, step: 4 }] as [string, object];
    if (role === "actor")
      return [
        { calls: [write(BAD), ["evaluate"], inspect] },
        { calls: [write(GOOD), ["evaluate"]] },
      ][turn] as never;
    if (turn > 0) return undefined;
    if (role === "lessons") return { calls: [["propose_skill", LESSON]] };
    if (role === "verifier") return { calls: [write(GOOD), ["evaluate"]] };
    return { calls: [["propose", { parent: 0, hypothesis: "Too high", code: GOOD }]] };
  });
  const run = async (command: string) => {
    const env = { OPENAI_BASE_URL: model.url };
    const { code, json, stderr } = await etude(project, `${command} --queue ${url}`, env);
    expect(code, stderr).toBe(0);
    return json;
  };

  const [tuned, evolved] = await Promise.all([
    run("tune marked.ts -t rest --workers 8"),
    run("evolve high.ts -t hoist.yaml -m scripted -k 1"),
  ]);
  for (const { before, scores } of [tuned, evolved])
    expect([before.debug.rate, scores.heldout.rate]).toEqual([0, 1]);
  // A search's rollouts leave no traces; its held-out scoring does.
  expect(await redis.llen("etude:traces")).toBe(4);

  const campaign = await run("campaign hoist.yaml -m scripted");
  expect(campaign).toMatchObject({ status: "finished", heldout: { successes: 2, trials: 2 } });
  const { results } = model.asked.find(({ role, turn }) => role === "actor" && turn === 1)!;
  expect(results[2]).toContain("closeGripper");
  const evidence = readFileSync(join(project, "skills", LESSON.name, "evidence.json"), "utf8");
  const [{ before, after }] = JSON.parse(evidence).cases[0].traces;
  for (const trace of [before, after])
    expect(readFileSync(join(project, trace), "latin1")).toMatch(/^\x89MCAP/);
  const kept = await redis.llen("etude:traces");
  expect(kept).toBeGreaterThan(10);
  expect(await worker.stop()).toBeGreaterThanOrEqual(tuned.rollouts + evolved.rollouts + kept);
});

describe("workers", () => {
  test("one that is stopped finishes its episode, and leaves nothing behind", async () => {
    const { url, redis } = await startRedis();
    const [worker, client] = await Promise.all([startWorker(url), startClient(url)]);
    const report = client.evaluate({ policy: "slow.ts", seeds: "51" });
    await until(() => redis.llen(jobList("active")));
    expect(await worker.stop()).toBe(1);
    const [{ trace }] = (await report).results;
    expect((await local.request("readTrace", { trace })).header.engines).toEqual(ENGINES);
    expect(JSON.parse(worker.output.stdout)).toMatchObject({
      queue: url,
      workers: 1,
      engine: ENGINE,
    });
    expect([await redis.zcard(keys.workers), readdirSync(worker.folder)]).toEqual([0, []]);
  });

  test("the jobs of a cancelled batch and of a dead client go", async () => {
    const { url, redis } = await startRedis();
    const [worker, client] = await Promise.all([startWorker(url), startClient(url)]);
    const waiting = () => redis.llen(jobList("wait"));
    const stopper = new AbortController();
    const batch = { policy: "endless.ts", seeds: "100-900", workers: 5 };
    const report = client.evaluate(batch, { signal: stopper.signal });
    await until(async () => (await waiting()) === 4);
    stopper.abort();
    await expect(report).rejects.toMatchObject({ code: "CANCELLED" });
    expect(await waiting()).toBe(0);

    const command = `eval endless.ts -t rest --seeds 100-900 --queue ${url} --queue-timeout 5`;
    const { child, done } = start(client.project, command);
    await until(async () => (await waiting()) === 1 && (await redis.llen(jobList("active"))));
    child.kill("SIGKILL");
    await done;
    expect((await client.evaluate({ seeds: "51" })).successes).toBe(1);
    expect(await worker.stop()).toBe(1);
    expect(await redis.keys(`${JOBS_PREFIX}:*:*-*-*`)).toEqual([]);
  });

  test("a job under which workers keep dying is given up", async () => {
    const { url, redis } = await startRedis();
    const client = await startClient(url);
    const failure = client.evaluate({ policy: "endless.ts", seeds: "51" }).catch((error) => error);
    const starts = async () => {
      const [id] = await redis.lrange(jobList("active"), 0, 0);
      return Number(await redis.hget(jobList("active").replace(/active$/, id), "ats"));
    };
    for (let deaths = 0; deaths < 3; deaths++) {
      const worker = await startWorker(url, { args: ["--lease", "1"] });
      await until(async () => (await starts()) > deaths);
      await worker.kill("SIGKILL");
    }
    await startWorker(url, { args: ["--lease", "1"] });
    expect((await failure).info).toMatchObject({
      code: "QUEUE_FAULT",
      message: expect.stringMatching(/^Seed 51: 3 workers died/),
    });
  });

  test("a job goes to a worker that suits it, or its client hears why none does", async () => {
    const { url } = await startRedis();
    const old = install((text) => text.replaceAll(`version:"${ENGINES.etude}"`, 'version:"0.0.7"'));
    const stale = await startWorker(url, { command: [process.execPath, join(old, "dist/cli.js")] });
    const hasty = await startClient(url, 2);
    await expect(hasty.evaluate({})).rejects.toThrow(
      new RegExp(`Etude 0.0.7.*this command \\(${ENGINE}`),
    );
    await startWorker(url);
    await expect(hasty.evaluate({ perception: "sam3" })).rejects.toThrow(
      "started with --allow-perception sam3",
    );
    const client = await startClient(url);
    expect((await client.evaluate({ seeds: "51-54" })).successes).toBe(4);
    expect(await stale.stop()).toBe(0);

    // The address is the worker's own.
    const server = createServer((_, response) => response.writeHead(503).end("loading"));
    onTestFinished(() => void server.close());
    const address = `http://127.0.0.1:${await listen(server)}`;
    const args = ["--allow-perception", "sam3"];
    await startWorker(url, { args, env: { SAM3_SERVICE_URL: address } });
    await expect(client.evaluate({ policy: "lift.ts", perception: "sam3" })).rejects.toThrow(
      `The SAM3 server at ${address} answered 503: loading`,
    );
  });

  test("Python runs only on a worker that allows it, and there it is confined", async () => {
    const { url } = await startRedis();
    const [plain, hasty] = await Promise.all([startWorker(url), startClient(url, 2)]);
    const { project, evaluate } = await startClient(url);
    const secret = join(project, "lift.ts");
    const check = `check(not os.path.exists(${JSON.stringify(secret)}), "the file is out of sight")`;
    writeFileSync(join(project, "peek.py"), `import os\nfrom etude import check\n${check}\n`);
    const lift = { project, policy: "lift.py", task: "lift", seeds: "51" };
    cpSync(join(dirname(CLI), "../examples/lift.py"), join(project, "lift.py"));
    await expect(hasty.evaluate(lift)).rejects.toThrow("was started with --allow-python");

    const args = ["--allow-python"];
    const unable = etude(project, `worker --queue ${url} --allow-python`, {
      ETUDE_PYTHON: "absent",
    });
    await startWorker(url, { args });
    expect(await unable).toMatchObject({ code: 2, json: { error: { code: "NO_PYTHON" } } });
    const launch = { python: "absent", allowUnconfined: true };
    expect((await evaluate({ policy: "peek.py", seeds: "51", ...launch })).successes).toBe(1);
    const [queued, here] = await Promise.all([evaluate(lift), local.request("evaluate", lift)]);
    expect([queued.successes, hashesOf(queued)]).toEqual([1, hashesOf(here)]);
    expect(await plain.stop()).toBe(0);
  });

  test("a worker checks a job whatever queue it came by", async () => {
    const { url, redis } = await startRedis();
    const worker = await startWorker(url);
    const task = await loadTask(makeProject(PROJECT), "rest");
    const source = { language: "typescript", root: "/", entry: "p", files: [], hash: "" } as const;
    const shipment = new Shipment();
    const partsOf = (language: string, over = {}) =>
      shipment.add({
        task: { ...task, ...over },
        program: { source: { ...source, language }, modules: {} } as never,
      });
    const parts = partsOf("typescript");
    const cases: [object, RegExp][] = [
      [{ target: "targets/arm.yaml" }, /not a simulation job.*target/],
      [{ tracePath: "elsewhere.mcap" }, /not a simulation job.*tracePath/],
      [{ formatVersion: 2 }, /not a simulation job.*formatVersion/],
      [{ engine: "Etude 9" }, /for Etude 9, and this is Etude/],
      [{ perception: "vlm:large" }, /--allow-perception vlm/],
      [{ parts: partsOf("python") }, /--allow-python/],
      [{ perception: url }, /no perception provider/],
      [{ parts: partsOf("typescript", { spec: {} }) }, /task is malformed/],
    ];
    const [client, batch] = [randomUUID(), randomUUID()];
    await Promise.all([shipment.send(redis), redis.set(keys.lease(batch), "")]);
    const queue = new Queue(laneOf([]), { connection: redis, prefix: JOBS_PREFIX });
    await queue.add("episode", "nonsense");
    for (const [index, [change]] of cases.entries()) {
      const sender = { client, batch, index, attempt: 1 };
      const job = { formatVersion: 1, engine: ENGINE, sender, parts, seed: 51, keepsTrace: false };
      await queue.add("episode", { ...job, ...change });
    }
    await until(async () => (await redis.xlen(keys.inbox(client))) === cases.length);
    const answers = await redis.xrange(keys.inbox(client), "-", "+");
    expect(answers.map(([, [, text]]) => JSON.parse(text).result)).toMatchObject(
      cases.map(([, message]) => ({
        type: "refused",
        error: { message: expect.stringMatching(message) },
      })),
    );
    expect(await worker.stop()).toBe(0);
  });
});

describe("the connection", () => {
  test("TLS and a password work, and the password is neither printed nor stored", async () => {
    const project = makeProject(PROJECT);
    const keyFolder = makeProject();
    const [cert, key] = [join(keyFolder, "cert.pem"), join(keyFolder, "key.pem")];
    const request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test";
    const rest = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key];
    execFileSync(need("openssl", "version"), [...request.split(" "), ...rest], { stdio: "pipe" });
    const port = await freePort();
    const tls = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"];
    await startRedis({ password: "sesame/@é", args: ["--tls-port", `${port}`, ...tls] });
    const bare = `rediss://127.0.0.1:${port}/2`;
    const url = bare.replace("//", `//:${encodeURIComponent("sesame/@é")}@`);
    const env = { NODE_EXTRA_CA_CERTS: cert };
    const worker = await startWorker(url, { env });
    const said: string[] = [];
    const run = async (command: string, env: Record<string, string>) => {
      const { code, json, stdout, stderr } = await etude(project, command, env);
      said.push(stdout, stderr);
      return code === 0 ? json : `${code} ${json.error.message}`;
    };
    const evaluate = "eval brief.ts -t rest --queue";
    const [report, ...refusals] = await Promise.all([
      run(`${evaluate} ${url}`, env),
      run(`${evaluate} ${url}`, {}),
      run(`${evaluate} ${bare}`, env),
      run(`worker --queue ${bare.replace("//", "//:sesame@")}`, env),
      run(`run brief.ts --queue=${url}`, env),
    ]);
    expect(refusals).toEqual([
      expect.stringMatching(/^3 .*self.signed certificate/),
      `3 The queue at ${bare} needs a password.`,
      `3 The queue at ${bare} rejected the password.`,
      expect.stringMatching(/^2 Unknown option/),
    ]);
    expect(textsUnder(project) + textsUnder(state)).not.toContain("sesame");
    const trace = `trace ${report.results[0].trace.slice(project.length + 1)}`;
    expect(await run(trace, env)).toMatch(/^3 The trace cannot be fetched.*needs a password/);
    expect(await run(trace, { ...env, ETUDE_QUEUE: url })).toMatchObject({ outcome: "success" });
    await worker.stop();
    expect([...said, ...Object.values(worker.output)].join()).not.toContain("sesame");
  });

  test("a queue that is down, is mute or goes down for good is an error", async () => {
    const { url, port, redis, kill } = await startRedis();
    const project = makeProject(PROJECT);
    const evaluate = `eval endless.ts -t rest --queue-timeout 4 --queue`;
    const proxy = await startProxy(port);
    proxy.mute();
    const mute = etude(project, `${evaluate} ${proxy.url}`);
    const worker = await startWorker(url, { args: ["--queue-timeout", "4"] });
    const midway = etude(project, `${evaluate} ${url}`);
    await until(() => redis.llen(jobList("active")));
    expect(await mute).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("no answer in 4 s"),
    });
    await kill();

    const commands = ["eval brief.ts -t rest", "tune brief.ts -t rest", "campaign rest", "worker"];
    for (const { code, json } of await Promise.all(
      commands.map((it) => etude(project, `${it} --queue ${url}`)),
    ))
      expect([code, json.error.message]).toEqual([3, expect.stringContaining("ECONNREFUSED")]);
    const warnedThenGaveUp = /does not answer[^]*has not answered for 4 s/;
    expect(await midway).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(warnedThenGaveUp),
    });
    expect([await worker.exit, worker.output.stderr]).toEqual([
      3,
      expect.stringMatching(warnedThenGaveUp),
    ]);
  });
});
