// Measures the page of `ssalog explore` on long files: `SSALOG=target/release/ssalog node benches/explore.mjs [FILE...]`.
//
// It needs `npm ci` in tests/browser. Each file that is named is measured alone, without what it imports.
// An action lasts until the next frame. Its cost is the CPU time of the page's main thread, then the wall-clock time.

import fs from 'node:fs';
import path from 'node:path';
import { Project, READY, launch, longProgram } from '../tests/browser/harness.mjs';

const LINES = 5000;
const LOADS = 5;
const ROUNDS = 11;

const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);

/** These run in the page. Each round scrolls far, clicks a name there, and searches for it. */
const ACTIONS = {
  scroll(share) {
    document.getElementById('search').close();
    const source = document.getElementById('source');
    source.scrollTo(0, source.scrollHeight * share);
  },
  click() {
    const source = document.getElementById('source');
    const { top } = source.getBoundingClientRect();
    const isName = (it) => it.className === '' && /^\w/.test(it.textContent) && it.getBoundingClientRect().top > top;
    [...source.querySelectorAll('[data-offset]')].find(isName).click();
  },
  search() {
    document.getElementById('query').value = document.querySelector('#source .chosen')?.textContent ?? 'a';
    document.getElementById('open-search').click();
  },
};

async function measure(page, url) {
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  };
  const costs = {};
  const time = async (kind, action) => {
    // Chromium counts from 0 again for each document.
    const [cpu, wall] = [kind === 'open' ? 0 : await busy(), performance.now()];
    await action();
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
    const elapsed = performance.now() - wall;
    (costs[kind] ??= []).push([(await busy()) - cpu, elapsed]);
  };
  await page.goto(url);
  for (let load = 0; load < LOADS; load++)
    await time('open', () => page.reload().then(() => page.waitForSelector(READY)));
  for (let round = 0; round < ROUNDS; round++) {
    const share = (((round * 4) % ROUNDS) + 0.5) / ROUNDS;
    for (const [kind, action] of Object.entries(ACTIONS)) await time(kind, () => page.evaluate(action, share));
  }
  const summary = (pairs) => [0, 1].map((at) => median(pairs.map((pair) => pair[at]))).join(' / ');
  return Object.fromEntries(Object.entries(costs).map(([kind, pairs]) => [`${kind}, ms`, summary(pairs)]));
}

const inputs = [
  ['functions.yak', longProgram('yak', 'functions', LINES)],
  ['flat.yak', longProgram('yak', 'flat', LINES)],
  ...process.argv.slice(2).map((file) => [path.basename(file), fs.readFileSync(file, 'utf8')]),
];
const browser = await launch();
const rows = {};
for (const [name, text] of inputs) {
  const started = performance.now();
  const project = new Project({ [name]: text });
  const written = Math.round(performance.now() - started);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const kB = Math.round(fs.statSync(project.page).size / 1000);
  rows[name] = { kB, 'write, ms': written, ...(await measure(page, project.url)) };
  await page.close();
  project.remove();
}
console.log(`Chromium ${browser.version()}`);
console.table(rows);
await browser.close();
