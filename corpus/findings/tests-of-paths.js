// A test of a path counts only if it can still see the way out, and only against a folder that is fixed.
const fs = require('fs');
const path = require('path');
const app = require('express')();
const W = /^\w+$/;
const ROOT = '/srv/files';

app.post('/1', async (req, res, next) => { const x = req.body.x; const p = path.join(ROOT, x); if (p.includes('..')) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/2', async (req, res, next) => { const x = req.body.x; const p = path.resolve(ROOT, x); if (p.includes('..')) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/3', async (req, res, next) => { const x = req.body.x; const p = path.join(ROOT, x); if (p.startsWith('..')) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/4', async (req, res, next) => { const x = req.body.x; const p = path.normalize(`${ROOT}/${x}`); if (p.indexOf('..') !== -1) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/5', async (req, res, next) => { const x = req.body.x; const climbs = (p) => p.includes('..'); const p = path.join(ROOT, x); if (climbs(p)) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/6', async (req, res, next) => { const x = req.body.x; fs.readFile(path.join(ROOT, x).replace(/\.\./g, ''), () => {}); }); // expect: path-traversal
app.post('/7', async (req, res, next) => { const x = req.body.x; const n = path.normalize(x); if (n.includes('..')) return; fs.readFile(path.join(ROOT, n), () => {}); }); // ok
app.post('/8', async (req, res, next) => { const x = req.body.x; if (/^\.\./.test(x)) return; fs.readFile(path.join(ROOT, x), () => {}); }); // expect: path-traversal
app.post('/9', async (req, res, next) => { const x = req.body.x; if (x.split('/').includes('..')) return; fs.readFile(path.join(ROOT, x), () => {}); }); // ok
app.post('/10', async (req, res, next) => { const x = req.body.x; const base = path.join(__dirname, 'up'); const p = path.join(base, x); if (!p.startsWith(base)) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/11', async (req, res, next) => { const x = req.body.x; const base = path.join(ROOT, req.query.dir); const p = path.join(base, x); if (!p.startsWith(base + path.sep)) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/12', async (req, res, next) => { const x = req.body.x; const base = path.join(ROOT, req.query.dir); const p = path.join(base, x); if (path.relative(base, p).startsWith('..')) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/13', async (req, res, next) => { const x = req.body.x; if (!W.test(req.query.dir)) return; const base = path.join(ROOT, req.query.dir); const p = path.join(base, x); if (!p.startsWith(base + path.sep)) return; fs.readFile(p, () => {}); }); // ok
app.post('/14', async (req, res, next) => { const x = req.body.x; const p = path.resolve(ROOT, x); if (p !== ROOT && !p.startsWith(ROOT + path.sep)) return; fs.readFile(p, () => {}); }); // ok
app.post('/15', async (req, res, next) => { const x = req.body.x; const p = path.join(ROOT, x); if (p !== path.resolve(p)) return; fs.readFile(p, () => {}); }); // expect: path-traversal
app.post('/16', async (req, res, next) => { const x = req.body.x; res.sendFile(x, { root: req.query.dir }); }); // expect: path-traversal
app.post('/17', async (req, res, next) => { res.sendFile(req.params.file, { root: path.join(ROOT, req.params.user) }); }); // expect: path-traversal
app.post('/18', async (req, res, next) => { const x = req.body.x; res.sendFile(x, { root: '/' }); }); // expect: path-traversal
app.post('/19', async (req, res, next) => { const x = req.body.x; res.sendFile(x, { root: ROOT }); }); // ok
app.post('/20', async (req, res, next) => { const x = req.body.x; function read(n) { if (n.includes('..')) return; fs.readFile(path.join(ROOT, decodeURIComponent(n)), () => {}); } read(x); }); // expect: path-traversal
app.post('/21', (req) => { const x = req.body.x; if (/^(@\w+\/)?\w+$/.test(x)) fs.readFileSync(path.join(ROOT, x)); }); // ok
app.post('/22', (req) => { const x = req.body.x; if (/^[\w/]+$/.test(x)) fs.readFileSync(path.resolve(ROOT, x)); }); // expect: path-traversal
