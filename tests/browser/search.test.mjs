// What the search box takes, and what it says of matches that it does not list.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import { visit } from './visit.mjs';

test('search counts all matches, and lists the rest when asked', async (t) => {
  const text = Array.from({ length: 107 }, (_, n) => `function handler${n}() {}\n`).join('');
  const it = await visit(t, { 'a.js': text });
  const listed = async () => (await it.texts('#results .kind')).filter((kind) => kind === 'function').length;
  await it.search('handler');
  assert.deepEqual([await listed(), await it.text('#totals')], [20, '107 functions, 107 lines']);
  await it.page.getByText('Show more: 20 of 107 functions').click();
  assert.equal(await listed(), 107);
  await it.press('Enter');
  assert.deepEqual(await it.lines('.current'), [21]);
});

test('search takes a place as reports and stack traces write it', async (t) => {
  const it = await visit(t, { 'a.js': 'f();\n', 'src/file.js': 'f();\ng(1, 23);\n', 'src/profile.js': 'f();\nh();\n' });
  for (const query of [
    'file.js:2',
    'src/file.js:2',
    './src/file.js:2',
    'src\\file.js:2',
    '/home/me/src/file.js:2',
    'file:2',
  ]) {
    await it.search(query);
    assert.deepEqual(await it.texts('#results .where'), ['src/file.js:2'], query);
    await it.press('Escape');
  }
  await it.search('file.js:2:6');
  await it.press('Enter');
  assert.equal(await it.text('#source .chosen'), '23');
  await it.search('file.js:3');
  assert.equal(await it.text('#results'), 'Nothing matches.');
});

test('search takes a method with its class or its owner', async (t) => {
  const it = await visit(t, {
    'shapes.js': `class Circle {
  area() {}
}
class Square {
  area() {}
}
function Line() {}
Line.prototype.area = function () {};
const Grid = {};
Grid.area = () => {};
`,
    'land.js': '\nexports.area = function area() {};\n',
  });
  for (const [query, line] of [
    ['Square.area', 5],
    ['circle#area', 2],
    ['Line.prototype.area', 8],
    ['Grid.area()', 10],
    ['land.area', 2],
  ]) {
    await it.search(query);
    assert.equal(await it.text('#result-0 .kind'), 'function', query);
    await it.press('Enter');
    assert.deepEqual(await it.lines('.current'), [line], query);
  }
});
