// The data that the page holds, as its script unpacks it.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { Project, longProgram } from './harness.mjs';

function project(t, files, ...flags) {
  const made = new Project(files, ...flags);
  t.after(() => made.remove());
  return made;
}

test('a text comes back as it was, whatever in it looks like an id', async (t) => {
  const words = 'v0 v00 v01 b7 f12f3 vv1 v999999999 v12345678901234567890 v5 b b0b 0 中v1😀f2 "\\ \0 \ufeff';
  const files = { 'b10/v2.yak': `// ${words}\r\nx = 1\n`, 'f0.yak': `// ${words}` };
  const index = await project(t, files).data('index');
  assert.deepEqual(Object.fromEntries(index.files.map(({ path, text }) => [path, text])), files);
});

test('every instruction has the text that `ssalog ir` lists, and its value number', async (t) => {
  const it = project(t, { 'a.js': longProgram('js', 'functions', 400) });
  const { values } = await it.data('program-0');
  const listed = [...it.output('ir', 'a.js').matchAll(/^ +v(\d+) = (.*?)(?: +;.*)?$/gm)];
  assert.ok(listed.length > 400);
  for (const [, id, operation] of listed) assert.equal(values.operation[id], operation);
  // A query numbers the instructions from where the nodes before them end.
  const first = Math.min(...it.query('instruction(v, _, _, _)', 'a.js').map(([v]) => Number(v)));
  const leaders = new Map();
  for (const [value, number] of it.query('value_number(v, n)', 'a.js').sort(([a], [b]) => a - b)) {
    if (!leaders.has(number)) leaders.set(number, Number(value));
    assert.equal(value - values.leader[value - first], leaders.get(number));
  }
});

test('the data is under a fifth of its size as JSON', async (t) => {
  const it = project(t, { 'a.js': longProgram('js', 'functions', 2000) }, '--select', 'command-injection');
  const asJson = JSON.stringify([await it.data('index'), await it.data('program-0')]).length;
  const size = ({ page }) => fs.statSync(page).size;
  assert.ok(5 * (size(it) - size(project(t, { 'a.js': '' }))) < asJson);
});

test('a name stands for the value that it holds there', async (t) => {
  const mentions = async (path, text) => {
    const { mentions, values } = await project(t, { [path]: text }).data('program-0');
    const describe = ([, start, length, value]) =>
      `${text.slice(start, start + length)}: ${values.operation[value].split(' ')[0]}`;
    return mentions.map(describe);
  };
  const expected = ['s: "中😀"', 'x: 1', 's: "中😀"', 'x: 2', 'x: 2', 'x: phi'];
  assert.deepEqual(await mentions('a.yak', 's = "中😀"; x = 1\nif f(s) { x = 2; g(x) }\ng(x)\n'), expected);
  assert.deepEqual(await mentions('a.js', 'const s = "中😀"; let x = 1\nif (f(s)) { x = 2; g(x) }\ng(x)\n'), expected);
  assert.deepEqual(await mentions('a.yak', 'n = 0\nf = (p) => { n = p }\nf(g())\ng(n)\n'), [
    'n: 0',
    'f: closure',
    'p: parameter',
    'n: copy',
    'p: parameter',
    'f: closure',
    'n: side-effect',
  ]);
});

test('the findings are those of `check`', async (t) => {
  const files = {
    'a.yak': 'exec.System(a)\nexec.System(b) // ssalog-ignore: shell\nprintln(1)\n',
    'bad.yak': '(',
    'rules.dl': `rule("shell", "error", "A shell"). rule("print", "note", "A print").
finding("shell", c, "a shell") :- call_to(c, "exec.System").
finding("print", c, "a print") :- call_to(c, "println").
`,
  };
  const rules = async (...flags) => {
    const { findings } = await project(t, files, '--rules', 'rules.dl', ...flags).data('index');
    return findings.map(({ rule }) => rule);
  };
  assert.deepEqual(await rules(), ['shell', 'print', 'syntax-error']);
  assert.deepEqual(await rules('--findings'), ['shell', 'print', 'syntax-error']);
  assert.deepEqual(await rules('--ignore', 'print'), ['shell', 'syntax-error']);
});
