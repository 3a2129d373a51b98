// Asks ssalog for the facts about a batch of programs, in one query.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { isScript } from "./execute.mjs";

/** A row of `claim` in facts.dl. @typedef {{ kind: string, line: number, other: number, text: string }} Claim */

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

/**
 * The claims about each program, by language. Throws if ssalog fails.
 * @param {string} binary
 * @param {import("./judge.mjs").Sources[]} programs
 * @returns {Record<string, Claim[]>[]}
 */
export function analyse(binary, programs) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "ssalog-oracle-"));
  try {
    /** @type {Record<string, Claim[]>[]} */
    const claims = programs.map((sources, index) => {
      for (const [language, lines] of Object.entries(sources)) {
        const extension = language === "js" && !isScript(lines) ? ".cjs" : "";
        fs.writeFileSync(path.join(folder, `${index}.${language}${extension}`), `${lines.join("\n")}\n`);
      }
      return Object.fromEntries(Object.keys(sources).map((language) => [language, []]));
    });
    const models = ["javascript.toml", "yak.toml"].flatMap((name) => ["--models", beside(name)]);
    const flags = ["--rules", beside("facts.dl"), ...models, "--format", "json", "--max-seconds", "0"];
    const goal = "claim(path, kind, line, other, text)";
    const run = spawnSync(binary, ["query", ...flags, goal, folder], { encoding: "utf8", maxBuffer: 2 ** 30 });
    if (run.status !== 0) throw new Error(`${binary} failed: ${run.error?.message ?? (run.stderr || run.signal)}`);
    for (const { path: file, ...claim } of JSON.parse(run.stdout)) {
      const [index, language] = path.basename(file).split(".");
      claims[Number(index)][language].push(claim);
    }
    return claims;
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
