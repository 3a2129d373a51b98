// The page finds slices itself. These tests hold it against `ssalog slice` and the relation `in_slice`.

import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Dependences } from '../../web/script/slicing.js';
import { Project, ROOT, sample } from './harness.mjs';
import { visit } from './visit.mjs';

const PROGRAMS = {
  'a.yak': `same = (x) => {
    // One call's result has nothing of the other's argument.
    return x
}
a = same(cli.Int("a"))
b = same(cli.Int("b"))
count = 0; box = {"中": 1}
bump = () => { count++ }
if a > 0 { bump() }
box.k = b
println(count,
    box.k)
`,
  'a.js': `function pick(o, flag) {
  if (flag) throw new Error('no');
  return o.name;
}
const user = { name: process.argv[2], age: 3 };
let text = '😀', other = 1;
try {
  text = pick(user, process.argv[3]);
} catch (error) {
  other = 2;
}
console.log(text);
`,
};

const MODES = [
  { fragment: '', flags: [] },
  { fragment: '&slice=forward', flags: ['--forward'] },
  { fragment: '&extent=whole', flags: ['--all'] },
  { fragment: '&follow=data', flags: ['--data-only'] },
  { fragment: '&slice=forward&follow=data', flags: ['--forward', '--data-only'] },
];

/** The lines that the command prints. It has none to print where there is no code. */
function printedLines(project, words) {
  const { status, stdout, stderr } = project.run('slice', ...words);
  assert.ok(status === 0 || stderr.includes('nothing to slice'), stderr);
  return Array.from(stdout.matchAll(/^[> ] +(\d+) │/gm), (match) => Number(match[1]));
}

for (const [file, text] of Object.entries(PROGRAMS)) {
  test(`each line of ${file} has the slices that the command prints`, async (t) => {
    const it = await visit(t, { [file]: text });
    const seen = new Set();
    for (let line = 1; line < text.split('\n').length; line++) {
      for (const { fragment, flags } of MODES) {
        await it.go(`file=${file}&at=${line}${fragment}`);
        const expected = printedLines(it.project, [`${file}:${line}`, ...flags]);
        assert.deepEqual(await it.lines('.sliced'), expected, `${line}${fragment}`);
        assert.deepEqual((await it.texts('#slice .entry .where')).map(Number), expected);
        seen.add(expected.join());
      }
    }
    assert.ok(seen.size > 12);
  });
}

test('a click on an expression gives its slice, and the command that prints the same', async (t) => {
  const it = await visit(t, { 'a.yak': PROGRAMS['a.yak'] });
  for (const [line, token, control] of [
    [5, '(', ''],
    [7, '1', 'forward'],
    [9, '>', 'data'],
    [12, 'k', 'backward'],
    [9, '>', 'whole'],
  ]) {
    await it.token(line, token).click();
    if (control) await it.page.click(`#slice-${control}`);
    const words = (await it.text('#slice .command')).split(' ').slice(2);
    assert.ok(words[0].startsWith(`a.yak:${line}:`));
    assert.deepEqual(await it.lines('.sliced'), printedLines(it.project, words));
  }
  await it.token(5, 'a').click();
  assert.ok((await it.lines('.sliced')).includes(3) && !(await it.lines('.sliced')).includes(6));
  await it.page.click('#slice-off');
  assert.equal(await it.page.locator('.row.sliced, .box.sliced').count(), 0);
});

test('every instruction of the sample programs has the slices of the relations', async (t) => {
  const folders = ['corpus/run', 'corpus/samples', 'corpus/js', 'corpus/taint/yak'];
  const names = folders.flatMap((folder) => fs.readdirSync(path.join(ROOT, folder)).map((name) => `${folder}/${name}`));
  const project = new Project(
    Object.fromEntries(names.filter((name) => /\.(yak|js)$/.test(name)).map((name) => [name, sample(name)])),
  );
  t.after(() => project.remove());
  const { files, programs } = await project.data('index');
  const data = await Promise.all(programs.map((_, id) => project.data(`program-${id}`)));
  assert.ok(programs.length > 40);

  // A program's instructions have consecutive numbers.
  const firsts = new Map(
    project
      .query('instruction(v, _, _, _), location(v, path, _, _)', '.')
      .map(([v, path]) => [Number(v), path])
      .sort(([a], [b]) => b - a)
      .map(([v, path]) => [path, v]),
  );
  for (const [relation, withControl, isKnown] of [
    ['in_slice', true],
    ['in_data_slice', false],
    ['in_known_slice', true, true],
  ]) {
    const expected = project
      .query(`instruction(c, _, _, _), ${relation}(c, v)`, '.')
      .map((row) => row.join(' '))
      .sort();
    for (const isForward of isKnown ? [false] : [false, true]) {
      const found = programs.flatMap(([file], id) => {
        const [{ dependences, knownDependences, values }, first] = [data[id], firsts.get(files[file].path)];
        const graph = new Dependences(isKnown ? knownDependences : dependences, values.flags.length, isForward);
        return values.flags.flatMap((_, start) => {
          const slice = graph.slice([start], withControl, isKnown);
          const pair = (end) => (isForward ? `${first + end} ${first + start}` : `${first + start} ${first + end}`);
          return values.flags.flatMap((_, end) => (slice[end] ? pair(end) : []));
        });
      });
      const wrong = found.sort().findIndex((pair, at) => pair !== expected[at]);
      assert.deepEqual(
        [found.length, found[wrong]],
        [expected.length, undefined],
        `${relation}, forward: ${isForward}`,
      );
    }
  }
});

test('a click shows the known flow, and says how much the whole slice would add', async (t) => {
  const text = `const lib = require('lib');
const settings = { port: 80 };
lib.keep(settings);
lib.other(process.argv[2]);
lib.more(3);
console.log(settings.port);
`;
  const it = await visit(t, { 'a.js': text }, { fragment: '#at=6' });
  const known = await it.lines('.sliced');
  const [, amount] = it.project.run('slice', 'a.js:6').stderr.match(/could add (.*);/);
  assert.ok((await it.text('#slice .remainder')).includes(`could add ${amount};`));
  await it.press('a');
  assert.equal((await it.lines('.sliced')).length, known.length + parseInt(amount));
  assert.equal(await it.text('#slice .remainder'), '');
});
