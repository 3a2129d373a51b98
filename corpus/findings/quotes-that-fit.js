// An escape or a test of a few characters counts only where the text is put between the quotes that it expects.
const { exec } = require('child_process');
const validator = require('validator');
const db = require('mysql2').createPool({});
const app = require('express')();
const W = /^\w+$/;

app.post('/1', async (req, res, next) => { const x = req.body.x; db.query('SELECT * FROM t WHERE id = ' + x.replace(/'/g, "''")); }); // expect: sql-injection
app.post('/2', async (req, res, next) => { const x = req.body.x; db.query('SELECT * FROM t ORDER BY ' + x.replace(/['";]/g, '')); }); // expect: sql-injection
app.post('/3', async (req, res, next) => { const x = req.body.x; const escape = (a) => a.replace(/'/g, "''"); db.query(`SELECT * FROM t WHERE a = ${escape(x)}`); }); // expect: sql-injection
app.post('/4', async (req, res, next) => { const x = req.body.x; const escape = (a) => a.replace(/'/g, "''"); db.query(`SELECT * FROM t WHERE a = '${escape(x)}'`); }); // ok
app.post('/5', async (req, res, next) => { const x = req.body.x; const like = '%' + x.replace(/'/g, "''") + '%'; db.query(`SELECT * FROM t WHERE a LIKE '${like}'`); }); // ok
app.post('/6', async (req, res, next) => { const x = req.body.x; if (x.includes("'")) return; db.query('SELECT * FROM t ORDER BY ' + x); }); // expect: sql-injection
app.post('/7', async (req, res, next) => { const x = req.body.x; if (!/^[\w ]+$/.test(x)) return; db.query('SELECT * FROM t WHERE id = ' + x); }); // expect: sql-injection
app.post('/8', async (req, res, next) => { const x = req.body.x; if (!/^[\w ]+$/.test(x)) return; db.query(`SELECT * FROM t WHERE a = '${x}'`); }); // ok
app.post('/9', async (req, res, next) => { const x = req.body.x; db.query(`SELECT * FROM t WHERE a = '${db.escape(x)}'`); }); // expect: sql-injection
app.post('/10', async (req, res, next) => { const x = req.body.x; db.query(`SELECT * FROM t WHERE a = ${db.escape(x)}`); }); // ok
app.post('/11', async (req, res, next) => { const x = req.body.x; const escapeString = (a) => a.replace("'", "''"); db.query(`SELECT * FROM t WHERE a = '${escapeString(x)}'`); }); // expect: sql-injection, incomplete-sanitization
app.post('/12', async (req, res, next) => { const x = req.body.x; function quote(a) { return "'" + a + "'"; } db.query('SELECT * FROM t WHERE a = ' + quote(x)); }); // expect: sql-injection
app.post('/13', async (req, res, next) => { const x = req.body.x; if (x.includes('<')) return; res.send('<a title="' + x + '">'); }); // expect: reflected-xss
app.post('/14', async (req, res, next) => { const x = req.body.x; if (x.includes('<') || x.includes('"')) return; res.send('<a title="' + x + '">'); }); // ok
app.post('/15', async (req, res, next) => { const x = req.body.x; const esc = (a) => a.replace(/</g, '&lt;').replace(/>/g, '&gt;'); res.send('<a title="' + esc(x) + '">'); }); // expect: reflected-xss
app.post('/16', async (req, res, next) => { const x = req.body.x; res.send("<a href='/s?q=" + encodeURIComponent(x) + "'>"); }); // expect: reflected-xss
app.post('/17', async (req, res, next) => { const x = req.body.x; res.send('<a href="/s?q=' + encodeURIComponent(x) + '">'); }); // ok
app.post('/18', async (req, res, next) => { const x = req.body.x; res.send('<script>var a = ' + validator.escape(x) + '</script>'); }); // expect: reflected-xss
app.post('/19', async (req, res, next) => { const x = req.body.x; res.send('<script>var a = ' + JSON.stringify(x).replace(/</g, '\\u003c') + '</script>'); }); // ok
app.post('/20', async (req, res, next) => { const x = req.body.x; function sanitize(a) { return a.trim(); } res.send('<p>' + sanitize(x) + '</p>'); }); // expect: reflected-xss
app.post('/21', async (req, res, next) => { const x = req.body.x; res.send('<p>' + validator.unescape(validator.escape(x)) + '</p>'); }); // expect: reflected-xss
app.post('/22', async (req, res, next) => { const x = req.body.x; if (/^[\w\s]+$/.test(x)) exec('ls ' + x); }); // expect: command-injection
app.post('/23', async (req, res, next) => { const x = req.body.x; if (/[;&|`$()<>]/.test(x)) return; exec('ls ' + x); }); // expect: command-injection
app.post('/24', async (req, res, next) => { const x = req.body.x; exec('ls ' + x.replace(/[^\w\s]/g, '')); }); // expect: command-injection
app.post('/25', async (req, res, next) => { const x = req.body.x; exec('ls "' + x.replace(/["$`]/g, '\\$&') + '"'); }); // expect: command-injection
app.post('/26', (req, res) => { const [, x] = req.body.x.match(/^([\w ]+)$/); db.query('SELECT * FROM t WHERE id = ' + x); }); // expect: sql-injection
app.post('/27', (req, res) => { const m = req.body.x.match(/^([\w ]+)$/); db.query(`SELECT * FROM t WHERE name = '${m[1]}'`); }); // ok
app.post('/28', (req, res) => { const m = req.body.x.match(/^(\d+) ([\w ]+)$/); db.query(`SELECT * FROM t WHERE id = ${m[1]}`); }); // ok
