// npm runs this before it packs, after `npm install`, and twice in its clone of a Git URL.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { basename, join } from "node:path";

const root = realpathSync(join(import.meta.dirname, ".."));
const { env, platform } = process;

/**
 * For `npm install --global` of a Git URL, npm links its temporary clone where the package
 * belongs, unpacks through that link, and then deletes the clone. A real folder keeps the files.
 */
function undoLinkToClone() {
  if (env.npm_config_global !== "true" || !basename(root).startsWith("git-clone")) return;
  // The first run is inside the install that makes the link, and still needs it.
  if (env._PACOTE_NO_PREPARE_) return;
  const lib = platform === "win32" ? "" : "lib";
  const link = join(env.npm_config_global_prefix, lib, "node_modules", env.npm_package_name);
  if (!existsSync(link) || realpathSync(link) !== root) return;
  unlinkSync(link);
  mkdirSync(link);
}

undoLinkToClone();
// `npm ci` only sets up a checkout, whose own scripts build when they need to.
if (env.npm_command !== "ci") {
  await import("./install.js");
  await import("./build.js");
}
