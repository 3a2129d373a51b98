const app = require('express')(), cp = require('child_process'), pool = new (require('pg').Pool)();
app.get('/', (req, res) => {
  const a = req.query.a;
  cp.exec('ls ' + a.replace(/'/g, "'\\''")); // expect: command-injection
  cp.exec("ls '" + a.replace(/'/g, "'\\''") + "'"); // ok
  cp.exec('ls ' + a.replace(/["$`\\]/g, '\\$&')); // expect: command-injection
  cp.exec(`ls "${a.replace(/["$`\\]/g, '\\$&')}"`); // ok
  res.send(`<a href="${a.replace(/</g, '&lt;')}">`); // expect: reflected-xss
  res.send(`<a title="${a.replace(/</g, '&lt;').replace(/"/g, '&quot;')}">`); // ok
  res.send(`<p>${a.replace(/</g, '&lt;')}`); // ok
  res.send('<p>' + a.replace(/</g, '<b>$&')); // expect: reflected-xss
  res.send('<p>' + require('mysql').escape(a)); // expect: reflected-xss
  pool.query('select ' + require('mysql').escape(a)); // ok
  pool.query('select ' + require('lodash').escape(a)); // expect: sql-injection
  pool.query('select ' + require('escape-html')(a)); // expect: sql-injection
  cp.execFile('node', ['-e', a]); // expect: command-injection
  cp.spawn('sh', ['-c', 'ls "$1"', 'sh', a]); // ok
});
