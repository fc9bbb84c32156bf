import { basename } from "node:path";
import * as vscode from "vscode";
import { errorInfoOf, messageOf } from "../../../robot-bridge/protocol/errors";
import type { TaskSummary } from "../../../robot-bridge/protocol/reports";
import { Agent } from "../../agent/agent";
import type { Session } from "../../agent/session";
import { Workbench } from "../../agent/workbench";
import type { ChatStatus, Subject } from "../../protocol/chat";
import { declaredTask } from "../../task-directive";
import type { EditorServices } from "../services";
import { editorFiles } from "./files";
import { configuredBudget, configuredModel, modelName } from "./model";

type Choice = Subject & { task: string; policy?: string };

/** The conversation and its agent. It outlives the panel, which only shows it. */
export class Chat implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private agent: Agent | undefined;
  private running: { stopper: AbortController; done: Promise<void> } | undefined;
  private tasks: TaskSummary[] = [];
  private picked: Choice | undefined;

  constructor(private readonly services: EditorServices) {}

  /** Undefined until the first message. */
  get session(): Session | undefined {
    return this.agent?.session;
  }

  get status(): ChatStatus {
    return {
      blocker: this.blocker,
      model: modelName(),
      busy: this.running !== undefined,
      spent: this.session?.spent ?? { turns: 0, rollouts: 0, tokens: 0 },
      subjects: this.choices.map(({ id, label, instruction }) => ({ id, label, instruction })),
      subject: this.picked?.id ?? "",
    };
  }

  private get project(): string | undefined {
    return this.agent?.bench.project ?? this.services.projectOf();
  }

  private get blocker(): ChatStatus["blocker"] {
    if (!vscode.workspace.isTrusted) return "untrusted";
    if (this.project === undefined) return "noFolder";
    return modelName() ? undefined : "noModel";
  }

  /** The tasks, each for a new policy, and the policies that are on screen. */
  private get choices(): Choice[] {
    const tasks = this.tasks.map(({ name, reference, instruction }): Choice => {
      return { id: `task:${reference}`, label: name, instruction, task: reference };
    });
    const policies = vscode.window.visibleTextEditors.flatMap(({ document }): Choice[] => {
      const policy = document.uri.fsPath;
      const isPolicy = document.uri.scheme === "file" && policy.endsWith(".ts");
      const task = isPolicy && declaredTask(document.getText(), policy);
      if (!task || this.services.projectOf(document.uri) !== this.project) return [];
      return [{ id: `file:${policy}`, label: `Edit ${basename(policy)}`, task, policy }];
    });
    const all = [...tasks, ...policies, ...(this.picked ? [this.picked] : [])];
    return [...new Map(all.map((choice) => [choice.id, choice])).values()];
  }

  pick(id: string): void {
    this.picked = this.choices.find((choice) => choice.id === id);
    this.changed.fire();
  }

  /** Lists the tasks again. That starts the bridge, so it waits until the agent can work. */
  async refresh(): Promise<void> {
    this.changed.fire();
    const { project, services } = this;
    if (this.blocker || project === undefined) return;
    try {
      this.tasks = await services.bridge.request("tasks", { project });
    } catch (error) {
      services.log.warn(`Cannot list the tasks: ${messageOf(error)}`);
    }
    this.changed.fire();
  }

  send(text: string): void {
    const { project } = this;
    if (this.running || this.blocker || project === undefined) return;
    if (!this.agent) {
      const { bridge } = this.services;
      const settings = vscode.workspace.getConfiguration("etude", vscode.Uri.file(project));
      const perception = settings.get<string>("perception") || undefined;
      this.agent = new Agent(new Workbench({ project, bridge, perception, files: editorFiles }));
      this.agent.session.subscribe(() => this.changed.fire());
    }
    const stopper = new AbortController();
    const done = this.ask(this.agent, text, stopper.signal).finally(() => this.setRunning());
    this.setRunning({ stopper, done });
  }

  /** Resolves once the best policy is in its file. */
  async stop(): Promise<void> {
    this.running?.stopper.abort();
    await this.running?.done;
  }

  async reset(): Promise<void> {
    await this.stop();
    this.agent = undefined;
    await this.refresh();
  }

  dispose(): void {
    void this.stop();
    this.changed.dispose();
  }

  private async ask(agent: Agent, text: string, signal: AbortSignal): Promise<void> {
    const { task, policy } = this.picked ?? {};
    try {
      const model = await configuredModel(this.services.context.secrets);
      await agent.ask({ text, task, policy, model, budget: configuredBudget(), signal });
    } catch (error) {
      agent.session.add({ type: "user", text });
      agent.session.add({ type: "ended", reason: "error", error: errorInfoOf(error) });
    }
  }

  private setRunning(running?: Chat["running"]): void {
    this.running = running;
    void vscode.commands.executeCommand("setContext", "etude.chatBusy", running !== undefined);
    this.changed.fire();
  }
}
