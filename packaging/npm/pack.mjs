// Writes the npm packages: one with the command, and one for each binary that is named.
// Usage: node packaging/npm/pack.mjs FOLDER linux-x64=target/dist/ssalog ...
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const [destination, ...pairs] = process.argv.slice(2);
const binaries = pairs.map((pair) => /^(\w+)-(\w+)=(.+)$/.exec(pair)?.slice(1) ?? []);
if (!destination || binaries.length === 0 || binaries.some((parts) => parts.length === 0)) {
  console.error("usage: node pack.mjs FOLDER OS-CPU=BINARY...");
  process.exit(2);
}

const cargo = readFileSync(join(root, "Cargo.toml"), "utf8");
const [version, description, license] = ["version", "description", "license"].map(
  (key) => new RegExp(`^${key} = "(.*)"`, "m").exec(cargo)?.[1],
);

/**
 * @param {object} manifest
 * @param {string} name What the one program is called in the package.
 * @param {string} program
 */
function pack(manifest, name, program) {
  const folder = mkdtempSync(join(tmpdir(), "ssalog-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, version, description, license }, null, 2));
  copyFileSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  copyFileSync(program, join(folder, name));
  chmodSync(join(folder, name), 0o755);
  execFileSync("npm", ["pack", "--silent", "--pack-destination", resolve(destination)], { cwd: folder, stdio: "inherit" });
  rmSync(folder, { recursive: true });
}

mkdirSync(destination, { recursive: true });
for (const [os, cpu, binary] of binaries) {
  const manifest = { name: `ssalog-${os}-${cpu}`, os: [os], cpu: [cpu], preferUnplugged: true };
  pack(manifest, os === "win32" ? "ssalog.exe" : "ssalog", binary);
}
const optionalDependencies = Object.fromEntries(binaries.map(([os, cpu]) => [`ssalog-${os}-${cpu}`, version]));
const manifest = { name: "ssalog", bin: { ssalog: "ssalog.js" }, engines: { node: ">=18" }, optionalDependencies };
pack(manifest, "ssalog.js", join(root, "packaging/npm/ssalog.js"));
