const cp = require('child_process');
const NAMES = ['uptime', 'date'];
const UNITS = new Set(['cron', 'ssh']);
const WORD = /^[\w.-]+$/;
function isWord(text) { return typeof text === 'string' && WORD.test(text); }
exports.lists = (req) => {
  const { name, unit } = req.query;
  if (NAMES.includes(name)) cp.exec(name); // ok
  else cp.exec(name); // expect: command-injection
  if (NAMES.indexOf(name) !== -1) cp.exec(name); // ok
  if (NAMES.indexOf(name)) cp.exec(name); // expect: command-injection
  if (UNITS.has(unit)) cp.exec('service ' + unit); // ok
  if (req.body.names.includes(name)) cp.exec(name); // expect: command-injection
};
exports.patterns = (req) => {
  const name = req.query.name;
  if (WORD.test(name)) cp.exec(name); // ok
  if (isWord(name)) cp.exec(name); // ok
  if (/^\w+/.test(name)) cp.exec(name); // expect: command-injection
  if (/^\w+$/m.test(name)) cp.exec(name); // expect: command-injection
  if (/^[\w;]+$/.test(name)) cp.exec(name); // expect: command-injection
};
exports.constants = (req, res) => {
  if (req.query.a === 'ls' || req.query.a === 'date') cp.exec(req.query.a); // ok
  if (req.query.a === 'ls' || req.query.b === 'date') cp.exec(req.query.a); // expect: command-injection
  let line = req.query.line;
  if (line !== 'ls') line = 'date';
  cp.exec(line); // ok
  const mode = req.query.mode;
  switch (mode) {
    case 'fast':
    case 'slow':
      return cp.exec('build --' + mode); // ok
    default:
      return cp.exec('build --' + mode); // expect: command-injection
  }
};
exports.closure = (req) => {
  const name = req.query.name;
  if (!WORD.test(name)) return;
  setTimeout(() => cp.exec(name), 1); // ok
};
