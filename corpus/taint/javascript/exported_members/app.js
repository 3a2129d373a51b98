const { exec, rules } = require('./shell');

exports.run = (req, res) => {
  const { command } = req.body;
  exec(command); // expect: command-injection
  rules.word.exec(command); // ok
  if (rules.names.has(command)) exec(command); // ok
  if (rules.word.test(command)) exec(command); // ok
  if (command === rules.fallback) exec(command); // ok
};
