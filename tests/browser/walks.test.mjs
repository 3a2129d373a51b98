// Walking the path of a finding, and the page that has only findings.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { longPath } from './harness.mjs';
import { visit } from './visit.mjs';

const FLAGS = ['--select', 'command-injection'];
const OPEN = { flags: FLAGS, fragment: '#finding=1&view=findings' };

/** Whether the middle of an element is in the window, with nothing over it. */
const isSeen = (it, selector) =>
  it.page
    .locator(selector)
    .first()
    .evaluate((found) => {
      const { left, top, width, height } = found.getBoundingClientRect();
      return found.contains(document.elementFromPoint(left + width / 2, top + height / 2));
    });

for (const viewport of [
  { width: 1440, height: 900 },
  { width: 420, height: 800 },
]) {
  test(`Next stays under the pointer, and each step in sight, at a width of ${viewport.width}`, async (t) => {
    const it = await visit(t, longPath(12), { ...OPEN, viewport });
    const steps = await it.page.locator('.steps li').count();
    assert.ok(steps > 12);
    const next = it.page.getByRole('button', { name: 'Next' });
    await next.scrollIntoViewIfNeeded();
    const { x, y } = await next.boundingBox();
    for (let step = 2; step <= steps + 1; step++) {
      await it.page.mouse.click(x + 8, y + 8);
      assert.match(await it.fragment, new RegExp(`step=${Math.min(step, steps)}&`));
      for (const selector of ['#source .chosen', '.steps .current'])
        assert.ok(await isSeen(it, selector), `${selector} at step ${step}`);
    }
  });
}

test('a step brings the source back into a narrow window', async (t) => {
  const it = await visit(t, longPath(2), {
    flags: FLAGS,
    fragment: '#finding=1',
    viewport: { width: 420, height: 800 },
  });
  await it.page.evaluate(() => scrollTo(0, document.body.scrollHeight));
  await it.press(']');
  assert.ok(await isSeen(it, '#source .chosen'));
});

test('a walk stays open while values are looked at', async (t) => {
  const it = await visit(t, longPath(3), OPEN);
  await it.press(']');
  const step = await it.text('.steps .current');
  await it.page.click('.finding .head');
  await it.token(5, 'limit').click();
  await it.reload();
  assert.deepEqual([await it.fact('Constant'), await it.text('.steps .current')], ['42', step]);
  await it.press('Escape');
  assert.equal(await it.fragment, '#finding=1&step=2&view=findings');
  await it.token(5, 'limit').click();
  await it.page.getByRole('button', { name: 'Next' }).click();
  assert.match(await it.text('#walk'), /Step 3 of/);

  await it.page.click('#source .current .gutter');
  const line = await it.lines('.current');
  await it.page.click('#end-walk');
  assert.deepEqual([await it.page.locator('#walk').isVisible(), await it.lines('.current')], [false, line]);
});

test('what a message quotes is set as code', async (t) => {
  const rules = 'rule("r", "note", "About `f`").\nfinding("r", c, "`f(`a`)` and `g`, not ` alone") :- callee(c, _).\n';
  const it = await visit(t, { 'a.yak': 'f()\n', 'r.dl': rules }, { ...OPEN, flags: ['--rules', 'r.dl'] });
  const plain = 'f(`a`) and g, not ` alone';
  assert.deepEqual(await it.texts('.finding code'), ['f(`a`)', 'g', 'f']);
  assert.deepEqual(
    [await it.text('.message'), await it.fact('Message'), await it.page.getAttribute('.flag', 'title')],
    [plain, plain, plain],
  );
  await it.search('and g');
  assert.deepEqual(await it.texts('#results code'), [`r: ${plain}`]);
});

test('a page of findings walks each path, and says what it lacks', async (t) => {
  const it = await visit(t, longPath(3), { flags: [...FLAGS, '--findings'] });
  assert.match(await it.text('#left-out'), /Left out: 1 other file and any routes there, the SSA/);
  assert.deepEqual(await it.texts('#file option'), ['app.js', 'chain.js']);
  assert.deepEqual(await it.texts('nav button:visible'), ['Findings 1', 'Routes 1']);
  assert.equal(await it.page.locator('#listing').isVisible(), false);
  await it.page.click('.finding .head');
  assert.match(await it.text('#step'), /in GET \/ping$/);
  await it.token(5, 'limit').click();
  await it.press('1', '3', 'b', 'c', 'e', 'g', 's', 'l', 'j');
  assert.deepEqual(await it.lines('.current'), [6]);
  await it.press(...Array(20).fill(']'));
  assert.deepEqual([await it.text('#source .chosen'), await it.fact('In')], ['exec(command)', 'hop3']);
  await it.search('hop1');
  await it.press('Enter');
  assert.deepEqual(await it.lines('.current'), [5]);
  await it.press('5');
  await it.page.click('.route');
  assert.equal(await it.fact('Routes'), 'GET /ping');
});

test('a page of findings steps past two routes on one line, and its help has only its own keys', async (t) => {
  const routes = "app.get('/a', (req) => eval(req.query.a)); app.get('/b', () => 1);\napp.get('/c', () => 2);\n";
  const it = await visit(t, { 'app.js': `const app = require('express')();\n${routes}` }, { flags: ['--findings'] });
  await it.press('5');
  await it.page.click('.route');
  await it.press('ArrowDown');
  assert.deepEqual(await it.texts('.route.current code'), ['/c']);
  assert.doesNotMatch(await it.text('#keys'), /Zoom|dominators|forward slice/);
});

test('a line is flagged with its gravest finding', async (t) => {
  const rule = (id, severity, name) =>
    `rule("${id}", "${severity}", "d"). finding("${id}", c, "m") :- call_to(c, "${name}").\n`;
  const files = { 'a.js': 'f(); g();\n', 'own.dl': rule('first', 'note', 'f') + rule('second', 'warning', 'g') };
  const it = await visit(t, files, { flags: ['--rules', 'own.dl'] });
  assert.equal(await it.page.locator('#source .flag.warning').count(), 1);
});

test('a page of no findings says so', async (t) => {
  const it = await visit(t, { 'a.js': 'f();\n' }, { flags: [...FLAGS, '--findings'] });
  await it.press('n', 'j', 'l', '/', 'a', 'Enter');
  assert.match(await it.text('#findings'), /found nothing/);
  assert.match(await it.text('#left-out'), /1 other file/);
});
