// The dominator tree, the call graph and the findings.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sample } from './harness.mjs';
import { visit } from './visit.mjs';

const TOOLS = { 'tools.yak': sample('corpus/samples/host_tools.yak') };

test('a box shows whole assignments and patterns', async (t) => {
  const text = 'function f(o) {\n  const { a } = o;\n  for (let i = 0; i < a; i++) g(i);\n}\n';
  const it = await visit(t, { 'a.js': text }, { fragment: '#at=2' });
  const lines = (title) => it.page.locator('#graph .box', { hasText: title }).locator('text:not(.title)');
  assert.deepEqual(await lines('entry').allTextContents(), ['const { a } = o', 'let i = 0']);
  assert.deepEqual(await lines('loop.done').allTextContents(), []);
});

test('the dominator tree marks what dominates a block, and what it dominates', async (t) => {
  const it = await visit(t, { 'a.yak': 'if f() {\n  g(1)\n} else {\n  g(2)\n}\nif f() {\n  g(3)\n}\n' });
  await it.page.click('#view-dominators');
  assert.equal(await it.page.locator('#graph .edge').count(), it.project.query('idom(b, parent)', 'a.yak').length);
  await it.token(6, '(').click();
  assert.deepEqual(await it.texts('#graph :is(.dominating, .current) .title'), ['b0 entry', 'b3 if.done']);
  assert.deepEqual(await it.texts('#graph .dominated .title'), ['b4 if.then', 'b5 if.done', 'b6 exit']);
  await it.page.locator('#graph .box', { hasText: 'g(2)' }).click();
  assert.deepEqual([await it.fact('Dominated by'), await it.fact('Dominates')], ['b0 entry', 'no other block']);
});

test('the call graph shows free values and side effects, through calls too', async (t) => {
  const text =
    'let n = 0, step = Number(process.argv[2]);\nfunction bump() { n += step; }\nfunction run() { [1].forEach(bump); }\nconst idle = (x) => 1;\nrun();\n';
  const it = await visit(t, { 'a.js': text }, { fragment: '#view=calls' });
  const box = (name) => it.page.locator('#graph .box', { has: it.page.getByText(name, { exact: true }) });
  assert.deepEqual((await box('run').locator('text').allTextContents()).slice(0, 3), [
    'run',
    'reads n, step, bump',
    'writes n',
  ]);
  assert.deepEqual(await box('idle').locator('text').allTextContents(), ['idle', 'pure']);
  assert.equal(await it.page.locator('#graph .edge.callback').count(), 1);

  await box('idle').click();
  assert.equal(await it.fact('Side effects'), 'none on outer variables');
  await box('bump').click();
  assert.deepEqual(
    [await it.fact('Free values'), await it.fact('Side effects'), await it.lines('.current')],
    ['n, step', 'n', [2]],
  );
  assert.match(await it.text('#callees'), /no known call/);
  assert.equal(await it.text('#callers .entry'), '3runas a callback, proved');
  await it.page.uncheck('#whole');
  assert.deepEqual(await it.texts('#graph .title'), ['bump', 'run']);
});

test('a taint path is walked step by step, across files', async (t) => {
  const files = {
    'app.js':
      "const shell = require('./shell');\nconst app = require('express')();\napp.get('/', (req, res) => {\n  const host = req.query.host;\n  shell.run('ping ' + host);\n});\n",
    'shell.js': "const { exec } = require('child_process');\nexports.run = (command) => {\n  exec(command);\n};\n",
  };
  const flags = ['--select', 'command-injection'];
  const it = await visit(t, files, { flags });
  const [result] = JSON.parse(it.project.output('check', '.', '--format', 'sarif', ...flags)).runs[0].results;
  const steps = result.codeFlows[0].threadFlows[0].locations.map(({ location }) => location);
  assert.ok(steps.length >= 3);

  await it.page.click('#view-findings');
  await it.page.click('.finding .head');
  for (const [at, { physicalLocation, message }] of steps.entries()) {
    if (at > 0) await it.page.getByRole('button', { name: 'Next' }).click();
    assert.equal(await it.page.locator('#file').inputValue(), physicalLocation.artifactLocation.uri);
    assert.deepEqual(await it.lines('.current'), [physicalLocation.region.startLine]);
    assert.ok((await it.text('.steps .current')).startsWith(message.text.replaceAll('`', '')));
    assert.equal(await it.page.locator('#listing .current .gutter').getAttribute('data-step'), String(at + 1));
  }
  assert.equal(await it.text('#source .chosen'), 'exec(command)');
  assert.ok(await it.page.getByRole('button', { name: 'Next' }).isDisabled());
  await it.press('[');
  assert.match(await it.text('#walk'), new RegExp(`Step ${steps.length - 1} of ${steps.length}`));
});

test('a mark in the margin opens its finding', async (t) => {
  const it = await visit(t, TOOLS, { flags: ['--select', 'command-injection'] });
  assert.deepEqual(await it.lines(':has(.flag)'), [21]);
  await it.page.click('.flag');
  assert.deepEqual([await it.lines('.current'), await it.text('.finding.open b')], [[21], 'command-injection']);
});

test('a long list of findings is turned in pages', async (t) => {
  const rules = 'rule("call", "note", "A call").\nfinding("call", c, "a call") :- callee(c, _).\n';
  const it = await visit(
    t,
    { 'a.yak': 'f()\n'.repeat(230), 'rules.dl': rules },
    { flags: ['--rules', 'rules.dl'], fragment: '#view=findings' },
  );
  await it.page.getByRole('button', { name: '30 more findings' }).click();
  assert.deepEqual([await it.lines('.current'), await it.page.locator('.finding').count()], [[201], 30]);
});

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 12\n`;

test('a file that cannot be analysed shows its text and why', async (t) => {
  const it = await visit(
    t,
    { 'bad.yak': 'x = 1\ny = )\n', 'large.yak': POINTER, 'empty.js': '', ...TOOLS },
    { flags: ['--select', 'command-injection'] },
  );
  for (const file of ['large.yak', 'empty.js', 'bad.yak']) {
    await it.page.selectOption('#file', file);
    await it.page.focus('#listing');
    await it.press('ArrowDown', 'ArrowRight', '2', '3', 'e', 's', '0', '1');
  }
  assert.match(await it.text('#listing'), /was not analysed/);
  await it.token(1, 'x').click();
  await it.press('n');
  assert.deepEqual([await it.text('.finding.open b'), await it.lines('.current')], ['syntax-error', [2]]);
  await it.press('n');
  assert.match(await it.text('.finding.open'), /unreadable.*Git LFS/);
});
