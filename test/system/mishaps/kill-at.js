// Preloaded into a command and its threads. It counts their writes to a project in a file, and at
// the chosen one ends the process with SIGKILL, after half of the data if there is any.
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const { counter, at, under } = JSON.parse(process.env.KILL_PLAN);
const { fstatSync, openSync, writeSync } = fs;
const tally = openSync(counter, "a");
const watched = new Set();
const isWatched = (file) =>
  typeof file === "number" ? watched.has(file) : String(file).startsWith(under);

function isDue() {
  writeSync(tally, ".");
  return fstatSync(tally).size >= at;
}

fs.openSync = (path, ...rest) => {
  const descriptor = openSync(path, ...rest);
  watched[isWatched(path) ? "add" : "delete"](descriptor);
  return descriptor;
};

const WRITERS = ["writeSync", "writeFileSync", "appendFileSync"];
let isInside = false;
for (const name of [...WRITERS, "mkdirSync", "renameSync", "linkSync", "rmSync", "rmdirSync"]) {
  const real = fs[name];
  fs[name] = (file, ...rest) => {
    if (isInside || !isWatched(file)) return real(file, ...rest);
    isInside = true;
    try {
      if (!isDue()) return real(file, ...rest);
      const half = WRITERS.includes(name) && Buffer.from(rest[0]);
      if (half) real(file, half.subarray(0, half.length >> 1));
      return process.kill(process.pid, "SIGKILL");
    } finally {
      isInside = false;
    }
  };
}
syncBuiltinESMExports();
