const cp = require('child_process');
const app = require('express')();
const unknown = require('some-package');
const run = require('util').promisify(cp.exec);
app.get('/a', ({ query, app: owner }) => {
  eval(query.code); // expect: command-injection
  cp.exec(owner.name); // ok
});
app.get('/b', async (incoming) => {
  cp.execFile('ls', ['--', incoming.query.dir]); // ok
  cp.execFile(incoming.query.program); // expect: command-injection
  cp.spawn('sh', ['-c', incoming.query.line]); // expect: command-injection
  cp.spawn('ls', [incoming.query.dir], { shell: true }); // expect: command-injection
  await run(incoming.query.line); // expect: command-injection
  cp.exec(unknown.format(incoming.headers.host)); // expect: command-injection
  cp.exec('sleep ' + incoming.query.seconds * 2); // ok
});
