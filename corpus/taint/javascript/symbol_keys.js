// A property under a symbol is apart from the others.
const { exec } = require('child_process');

const INPUT = Symbol('input');
const TOOL = Symbol('tool');

class Job {
  constructor(input) {
    this[INPUT] = input;
    this[TOOL] = 'ls';
    this.label = 'job';
  }

  run() {
    exec(this[TOOL]); // ok
    exec(this.label); // ok
    exec(this[INPUT]); // expect: command-injection
  }
}

exports.handle = (req) => new Job(req.query.name).run();
