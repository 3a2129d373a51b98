// Each of these looks like a guard.
const { exec } = require('child_process');
const db = require('mysql2').createPool({});
const app = require('express')();
const OK = ['a', 'b'];
const W = /^\w+$/;

app.post('/1', async (req, res, next) => { const x = req.body.x; const m = x.length < 10 ? x : 'a'; if (!OK.includes(m)) return; exec('ls ' + x); }); // expect: command-injection
app.post('/2', async (req, res, next) => { const x = req.body.x; let c = 'ls', l; for (const i of x) { c += ' ' + i; l = i; } if (!W.test(l)) return; exec(c); }); // expect: command-injection
app.post('/3', async (req, res, next) => { const x = req.body.x; const m = x || 'a'; if (!OK.includes(m)) return; exec('ls ' + x); }); // ok
app.post('/4', async (req, res, next) => { const x = req.body.x; const allowed = ['a', ...req.body.extra]; if (allowed.includes(x)) exec('ls ' + x); }); // expect: command-injection
app.post('/5', async (req, res, next) => { const x = req.body.x; const t = { a: 1, ...req.body.extra }; if (x in t) exec('ls ' + x); }); // expect: command-injection
app.post('/6', async (req, res, next) => { const x = req.body.x; const allowed = new Set(req.body.allowed); if (allowed.has(x)) exec('ls ' + x); }); // expect: command-injection
app.post('/7', async (req, res, next) => { const x = req.body.x; if (Object.keys(req.body).includes(x)) exec('ls ' + x); }); // expect: command-injection
app.post('/8', async (req, res, next) => { const x = req.body.x; function chk(a) { if (!a) return false; if (W.test(a)) return true; } if (chk(x) === false) return; exec('ls ' + x); }); // expect: command-injection
app.post('/9', async (req, res, next) => { const x = req.body.x; if (x.match(W) === false) return; exec('ls ' + x); }); // expect: command-injection
app.post('/10', async (req, res, next) => { const x = req.body.x; if (x.match(W) === undefined) return; exec('ls ' + x); }); // expect: command-injection
app.post('/11', async (req, res, next) => { const x = req.body.x; if (x.match(W) === null) return; exec('ls ' + x); }); // ok
app.post('/12', async (req, res, next) => { const x = req.body.x; if (OK.find((i) => i === x) === null) return; exec('ls ' + x); }); // expect: command-injection
app.post('/13', async (req, res, next) => { const x = req.body.x; if (OK.includes(x) !== undefined) exec('ls ' + x); }); // expect: command-injection
app.post('/14', async (req, res, next) => { const x = req.body.x; const T = { a: 1 }; if (T[x] !== null) exec('ls ' + x); }); // expect: command-injection
app.post('/15', async (req, res, next) => { const x = req.body.x; const T = { a: 1 }; if (T[x] !== undefined) exec('ls ' + x); }); // ok
app.post('/16', async (req, res, next) => { const q = { ...req.query }; db.query(`SELECT * FROM t LIMIT ${q.length}`); }); // expect: sql-injection
app.post('/17', async (req, res, next) => { function page(o) { return db.query(`SELECT * FROM t LIMIT ${o.length}`); } page(req.query); }); // expect: sql-injection
app.post('/18', async (req, res, next) => { const x = req.body.x; const a = x.split(','); for (let i = 0; i < a.length; i++) if (!W.test(a[i])) return; exec('ls ' + a.join(' ')); }); // ok
app.post('/19', async (req, res, next) => { const x = req.body.x; const a = x.split(','); for (let i = 1; i < a.length; i++) if (!W.test(a[i])) return; exec('ls ' + a.join(' ')); }); // expect: command-injection
app.post('/20', async (req, res, next) => { const x = req.body.x; x.forEach((i) => { if (!W.test(i)) throw new Error('bad'); }); exec('ls ' + x.join(' ')); }); // ok
app.post('/21', async (req, res, next) => { const x = req.body.x; if (![x, req.body.y].every((i) => W.test(i))) return; exec('ls ' + x); }); // ok
app.post('/22', async (req, res, next) => { const x = req.body.x; if (!/^[\p{L}\d]+$/u.test(x)) return; exec('ls ' + x); }); // ok
app.post('/23', async (req, res, next) => { const x = req.body.x; if (!/^(?!-)[\w-]+$/.test(x)) return; exec('ls ' + x); }); // ok
app.post('/24', async (req, res, next) => { const x = req.body.x; if (OK.findIndex((i) => i === x) === -1) return; exec('ls ' + x); }); // ok
app.post('/25', async (req, res, next) => { const x = req.body.x; if (x.search(/[^\w]/) !== -1) return; exec('ls ' + x); }); // ok
