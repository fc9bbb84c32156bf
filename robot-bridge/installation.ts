import { join } from "node:path";
import manifest from "../package.json" with { type: "json" };

export const ETUDE_VERSION: string = manifest.version;

/** What an episode's result depends on, besides its policy, task and seed. */
export const ENGINES = { etude: ETUDE_VERSION, mujoco: manifest.devDependencies["@mujoco/mujoco"] };

/** A file shipped with Etude. This module sits one folder deep both as source and in dist/. */
export function installedPath(...parts: string[]): string {
  return join(import.meta.dirname, "..", ...parts);
}
