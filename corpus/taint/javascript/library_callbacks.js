// Library functions that are called indirectly, or that have no model.
const cp = require('child_process');
const { promisify } = require('util');
const _ = require('lodash');
const validator = require('validator');
const escape = require('shell-escape');
const run = promisify(cp.exec);

exports.handed = (req, res) => {
  Promise.resolve(req.body.command).then(cp.exec); // expect: command-injection
  Promise.resolve('ls').then(cp.exec); // ok
  req.body.commands.map(run); // expect: command-injection
  cp.exec.apply(cp, [req.body.command]); // expect: command-injection
  cp.exec.apply(cp, ['ls', { cwd: req.body.dir }]); // ok
  global.eval(req.body.code); // expect: command-injection
};

exports.mapped = (req, res) => {
  cp.exec(req.body.files.map(String).join(' ')); // expect: command-injection
  cp.exec(req.body.files.map(validator.trim).join(' ')); // expect: command-injection
  cp.exec(req.body.files.map(Number).join(' ')); // ok
  cp.exec(req.body.files.map(escape).join(' ')); // ok
};

exports.unmodelled = (req, res) => {
  cp.exec(validator.trim(req.body.command)); // expect: command-injection
  cp.exec(validator.trim(' ls ')); // ok
  const options = { command: 'ls' };
  cp.exec(options.command); // ok
  _.merge(options, req.body);
  cp.exec(options.command); // expect: command-injection
};

exports.bound = (req, res) => {
  function both(first, second) {
    cp.exec(first); // ok
    cp.exec(second); // expect: command-injection
  }
  both.bind(null, 'ls')(req.body.command);
  const job = { command: req.body.command, get() { return this.command; } };
  const get = job.get.bind(job);
  cp.exec(get()); // expect: command-injection
};

exports.script = (req, res) => {
  cp.spawn('bash', ['-c', req.body.name]); // expect: command-injection
  cp.spawn('bash', ['deploy.sh', req.body.name]); // ok
};
