// Data lies under three fields and a position.
const { exec } = require('child_process');

require('express')().post('/', (req, res) => {
  const job = { spec: { steps: [{ line: req.body.line, name: 'first' }] } };
  for (const step of job.spec.steps) {
    exec('sh ' + step.line); // expect: command-injection
    exec('echo ' + step.name); // ok
  }
});
