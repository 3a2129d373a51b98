#!/usr/bin/env node
// Runs the binary of this platform's package, which npm has installed as an optional dependency.
"use strict";

const { spawn } = require("node:child_process");

const platform = `${process.platform}-${process.arch}`;

/** @returns {string} */
function binary() {
  try {
    return require.resolve(`ssalog-${platform}/ssalog${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(`error: the package ssalog-${platform} is not installed; install ssalog without --omit=optional, or build it with cargo`);
    process.exit(2);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// `lsp` and `--watch` run until they are stopped, and must not outlive this process.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("error", (error) => {
  console.error(`error: cannot run ssalog: ${error.message}`);
  process.exit(2);
});
child.on("exit", (code) => process.exit(code ?? 2));
