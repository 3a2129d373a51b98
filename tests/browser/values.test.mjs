// The three panes, and what a click on a value shows.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { visit } from './visit.mjs';

const YAK = `a = cli.Int("a")
b = cli.Int("b")
word = "中😀" + "x"; size = 6 * 7
first = a + b
if a > 3 && a < 10 {
    second = b + a
    println(second, a)
}
if a == b {
    println(a * 5, b)
} else {
    println(a * 5)
}
for i = 0; i < 8; i++ { println(i) }
`;

test('source, SSA and graph stand side by side from the start', async (t) => {
  const it = await visit(t, { 'a.yak': YAK });
  const [source, listing, graph] = await Promise.all(
    ['#source', '#listing', '#graph'].map((id) => it.page.locator(id).boundingBox()),
  );
  assert.ok(source.x + source.width <= listing.x && listing.x + listing.width <= graph.x && graph.width > 300);
  assert.deepEqual(await it.texts('#source .code'), YAK.trimEnd().split('\n'));

  const printed = it.project
    .output('ir', 'a.yak')
    .split('\n')
    .filter((line) => line.startsWith('    '));
  assert.deepEqual(
    await it.texts('#listing .of-value .code'),
    printed.map((line) => line.split(' ; ')[0].trim()),
  );
  assert.equal(await it.page.locator('#graph svg .box').count(), it.project.query('block(b, _)', 'a.yak').length);
  assert.equal(await it.page.locator('#graph svg .edge').count(), it.project.query('edge(a, b)', 'a.yak').length);
});

test('a value shows its type, and its constant or range', async (t) => {
  const it = await visit(t, { 'a.yak': YAK });
  await it.token(3, 'word').click();
  assert.deepEqual([await it.fact('Type'), await it.fact('Constant')], ['string', '"中😀x"']);
  await it.token(3, '*').click();
  assert.deepEqual([await it.fact('Variable'), await it.fact('Constant')], ['size', '42']);
  assert.equal(await it.text('#source .chosen'), '6 * 7');
  assert.equal(await it.fragment, '#file=a.yak&at=3:29');

  await it.token(14, 'i', 3).click();
  assert.deepEqual([await it.fact('Range'), await it.fact('Range here')], ['from 0 to 8', 'from 0 to 7']);
  await it.token(7, 'a').click();
  assert.deepEqual(
    [await it.fact('Type'), await it.fact('Range'), await it.fact('Range here')],
    ['int', undefined, 'from 4 to 9'],
  );
  await it.token(4, 'a').click();
  assert.deepEqual([await it.fact('Constant'), await it.fact('Range here')], [undefined, undefined]);
});

const BORROWED = `let i = 3, none = null;
const old = i++, picked = none ?? 5, sized = [1].length > i ? 10 : 10;
switch (i) { case 4: log(old, picked, sized, true) }
for (const item of [1, 2]) log(item, \`\${i * 2}\`, none?.size);
log(function () { return this; }, class { m() {} });
for (let n = 0; n < 2; n++) log(n);
export {};
`;

test('an expression has its own value, and not that of a step which shares its text', async (t) => {
  const it = await visit(t, { 'a.js': BORROWED });
  const shown = async (line, token, name) => {
    await it.token(line, token).click();
    return [await it.text('#source .chosen'), await it.fact(name), await it.fact('Source')];
  };
  for (const [line, token, text, name, expected] of [
    [2, '+', 'i++', 'Constant', '3'],
    [2, '?', 'none ?? 5', 'Constant', '5'],
    [2, ':', '[1].length > i ? 10 : 10', 'Constant', '10'],
    [3, '4', '4', 'Constant', '4'],
    [4, '[', '[1, 2]', 'Type', '[]number'],
    [4, '*', 'i * 2', 'Constant', '8'],
    [4, 'size', 'none?.size', 'Constant', 'undefined'],
    [5, 'function', 'function () { return this; }', 'Type', '() -> any'],
    [5, 'class', 'class { m() {} }', 'Type', '() -> undefined'],
  ]) {
    assert.deepEqual(await shown(line, token, name), [text, expected, undefined]);
  }
  assert.match((await shown(6, '+', 'Type'))[2], /one step/);

  // The test of the case is true too, but its text is not.
  await it.token(3, 'true').click();
  assert.match(await it.text('#equals'), /=== 4/);
  assert.deepEqual(await it.lines(':has(.equal)'), []);
});

test('each target of an assignment has the value that it is given', async (t) => {
  const it = await visit(t, { 'a.yak': 'a, b = 1, 2\na, b = b, a\nprintln(a, b)\n' });
  const constants = [];
  for (const [line, name, nth] of [
    [1, 'b', 0],
    [2, 'a', 0],
    [2, 'b', 0],
    [2, 'b', 1],
  ]) {
    await it.token(line, name, nth).click();
    constants.push(`${await it.text('#source .chosen')} ${await it.fact('Constant')}`);
  }
  assert.deepEqual(constants, ['b 2', 'a 2', 'b 1', 'b 2']);
});

test('what a click shows is in sight in a narrow window', async (t) => {
  const it = await visit(t, { 'a.yak': YAK }, { viewport: { width: 500, height: 800 } });
  await it.token(3, 'word').click();
  const { y, height } = await it.page.locator('#inspector dt', { hasText: 'Constant' }).boundingBox();
  assert.ok(y > 0 && y + height < 800, String(y));
});

test('equal values light up, and only those', async (t) => {
  const it = await visit(t, { 'a.yak': YAK });
  await it.token(4, 'first').click();
  assert.deepEqual(await it.lines(':has(.equal)'), [6, 7]);
  assert.match(await it.text('#listing .row:has(.equal) .remark'), /second/);
  assert.deepEqual(await it.texts('#equals .remark'), ['second']);

  await it.token(10, 'b').click();
  assert.deepEqual(await it.texts('#equals .remark'), ['here, by a condition']);
  await it.token(6, 'b').click();
  assert.deepEqual(await it.lines(':has(.equal)'), []);

  await it.token(10, '*').click();
  assert.deepEqual([await it.lines(':has(.equal)'), await it.lines(':has(.alike)')], [[], [12]]);
});

test('the panes follow a selection in any of them', async (t) => {
  const it = await visit(t, { 'a.yak': YAK });
  await it.token(6, '+').click();
  assert.match(await it.text('#listing .current'), /second: int/);
  assert.match(await it.text('#graph .current'), /if\.then.*b \+ a/);

  await it.instruction('= 6 * 7').getByText('7', { exact: true }).click();
  assert.deepEqual([await it.lines('.current'), await it.text('#source .chosen')], [[3], '7']);
  assert.match(await it.text('#graph .current'), /^b0 entry/);

  await it.page.locator('#graph .box', { hasText: 'if.else' }).click();
  assert.deepEqual(await it.lines('.current'), [12]);
  assert.match(await it.text('#listing .current'), /if\.else/);

  await it.token(2, 'b').hover();
  assert.match(await it.text('#listing .row:has(.hovered) >> nth=0'), /cli\.Int\("b"\)/);
});

test('a JavaScript value leads to the file and function that it is in', async (t) => {
  const it = await visit(t, {
    'app.mjs': "import { twice } from './lib.mjs';\nconst n = twice(21);\nconsole.log(n);\n",
    'lib.mjs': 'export function twice(x) {\n  const label = `a` + 1;\n  return x * 2;\n}\n',
  });
  await it.token(3, 'n').click();
  await it.page.locator('#slice .entry', { hasText: 'return x * 2' }).click();
  assert.equal(await it.page.locator('#file').inputValue(), 'lib.mjs');
  assert.ok((await it.lines('.sliced')).includes(3) && !(await it.lines('.sliced')).includes(2));
  await it.token(2, 'label').click();
  assert.equal(await it.fact('Constant'), '"a1"');
  assert.equal(await it.text('#function option:checked'), 'twice');
});

test('an included file is seen as part of the program that includes it', async (t) => {
  const it = await visit(t, { 'a.yak': 'base = 20\ninclude "b.yak"\nprintln(sum)\n', 'b.yak': 'sum = base + 1\n' });
  await it.instruction('= 20 + 1').locator('.value-name').click();
  assert.match(await it.fragment, /^#file=a\.yak&value=/);
  await it.token(1, 'sum').click();
  assert.deepEqual([await it.fragment, await it.fact('Constant')], ['#file=b.yak&program=a.yak&at=1:1', '21']);
  await it.go('file=b.yak&at=1:1');
  assert.equal(await it.fact('Constant'), undefined);
});
