// A test counts though its verdict comes in a result object, a list of errors, a loop or a callback.
const { exec } = require('child_process');
const app = require('express')();

const TOOLS = ['du', 'df'];

function check(name) {
  if (!/^\w+$/.test(name)) return { valid: false, error: `bad name ${name}` };
  return { valid: true };
}

async function checkLater(name) {
  return { valid: /^\w+$/.test(name) };
}

function checkSometimes(name, options) {
  if (!/^\w+$/.test(name)) return { ...options };
  return { valid: true };
}

app.post('/member', async (req, res) => {
  const { a, b, c, d, e, f } = req.body;
  if (check(a).valid) exec('ls ' + a); // ok
  if (!check(b).valid) exec('ls ' + b); // expect: command-injection
  if ((await checkLater(c)).valid) exec('ls ' + c); // ok
  if (!checkLater(d).error) exec('ls ' + d); // expect: command-injection
  if (checkSometimes(e, res.locals).valid) exec('ls ' + e); // expect: command-injection
  const { error } = check(f);
  if (error) return res.status(400).end();
  exec('ls ' + f); // ok
});

app.post('/errors', (req, res) => {
  const { a, b, c, d } = req.body;
  const errors = [];
  if (!a || !/^\w+$/.test(a)) errors.push('a');
  if (!TOOLS.includes(b)) errors.push('b');
  if (req.query.strict && !TOOLS.includes(c)) errors.push('c');
  if (!TOOLS.includes(d)) console.log('d');
  exec('ls ' + a); // expect: command-injection
  if (errors.length > 0) return res.status(400).json(errors);
  exec('ls ' + a); // ok
  exec('ls ' + b); // ok
  exec('ls ' + c); // expect: command-injection
  exec('ls ' + d); // expect: command-injection
});

app.post('/filter', (req, res) => {
  const { a, b, c } = req.body;
  if (a.filter((it) => !TOOLS.includes(it)).length === 0) exec(a.join(' ')); // ok
  if (b.filter((it) => TOOLS.includes(it)).length === 0) exec(b.join(' ')); // expect: command-injection
  if (c.filter((it) => !TOOLS.includes(it)).length) exec(c.join(' ')); // expect: command-injection
});

app.post('/loop', (req, res) => {
  const { a, b, c } = req.body;
  for (const it of a) if (!TOOLS.includes(it)) return res.status(400).end();
  exec(a.join(' ')); // ok
  for (const it of b) if (!TOOLS.includes(it)) break;
  exec(b.join(' ')); // expect: command-injection
  for (const it of c) {
    if (it.length > 9) continue;
    if (!TOOLS.includes(it)) return;
  }
  exec(c.join(' ')); // expect: command-injection
});

app.post('/try', async (req, res) => {
  try {
    const { a, b } = req.body;
    const errors = [];
    for (const it of a) if (!TOOLS.includes(it)) throw new Error('unknown tool');
    if (!TOOLS.includes(b)) errors.push('b');
    if (errors.length) return res.status(400).json(errors);
    exec(a.join(' ') + b); // ok
  } catch {
    exec(req.body.a.join(' ')); // expect: command-injection
  }
});

app.post('/callback', (req, res) => {
  const { a, b, c, d } = req.body;
  if (TOOLS.some((it) => it === a)) exec(a); // ok
  if (TOOLS.some((it) => it !== b)) exec(b); // expect: command-injection
  if (req.body.allowed.some((it) => it === c)) exec(c); // expect: command-injection
  const url = new URL(d);
  if (['example.com'].some((it) => url.hostname === it || url.hostname.endsWith('.' + it))) fetch(url); // ok
});

app.post('/number', (req, res) => {
  const { a, b, c } = req.body;
  if (!Number.isNaN(Number(a))) exec('kill ' + a); // ok
  if (!Number.isNaN(b)) exec('kill ' + b); // expect: command-injection
  if (!Number.isNaN(parseInt(c))) exec('kill ' + c); // expect: command-injection
});
