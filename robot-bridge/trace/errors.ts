import { EtudeError, messageOf } from "../protocol/errors";

export const badTrace = (file: string, message: string, hint?: string): EtudeError =>
  new EtudeError("BAD_TRACE", message, { file, hint });

export const damaged = (file: string, offset: number, cause: string): EtudeError =>
  badTrace(
    file,
    `The trace is damaged near byte ${offset}: ${cause}.`,
    "Copy it again from where it was recorded, or run the policy again.",
  );

const REASONS: Record<string, string> = {
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  EROFS: "the file system is read-only",
  EISDIR: "it is a folder",
  ENOTDIR: "part of its path is a file, not a folder",
  EEXIST: "part of its path is a file, not a folder",
  ENOENT: "its folder cannot be made",
  ENAMETOOLONG: "its name is too long",
};

const NO_ROOM: Record<string, string> = {
  ENOSPC: "the disk is full",
  EDQUOT: "the disk quota is used up",
  EFBIG: "the file has reached the size limit",
};

const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code ?? "";

/** A path that cannot be written is bad input; a disk that gives out is a fault. */
export function writeError(file: string, error: unknown): EtudeError {
  const code = codeOf(error);
  const message = `The trace cannot be written: ${REASONS[code] ?? NO_ROOM[code] ?? messageOf(error)}.`;
  if (code in REASONS)
    return new EtudeError("BAD_INPUT", message, { file, hint: "Choose another path." });
  const hint = code in NO_ROOM ? "Free some space, or choose another path." : undefined;
  return new EtudeError("FAULT", message, { file, hint });
}

export function openError(file: string, error: unknown): EtudeError {
  const code = codeOf(error);
  return code === "ENOENT" || code === "ENOTDIR"
    ? new EtudeError("FILE_NOT_FOUND", "There is no such trace file.", { file })
    : badTrace(file, `The trace cannot be read: ${REASONS[code] ?? messageOf(error)}.`);
}
