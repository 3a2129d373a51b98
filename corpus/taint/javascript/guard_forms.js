// Further ways to write a guard, and tests that only look like one.
const assert = require('assert');
const { exec } = require('child_process');

const isWord = async (text) => /^\w+$/.test(text);
function check(text) { if (!/^\w+$/.test(text)) throw new Error('not a word'); }
async function checkLater(text) { if (!/^\w+$/.test(text)) throw new Error('not a word'); }

exports.lists = (req, res) => {
  const { name } = req.query;
  if (~['a', 'b'].indexOf(name)) exec(name); // ok
  if (['a', 'b'].indexOf(name)) exec(name); // expect: command-injection
  if (Object.values({ A: 'a' }).includes(name)) exec(name); // ok
  if (new Map([['a', 1]]).has(name)) exec(name); // ok
  const fixed = { a: true }, seen = { a: true }, known = ['a'];
  seen[req.query.other] = true;
  known.push(req.query.other);
  if (fixed[name]) exec(name); // ok
  if (seen[name]) exec(name); // expect: command-injection
  if (known.includes(name)) exec(name); // expect: command-injection
};

exports.patterns = (req, res) => {
  const { name, files } = req.body;
  if (new RegExp('^[a-z]+$').test(name)) exec(name); // ok
  if (new RegExp('^[a-z]+$', 'm').test(name)) exec(name); // expect: command-injection
  if (name.match(/^\w+$/) !== null) exec(name); // ok
  if (/^\w+$/.test(name) !== null) exec(name); // expect: command-injection
  const groups = /^v(\d+)$/.exec(name);
  if (groups) exec(groups[1]); // ok
  if (files.every((file) => /^\w+$/.test(file))) exec(files.join(' ')); // ok
  if (files.some((file) => /^\w+$/.test(file))) exec(files.join(' ')); // expect: command-injection
  if (files && !/^\w+$/.test(name)) return;
  exec(name); // expect: command-injection
  if (name && !/^\w+$/.test(name)) return;
  exec(`ls ${name}`); // ok
};

exports.promises = async (req, res) => {
  const { name } = req.query;
  if (isWord(name)) exec(name); // expect: command-injection
  if (await isWord(name)) exec(name); // ok
  checkLater(name);
  exec(name); // expect: command-injection
  await checkLater(name);
  exec(name); // ok
};

exports.failures = (req, res) => {
  const { name, other } = req.query;
  try {
    check(name);
    exec(name); // ok
  } catch (error) {
    exec(name); // expect: command-injection
  }
  exec(name); // expect: command-injection
  assert(/^\w+$/.test(name));
  exec(name); // ok
  if (other !== 'a') {
    exec(other); // expect: command-injection
    process.exit(1);
  }
  exec(other); // ok
};
