const cp = require('child_process');
exports.field = (req, res) => {
  const job = { line: req.body.line };
  if (res.locals.safe) job.line = 'ls';
  cp.exec(job.line); // expect: command-injection
  job.line = 'ls';
  cp.exec(job.line); // ok
};
exports.request = (req) => {
  req.body.pid = Number(req.body.pid);
  cp.exec('kill ' + req.body.pid); // ok
  cp.exec('kill ' + req.body.name); // expect: command-injection
};
exports.detached = (req) => {
  const job = { options: { line: req.body.line } };
  const old = job.options;
  job.options = { line: 'ls' };
  cp.exec(job.options.line); // ok
  cp.exec(old.line); // expect: command-injection
};
exports.loop = (req, res) => {
  const kept = { line: 'ls' };
  while (res.more()) {
    const fresh = { line: 'ls' };
    cp.exec(fresh.line); // ok
    cp.exec(kept.line); // expect: command-injection
    fresh.line = kept.line = req.body.line;
  }
};
exports.spread = (req) => {
  const job = { ...req.body, shell: 'sh' };
  cp.exec(job.shell); // ok
  cp.exec(job.line); // expect: command-injection
};
