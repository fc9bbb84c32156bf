import { unwatchFile, watchFile } from "node:fs";
import * as vscode from "vscode";
import { Catalog, type Entry } from "../../../robot-bridge/history/catalog";
import { etudePath, STORES } from "../../../robot-bridge/history/layout";
import { pinsFile, readPins } from "../../../robot-bridge/history/pins";
import { writingFolder } from "../../../robot-bridge/history/writing";
import { errorInfoOf, formatError } from "../../../robot-bridge/protocol/errors";
import type { EditorServices } from "../services";

/** Polled: file events are lost on network drives and wherever `.etude` is excluded from them. */
const POLL = { interval: 700, persistent: false };

export interface Listed extends Entry {
  pinned: boolean;
}

const watchedIn = (project: string): string[] => [
  ...STORES.map((store) => etudePath(project, store)),
  writingFolder(project),
  pinsFile(project),
];

/** The runs and evaluations on disk, whoever made them. It needs no bridge. */
export class DiskRuns implements vscode.Disposable {
  /** Newest first. */
  entries: Listed[] = [];
  /** Why the list or its pins may be incomplete. */
  problem: string | undefined;

  readonly #catalogs = new Map<string, Catalog>();
  readonly #changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changes.event;
  readonly #subscriptions: vscode.Disposable[];
  readonly #onFileChange = () => void this.refresh();
  #reading: Promise<void> = Promise.resolve();
  #isQueued = false;

  constructor({ runs }: EditorServices) {
    this.#watchFolders();
    this.#subscriptions = [
      this.#changes,
      vscode.workspace.onDidChangeWorkspaceFolders(({ removed }) => {
        for (const { uri } of removed) this.#unwatch(uri.fsPath);
        this.#watchFolders();
      }),
      // A policy outside every folder has a project of its own.
      runs.onDidChange(({ job, type }) => type === "added" && this.#watch(job.project)),
    ];
  }

  get projects(): string[] {
    return [...this.#catalogs.keys()];
  }

  /** Resolves once `entries` is as new as this call. */
  refresh(): Promise<void> {
    if (this.#isQueued) return this.#reading;
    this.#isQueued = true;
    return (this.#reading = this.#reading.then(() => {
      this.#isQueued = false;
      return this.#read();
    }));
  }

  dispose(): void {
    for (const project of this.projects) this.#unwatch(project);
    for (const subscription of this.#subscriptions) subscription.dispose();
  }

  async #read(): Promise<void> {
    let problem: string | undefined;
    const orElse = async <T>(read: () => T | Promise<T>, fallback: T): Promise<T> => {
      try {
        return await read();
      } catch (error) {
        problem = formatError(errorInfoOf(error));
        return fallback;
      }
    };
    const entries: Listed[] = [];
    for (const [project, catalog] of this.#catalogs) {
      const pins = await orElse(() => readPins(project), new Set<string>());
      for (const entry of await orElse(() => catalog.list(), []))
        entries.push({ ...entry, pinned: pins.has(entry.name) });
    }
    this.entries = entries.sort((a, b) => (a.name < b.name ? 1 : -1));
    this.problem = problem;
    this.#changes.fire();
  }

  #watchFolders(): void {
    for (const { uri } of vscode.workspace.workspaceFolders ?? []) this.#watch(uri.fsPath);
    void this.refresh();
  }

  #watch(project: string): void {
    if (this.#catalogs.has(project)) return;
    this.#catalogs.set(project, new Catalog(project));
    for (const path of watchedIn(project)) watchFile(path, POLL, this.#onFileChange);
  }

  #unwatch(project: string): void {
    this.#catalogs.delete(project);
    for (const path of watchedIn(project)) unwatchFile(path, this.#onFileChange);
  }
}
