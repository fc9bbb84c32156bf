import { basename, dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { EtudeError } from "../../robot-bridge/protocol/errors";
import { languageOf, type Language } from "../../robot-bridge/protocol/languages";
import { PolicyApi } from "../../robot-bridge/protocol/program";
import { declared } from "../task-directive";
import { confine, slashed, type Files } from "./files";
import { bestOf, type Snapshot, type Version, type VersionStore } from "./versions";
import { wordingOf } from "./wording";

export interface Settlement {
  /** What the policy file holds now. */
  held: Version;
  /** The files were put back to it. */
  restored: boolean;
  /** A version that scored better, but would have undone a person's edit. */
  better?: Version;
  /** The person's latest text, if the file no longer holds it. */
  replaced?: Version;
}

export interface Edit {
  /** From the policy folder. */
  name: string;
  /** Undefined for a file that is new, or new to the agent. */
  before: string | undefined;
  after: string;
}

/** A policy file and the helpers that the agent wrote beside it, as a person may also edit them. */
export class Draft {
  readonly folder: string;
  readonly entry: string;
  readonly language: Language;
  /** How often the agent has written. */
  writes = 0;
  /** Is asked before each write. It gives the text to write, or throws. */
  review: ((proposal: Edit) => Promise<string>) | undefined;
  /** Each file as it last stood; one that is absent or deleted has no entry. */
  private texts: Snapshot = {};
  private readonly owned: Set<string>;
  /** Files whose present text the agent has not been shown, with the text that it last saw. */
  private readonly unseen = new Map<string, string | undefined>();
  /** The versions since a person last edited, theirs first. Only these may be restored. */
  private lineage: Version[] = [];
  private byPerson: Version | undefined;
  /** Going back leaves later helpers on disk. These texts, with them, are still that version. */
  private returned: { version: Version; texts: Snapshot } | undefined;

  constructor(
    readonly path: string,
    private readonly files: Files,
    readonly versions: VersionStore,
  ) {
    this.folder = dirname(path);
    this.entry = basename(path);
    this.language = languageOf(path);
    this.owned = new Set([this.entry]);
  }

  /** The version on disk or in the editor now, noting any edit by hand. */
  async current(): Promise<Version | undefined> {
    const now: Snapshot = {};
    let edited = false;
    for (const name of this.owned) {
      const text = await this.files.read(await confine(this.folder, name, this.language));
      if (text !== undefined) now[name] = text;
      if (text === this.texts[name]) continue;
      edited = true;
      if (text === undefined) this.unseen.delete(name);
      else if (!this.unseen.has(name)) this.unseen.set(name, this.texts[name]);
      else if (this.unseen.get(name) === text) this.unseen.delete(name);
    }
    this.texts = now;
    if (edited) [this.lineage, this.byPerson] = [[], undefined];
    if (now[this.entry] === undefined) return undefined;
    const version = isDeepStrictEqual(now, this.returned?.texts)
      ? this.returned!.version
      : await this.versions.add(now, edited ? "person" : "agent");
    if (edited) this.byPerson = version;
    if (!this.lineage.includes(version)) this.lineage.push(version);
    return version;
  }

  /** The files that a person changed since the agent saw them. They now count as seen. */
  async takeEdits(): Promise<Edit[]> {
    await this.current();
    const edits = [...this.unseen].map(([name, before]) => ({
      name,
      before,
      after: this.texts[name]!,
    }));
    this.unseen.clear();
    return edits;
  }

  async takeUnseen(): Promise<Snapshot> {
    return Object.fromEntries((await this.takeEdits()).map(({ name, after }) => [name, after]));
  }

  /** Whether a person's latest edit left this version. */
  isPersons(version: Version): boolean {
    return version === this.byPerson;
  }

  /** Takes up an earlier session's work, from the versions that the files held, in order. */
  recall(history: { version: Version; author: Version["author"]; seen: boolean }[]): void {
    let texts: Snapshot = {};
    let latest = 0;
    for (const { version, author, seen } of history) {
      const isReturn = version.number < latest;
      latest = Math.max(latest, version.number);
      texts = { ...(isReturn && texts), ...version.files };
      if (isReturn) this.returned = { version, texts };
      for (const name of Object.keys(version.files)) this.owned.add(name);
      // A text that the agent was never shown is left for `current` to find.
      if (seen) this.texts = texts;
      if (author === "person") [this.lineage, this.byPerson] = [[], version];
      if (!this.lineage.includes(version)) this.lineage.push(version);
    }
  }

  /** Puts a version back as a person would by hand: the agent is told, and cannot undo it. */
  async restore(files: Snapshot): Promise<void> {
    await this.current();
    const version = this.versions.all.find((each) => isDeepStrictEqual(each.files, files));
    if (version) await this.noteReturn(version);
    for (const [name, text] of Object.entries(files)) {
      if (!this.owned.has(name) || this.texts[name] === text) continue;
      await this.files.write(await confine(this.folder, name, this.language), text);
    }
    const restored = await this.current();
    [this.lineage, this.byPerson] = [restored ? [restored] : [], restored];
  }

  async read(name: string): Promise<{ path: string; text: string }> {
    const { path, key } = await this.locate(name);
    await this.current();
    const text = this.texts[key];
    if (text === undefined) {
      throw new EtudeError("FILE_NOT_FOUND", `${key} is not one of your files.`, {
        hint: `You have: ${Object.keys(this.texts).join(", ") || "none yet"}.`,
      });
    }
    this.unseen.delete(key);
    return { path, text };
  }

  async write(name: string, change: (before: string | undefined) => string) {
    const { path, key } = await this.locate(name);
    await this.requireWritable(key, path);
    const before = this.texts[key];
    const proposed = change(before);
    let accepted = proposed;
    if (this.review && proposed !== before) {
      accepted = await this.review({ name: key, before, after: proposed });
      // The person had time to edit the file itself.
      await this.requireWritable(key, path);
    }
    const after = await this.put(key, accepted);
    this.writes++;
    // What they changed in the proposal is an edit by hand.
    if (accepted !== proposed) this.texts = { ...this.texts, [key]: proposed };
    await this.current();
    return { path, before: before ?? "", after };
  }

  /** The person's text, if it was replaced without ever being scored. */
  get unscoredOriginal(): Version | undefined {
    return this.byPerson?.scores.debug ? undefined : this.byPerson;
  }

  get best(): Version | undefined {
    return bestOf(this.lineage);
  }

  /** Leaves the best version in the file, unless that would undo what a person wrote. */
  async settle(): Promise<Settlement | undefined> {
    const current = await this.current();
    if (!current) return undefined;
    const held = this.best ?? this.byPerson ?? current;
    await this.noteReturn(held);
    for (const [name, text] of Object.entries(held.files))
      if (this.texts[name] !== text) await this.put(name, text);
    const overall = bestOf(this.versions.all);
    return {
      held,
      restored: held !== current,
      better: overall && !this.lineage.includes(overall) ? overall : undefined,
      replaced: this.byPerson === held ? undefined : this.byPerson,
    };
  }

  /** What makes the bridge run a block as if it stood in the policy. */
  get blockSetting() {
    const api = PolicyApi.safeParse(declared("api", this.texts[this.entry] ?? "", this.path)).data;
    return { language: this.language.id, folder: this.folder, api };
  }

  /** What makes the bridge run exactly this version, whatever happens to the files meanwhile. */
  overlayOf({ files }: Version): Record<string, string> {
    const entries = Object.entries(files).map(([name, text]) => [join(this.folder, name), text]);
    return Object.fromEntries(entries) as Record<string, string>;
  }

  private async noteReturn(version: Version): Promise<void> {
    const later = Object.keys(this.texts).filter((name) => version.files[name] === undefined);
    if (later.length === 0) return;
    const { syntaxOf } = await import("../syntax");
    const imports = Object.entries(this.overlayOf(version)).flatMap(([path, text]) =>
      syntaxOf(path).importsOf(text, path, this.path),
    );
    // With a helper that it was waiting for, it is another program.
    if (later.some((name) => imports.some(({ names }) => names(join(this.folder, name))))) return;
    this.returned = { version, texts: { ...this.texts, ...version.files } };
  }

  private async requireWritable(key: string, path: string): Promise<void> {
    await this.current();
    if (this.unseen.has(key)) {
      throw new EtudeError("BAD_INPUT", `The person has edited ${key}, so nothing was written.`, {
        hint: "Read it, and keep their changes.",
      });
    }
    if (!this.owned.has(key) && wordingOf(this.language).reserved?.test(key)) {
      throw new EtudeError("BAD_INPUT", `Other tools would run ${key} outside the sandbox.`, {
        hint: "Choose another name.",
      });
    }
    if (!this.owned.has(key) && (await this.files.read(path)) !== undefined) {
      throw new EtudeError("BAD_INPUT", `${key} exists and is not yours.`, {
        hint: "Choose another name.",
      });
    }
  }

  private async put(key: string, text: string): Promise<string> {
    const path = await confine(this.folder, key, this.language);
    await this.files.write(path, text);
    this.owned.add(key);
    // An editor may format on save, which is not an edit by hand.
    const saved = (await this.files.read(path)) ?? text;
    this.texts = { ...this.texts, [key]: saved };
    return saved;
  }

  private async locate(name: string): Promise<{ path: string; key: string }> {
    const path = await confine(this.folder, name, this.language);
    return { path, key: slashed(relative(this.folder, path)) };
  }
}
