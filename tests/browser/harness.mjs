// Writes pages with the ssalog binary, and opens them from a file in headless Chromium.
//
// SSALOG names the binary (by default the debug build), and SSALOG_CHROMIUM the browser (by default it is on the PATH).

import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { inflate, unpack } from '../../web/script/unpack.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const BINARY = path.resolve(process.env.SSALOG ?? path.join(ROOT, 'target/debug/ssalog'));

/** The path of a browser: that in the environment variable, or else the first of the names on the PATH. */
export function findBrowser(variable, names) {
  const onPath = (process.env.PATH ?? '')
    .split(path.delimiter)
    .flatMap((folder) => names.map((name) => path.join(folder, name)));
  const found = process.env[variable] ?? onPath.find((file) => fs.existsSync(file));
  if (!found) throw new Error(`${names[0]} is not on the PATH; install it, or set ${variable}`);
  return found;
}

/** What the body matches once the page has unpacked its data and drawn itself. */
export const READY = 'body:not([aria-busy])';

export function launch() {
  const executablePath = findBrowser('SSALOG_CHROMIUM', ['chromium', 'chromium-browser', 'google-chrome']);
  const args = [
    '--disable-gpu',
    '--disable-quic',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
  ];
  return chromium.launch({ executablePath, args });
}

/** A file of this repository. */
export const sample = (name) => fs.readFileSync(path.join(ROOT, name), 'utf8');

/** A scratch folder with some sources, and their page. */
export class Project {
  constructor(files, ...flags) {
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), 'ssalog-page-'));
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(this.folder, name)), { recursive: true });
      fs.writeFileSync(path.join(this.folder, name), text);
    }
    this.page = path.join(this.folder, 'page.html');
    this.url = pathToFileURL(this.page).href;
    this.output('explore', '.', '-o', 'page.html', ...flags);
  }

  /** The data in an element of the page. */
  async data(id) {
    this.html ??= fs.readFileSync(this.page, 'utf8');
    return unpack(await inflate(this.html.match(new RegExp(`id="${id}">([^<]*)<`))[1]));
  }

  run(...words) {
    const run = spawnSync(BINARY, words, { cwd: this.folder, encoding: 'utf8', maxBuffer: 1 << 28 });
    if (run.error) throw new Error(`cannot run ${BINARY}; build it, or set SSALOG`, { cause: run.error });
    return run;
  }

  /** What a command prints, which must have done its job. */
  output(...words) {
    const { status, stdout, stderr } = this.run(...words);
    if (status !== 0 && status !== 1) throw new Error(`ssalog ${words.join(' ')} failed:\n${stderr}`);
    return stdout;
  }

  /** The answers to a query, as arrays of texts. */
  query(goal, file) {
    return this.output('query', '--format', 'tsv', goal, file)
      .split('\n')
      .slice(1, -1)
      .map((row) => row.split('\t'));
  }

  remove() {
    fs.rmSync(this.folder, { recursive: true });
  }
}

/** A program of about so many lines: as many small functions, or as one piece of top-level code. */
export function longProgram(language, shape, lines) {
  const declare = language === 'js' ? 'let ' : '';
  const [input, print] = language === 'js' ? ['process.argv.length', 'console.log'] : ['cli.Int("n")', 'println'];
  const body = (n) =>
    [
      `  ${declare}sum${n} = seed + ${n}`,
      `  for (${declare}i = 0; i < ${(n % 7) + 2}; i++) {`,
      `    if (sum${n} % 2 == 0) {`,
      `      sum${n} = sum${n} + i * 3`,
      '    } else {',
      '      total = total + 1',
      '    }',
      '  }',
    ].map((line) => (language === 'js' ? line : line.replace(/for \((.*)\) \{/, 'for $1 {')));
  const text = [`${declare}total = 0`, `${declare}seed = ${input}`];
  for (let n = 0; text.length < lines - 1; n++) {
    const result = `  return ${n % 20 > 0 ? `step${n - 1}(sum${n})` : `sum${n}`}`;
    if (shape === 'flat') text.push(...body(n), `  seed = sum${n}`);
    else text.push(`${declare}step${n} = (seed) => {`, ...body(n), result, '}', `seed = step${n}(seed)`);
  }
  return [...text, `${print}(seed, total)`, ''].join('\n');
}

/** A server whose one finding has a path of more than `hops` steps. `unused.js` is on no path. */
export function longPath(hops) {
  const hop = (n) => `function hop${n}(text) {\n  return hop${n + 1}(text + '${n}');\n}\n`;
  const chain = Array.from({ length: hops }, (_, n) => hop(n)).join('');
  return {
    'app.js': `const app = require('express')();
const { hop0 } = require('./lib/chain');
require('./unused');
app.get('/ping', (req, res) => {
  const limit = 40 + 2;
  res.send(hop0(req.query.host), limit);
});
`,
    'lib/chain.js': `const { exec } = require('child_process');
${chain}function hop${hops}(command) {
  exec(command);
}
exports.hop0 = hop0;
`,
    'unused.js': 'exports.secret = () => "not for the reviewer";\n',
  };
}
