const cp = require('child_process');
const { exec } = cp;
const app = require('express')();

app.get('/spellings', async (req, res) => {
  exec('ls ' + req.query.dir); // expect: command-injection
  cp.exec.call(null, req.query.line); // expect: command-injection
  globalThis.eval(req.query.code); // expect: command-injection
  const loaded = await import('node:child_process');
  loaded.execSync(req.query.line); // expect: command-injection
  cp.execFile('ls', ['--', req.query.dir]); // ok
  /a/.exec(req.query.text); // ok
  new Function(req.query.code); // ok
});

// Ways to register a handler, and parts of a request.
app.route('/routed').get((incoming) => exec(incoming.query.line)); // expect: command-injection
app.get('/listed', [(incoming) => exec(incoming.query.line)]); // expect: command-injection
app.use((incoming, outgoing, next) => {
  incoming.target = incoming.query.target;
  incoming.started = 'now';
  next();
});
app.post('/parts', (req, res) => {
  exec('ping ' + req.target); // expect: command-injection
  exec('date -d ' + req.started); // ok
  exec('ping ' + req.hostname); // expect: command-injection
  exec('ping ' + req.get('X-Host')); // expect: command-injection
  exec('file ' + req.file.originalname); // expect: command-injection
  exec('file ' + req.file.path); // ok
  exec('echo ' + req.csrfToken()); // ok
});
require('koa-router')().post('/koa', (ctx) => exec(ctx.request.body.line)); // expect: command-injection

// Tests and conversions.
function requireWord(text) {
  if (!/^\w+$/.test(text)) throw new Error('not a word');
}
function requireText(text) {
  if (!text) throw new Error('empty');
}
app.get('/tests', async (req, res) => {
  const { a, b, c, d, e } = req.query;
  if (!isNaN(a)) exec('kill ' + a); // ok
  if (isNaN(a)) exec('kill ' + a); // expect: command-injection
  if (!/[^a-z]/.test(b)) exec('man ' + b); // ok
  if (!/[^a-z;]/.test(b)) exec('man ' + b); // expect: command-injection
  exec('man ' + c.replace(/[^a-z0-9]/g, '')); // ok
  exec('man ' + c.replace(/[^a-z0-9]/, '')); // expect: command-injection
  exec('head -c ' + c.length); // ok
  requireText(d);
  exec('man ' + d); // expect: command-injection
  requireWord(d);
  exec('man ' + d); // ok
  const job = await require('job-store').findByPk(e);
  exec(job.command); // ok
  exec((await job.update({ note: e })).command); // ok
});

// A name alone does not make a request.
exports.install = (req) => exec('npm install ' + req); // ok
