// npm runs this before it packs, after `npm install`, and in its clone of a Git URL.
// `npm ci` only sets up a checkout, whose own scripts build when they need to.
if (process.env.npm_command !== "ci") {
  await import("./install.js");
  await import("./build.js");
}
