// Which Python runs a policy, and what it may see of the bridge's environment.
import { accessSync, constants, lstatSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { EtudeError } from "../../protocol/errors";

const IS_WINDOWS = process.platform === "win32";
const DEFAULT_NAMES = IS_WINDOWS ? ["python", "py"] : ["python3"];
export const OLDEST_VERSION = [3, 9] as const;
export const CHOOSE_ANOTHER = `Install Python ${OLDEST_VERSION.join(".")} or later, or name an interpreter with --python, ETUDE_PYTHON or the editor's setting.`;

/** What interpreters and their packages need in order to start. None of it holds a key. */
const PASSED_ON = new RegExp(
  `^(${[
    "PATH|HOME|USER|LANG|LC_[A-Z]+|TZ|TMPDIR|XDG_(CACHE|CONFIG|DATA)_HOME",
    "PYTHON(PATH|HOME|USERBASE|NOUSERSITE)|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(ROOT|VERSION)",
    "(DY)?LD_LIBRARY_PATH|CUDA_(HOME|PATH|VISIBLE_DEVICES)",
    "SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|TEMP|TMP|USERPROFILE|(LOCAL)?APPDATA",
  ].join("|")})$`,
  "i",
);

export const FIXED_ENVIRONMENT = {
  PYTHONHASHSEED: "0",
  PYTHONUTF8: "1",
  // Threads would make sums depend on timing, and do not survive a fork.
  OPENBLAS_NUM_THREADS: "1",
  OMP_NUM_THREADS: "1",
  MKL_NUM_THREADS: "1",
  VECLIB_MAXIMUM_THREADS: "1",
  OBJC_DISABLE_INITIALIZE_FORK_SAFETY: "YES",
  // No window can be opened.
  MPLBACKEND: "Agg",
};

export function scrubbedEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  return { ...Object.fromEntries(kept), ...FIXED_ENVIRONMENT };
}

function isProgram(path: string): boolean {
  try {
    // The Microsoft Store's programs are links that can be run, but not followed.
    if (IS_WINDOWS) return !lstatSync(path).isDirectory();
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Windows writes "Path", and only its main thread reads variables in any case. */
export function pathFolders(environment = process.env): string[] {
  const name = Object.keys(environment).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
  return (environment.PATH ?? environment[name] ?? "")
    .split(delimiter)
    .filter((it) => /^[^.]/.test(it));
}

/** A bare name is looked for on the PATH, and never in the current folder. */
export function findProgram(name: string): string | undefined {
  const paths = /[\\/]/.test(name) ? [resolve(name)] : pathFolders().map((it) => join(it, name));
  return paths.flatMap((path) => (IS_WINDOWS ? [`${path}.exe`, path] : path)).find(isProgram);
}

/** The request's, else ETUDE_PYTHON's, else the system's. */
export function findInterpreter(wanted: string | undefined): string {
  const named = wanted || process.env.ETUDE_PYTHON;
  const names = named ? [named] : DEFAULT_NAMES;
  const found = names.map(findProgram).find(Boolean);
  if (found) return found;
  throw new EtudeError("NO_PYTHON", `Python was not found: there is no program "${names[0]}".`, {
    value: names[0],
    hint: CHOOSE_ANOTHER,
  });
}
