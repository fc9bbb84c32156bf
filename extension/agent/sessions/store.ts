import { open, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { etudePath, listFolder } from "../../../robot-bridge/history/layout";
import { EtudeError, messageOf } from "../../../robot-bridge/protocol/errors";
import { SessionEvent } from "../../protocol/session";

export const SESSION_FORMAT_VERSION = 1;
export const SESSION_EXTENSION = ".jsonl";
export const MAX_SESSION_BYTES = 256e6;
const HEADER_BYTES = 4096;

/** A session's file is this on one line, and then one event a line. */
export const SessionHeader = z.object({
  formatVersion: z.int(),
  startedAt: z.iso.datetime(),
  title: z.string(),
});
export type SessionHeader = z.infer<typeof SessionHeader>;

export interface StoredSession {
  path: string;
  header: SessionHeader;
  events: SessionEvent[];
  /** The file's size, and how much of it is whole lines. */
  bytes: number;
  wholeBytes: number;
}

export interface SessionEntry {
  path: string;
  title: string;
  updatedAt: Date;
}

export const sessionsFolder = (project: string): string => etudePath(project, "sessions");

function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

/** A last line that a kill left unfinished is dropped. Damage anywhere else is an error. */
export async function readSession(path: string): Promise<StoredSession> {
  const refuse = (message: string, line?: number, hint?: string) =>
    new EtudeError("BAD_INPUT", message, { file: path, line, hint });
  const unreadable = (error: unknown): never => {
    throw refuse(`Cannot read the session: ${messageOf(error)}`);
  };
  if ((await stat(path).catch(unreadable)).size > MAX_SESSION_BYTES)
    throw refuse(`The session is larger than ${MAX_SESSION_BYTES / 1e6} MB.`);
  const buffer = await readFile(path).catch(unreadable);
  const wholeBytes = buffer.lastIndexOf("\n") + 1;
  const [first, ...rest] = buffer
    .toString("utf8", 0, wholeBytes)
    .split("\n")
    .slice(0, -1)
    .map(parseJson);
  const version = SessionHeader.pick({ formatVersion: true }).safeParse(first).data?.formatVersion;
  if (version !== undefined && version > SESSION_FORMAT_VERSION) {
    const message = `This session has format ${version}, and this Etude reads up to ${SESSION_FORMAT_VERSION}.`;
    throw refuse(message, 1, "Update Etude.");
  }
  const header = SessionHeader.safeParse(first).data;
  if (!header) throw refuse("This is not a session of Etude's.", 1);
  const events = rest.map((value, index) => {
    const event = SessionEvent.safeParse(value).data;
    if (event) return event;
    throw refuse(
      "This line of the session is damaged.",
      index + 2,
      "Delete it and the lines after it.",
    );
  });
  return { path, header, events, bytes: buffer.length, wholeBytes };
}

/** Newest first. Only the headers are read; a damaged session is listed, so that it can be deleted. */
export async function listSessions(project: string): Promise<SessionEntry[]> {
  const folder = sessionsFolder(project);
  const entries: SessionEntry[] = [];
  for (const item of listFolder(folder)) {
    if (!item.isFile() || !item.name.endsWith(SESSION_EXTENSION)) continue;
    const path = join(folder, item.name);
    const file = await open(path).catch(() => undefined);
    if (!file) continue;
    try {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(HEADER_BYTES));
      const [line = ""] = buffer.toString("utf8", 0, bytesRead).split("\n");
      const title = SessionHeader.safeParse(parseJson(line)).data?.title ?? item.name;
      entries.push({ path, title, updatedAt: (await file.stat()).mtime });
    } finally {
      await file.close();
    }
  }
  return entries.sort((a, b) => b.updatedAt.getTime() - a.updatedAt.getTime());
}

/** Policies, their versions and their traces stay. */
export const deleteSession = (path: string): Promise<void> => rm(path, { force: true });
