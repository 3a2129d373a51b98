// A test says nothing of data that is stored after it.
const { exec } = require('child_process');
const app = require('express')();
const W = /^\w+$/;

app.post('/1', async (req, res, next) => { const x = req.body.x; if (!x.every((i) => W.test(i))) return; x.push(req.body.y); exec('ls ' + x.join(' ')); }); // expect: command-injection
app.post('/2', async (req, res, next) => { const x = req.body.x; const args = x.split(','); for (const i of args) if (!W.test(i)) return; args.push(req.body.y); exec('ls ' + args.join(' ')); }); // expect: command-injection
app.post('/3', async (req, res, next) => { const x = req.body.x; const args = x.split(','); if (!args.every((i) => W.test(i))) return; args[0] = req.body.y; exec('ls ' + args.join(' ')); }); // expect: command-injection
app.post('/4', async (req, res, next) => { const x = req.body.x; const o = { n: x }; function set(t) { t.n = req.query.n; } if (!W.test(o.n)) return; set(o); exec('ls ' + o.n); }); // expect: command-injection
app.post('/5', async (req, res, next) => { if (!W.test(req.body.n)) return; req.body.n += req.body.s; exec('ls ' + req.body.n); }); // expect: command-injection
app.post('/6', async (req, res, next) => { if (!W.test(req.body.n)) return; req.body.n = req.query.s; exec('ls ' + req.body.n); }); // expect: command-injection
app.post('/7', async (req, res, next) => { if (!W.test(req.body.n)) return; Object.assign(req.body, req.query); exec('ls ' + req.body.n); }); // expect: command-injection
app.post('/8', async (req, res, next) => { const x = req.body.x; const p = x.split(','); if (!W.test(p[0])) return; p.shift(); exec('ls ' + p[0]); }); // expect: command-injection
app.post('/9', async (req, res, next) => { const x = req.body.x; const args = x.split(','); if (!args.every((i) => W.test(i))) return; args.sort(); exec('ls ' + args.join(' ')); }); // ok
app.post('/10', async (req, res, next) => { if (!W.test(req.body.n)) return; req.body.n += req.body.s; if (!W.test(req.body.n)) return; exec('ls ' + req.body.n); }); // ok
