// A parameter that was just found to be falsy holds no data. One that is not `true` may hold any.
const { exec } = require('child_process');
const app = require('express')();

function need(name) {
  if (!name) exec('logger missing ' + name); // ok
}

function run(command) {
  if (command === true) return;
  exec(command); // expect: command-injection
}

function runWord(word) {
  if (word !== true || /^\w+$/.test(word)) exec('ls ' + word); // expect: command-injection
}

app.get('/', (req, res) => {
  need(req.query.a);
  run(req.query.b);
  runWord(req.query.c);
});
