// Measures the page of `ssalog explore` on long files: `SSALOG=target/release/ssalog node benches/explore.mjs [FILE...]`.
//
// It needs `npm ci` in tests/browser. Each file that is named is measured alone, without what it imports.
// A time in the browser lasts until the frame after the action has been drawn.

import fs from 'node:fs';
import path from 'node:path';
import { Project, launch, longProgram } from '../tests/browser/harness.mjs';

const LINES = 5000;
const LOADS = 5;
const ACTIONS = 21;

const median = (times) => Math.round(times.toSorted((a, b) => a - b)[times.length >> 1]);

/** Runs in the page. Each round scrolls far, clicks a name there, and searches for it. */
async function act(rounds) {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const times = { scroll: [], click: [], search: [] };
  const time = async (kind, action) => {
    await drawn();
    const start = performance.now();
    action();
    await drawn();
    times[kind].push(performance.now() - start);
  };
  const [source, query] = ['source', 'query'].map((id) => document.getElementById(id));
  for (let round = 0; round < rounds; round++) {
    await time('scroll', () => source.scrollTo(0, (source.scrollHeight * (((round * 8) % rounds) + 0.5)) / rounds));
    const { top } = source.getBoundingClientRect();
    const isName = (token) =>
      token.className === '' && /^\w/.test(token.textContent) && token.getBoundingClientRect().top > top;
    const name = [...source.querySelectorAll('[data-offset]')].find(isName);
    if (!name) continue;
    await time('click', () => name.click());
    document.getElementById('open-search').click();
    query.value = name.textContent;
    await time('search', () => query.dispatchEvent(new Event('input')));
    document.getElementById('search').close();
  }
  return times;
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
  const write = Math.round(performance.now() - started);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const loads = [];
  for (let load = 0; load < LOADS; load++) {
    await page.goto('about:blank');
    await page.goto(project.url);
    loads.push(
      await page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
      ),
    );
  }
  const { scroll, click, search } = await page.evaluate(act, ACTIONS);
  rows[name] = {
    lines: text.split('\n').length - 1,
    kB: Math.round(fs.statSync(project.page).size / 1000),
    'write ms': write,
    'open ms': median(loads),
    'click ms': median(click),
    'slowest click ms': Math.round(Math.max(...click)),
    'scroll ms': median(scroll),
    'search ms': median(search),
  };
  await page.close();
  project.remove();
}
console.log(`Chromium ${browser.version()}`);
console.table(rows);
await browser.close();
