const cp = require('child_process');
function fill(target, line) { target.line = line; }
exports.nested = (req) => {
  const job = { options: {} };
  const first = job.options, second = job.options;
  cp.exec(second.line); // ok
  first.line = req.body.line;
  cp.exec(second.line); // expect: command-injection
  cp.exec(job.options.line); // expect: command-injection
};
exports.stored = (req) => {
  const options = {}, job = { options };
  job.options.line = req.body.line;
  cp.exec(options.line); // expect: command-injection
};
exports.parameter = (req) => {
  const theirs = {}, ours = {};
  fill(theirs, req.body.line);
  fill(ours, 'ls');
  cp.exec(theirs.line); // expect: command-injection
  cp.exec(ours.line); // ok
};
