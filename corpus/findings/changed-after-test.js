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
app.post('/11', (req) => { const o = {}; o.n = ''; req.body.all.forEach((it) => { o.n += it; }); exec('ls ' + o.n); }); // expect: command-injection
app.post('/12', (req) => { const o = {}; o.n = ''; req.on('data', (it) => { o.n += it; }); req.on('end', () => exec('ls ' + o.n)); }); // expect: command-injection
app.post('/13', (req) => { const o = { n: req.body.x }; if (!W.test(o.n)) return; req.body.all.forEach((it) => { o.n += it; }); exec('ls ' + o.n); }); // expect: command-injection
app.post('/14', (req) => { const o = { n: req.body.x }; if (!W.test(o.n)) return; setTimeout(() => { Object.assign(o, req.query); exec('ls ' + o.n); }); }); // expect: command-injection
app.post('/15', (req) => { const o = {}, fill = (to) => { to.n = req.query.n; }; let n = 'a'; if (!o.n) { fill(o); n = o.n; } exec('ls ' + n); }); // expect: command-injection
app.post('/16', (req) => { const o = req.body, run = (it) => exec('ls ' + it.n); o.n = req.query.n; run(o); }); // expect: command-injection
app.post('/17', (req) => { const o = req.body, run = (it) => exec('ls ' + it.n); if (req.query.reset) o.n = null; run(o); }); // expect: command-injection
app.post('/18', (req) => { const x = req.body.x, all = [x, req.body.y]; all.shift(); if (all.every((it) => W.test(it))) exec('ls ' + x); }); // expect: command-injection
