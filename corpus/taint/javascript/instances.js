const cp = require('child_process');
class Job {
  constructor(line) { this.line = line; }
  get text() { return this.line; }
  set(line) { this.line = line; return this; }
}
exports.twoInstances = (req) => {
  const theirs = new Job(req.query.line), ours = new Job('uptime');
  cp.exec(theirs.line); // expect: command-injection
  cp.exec(theirs.text); // expect: command-injection
  cp.exec(ours.line); // ok
  cp.exec(ours.text); // ok
};
exports.setter = (req) => {
  const job = new Job('uptime');
  cp.exec(job.line); // ok
  job.set('date').set(req.query.line);
  cp.exec(job.line); // expect: command-injection
  job.set('date');
  cp.exec(job.line); // ok
};
