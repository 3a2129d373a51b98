const { exec, execFile } = require('child_process');

exports.list = (req) => {
  exec('ls ' + req.query.dir); // expect: command-injection
  execFile('sh', ['-c', req.query.dir]); // expect: command-injection
  execFile('ls', ['--', req.query.dir]); // ok
  exec('ls /tmp'); // ok
};
