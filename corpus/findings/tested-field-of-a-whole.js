// A field that was tested stays clean in a function that gets the whole object, whatever its other callers pass.
const { exec } = require('child_process');
const app = require('express')();

function start(job) {
  run({ ...job });
  exec('label ' + job.note); // expect: command-injection
}

function run(job) {
  exec('start ' + job.id); // ok
  exec('start ' + job.name); // ok
  exec('log ' + JSON.stringify(job)); // expect: command-injection
}

function stop(job) {
  exec('stop ' + job.name); // expect: command-injection
}

app.post('/start', (req) => {
  const job = req.body;
  job.id = null;
  if (!/^\w+$/.test(job.name)) return;
  start(job);
  stop(job);
});
app.post('/stop', (req) => stop(req.body));
require('saved-jobs').forEach((job) => start(job));
