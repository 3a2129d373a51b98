const { exec } = require('child_process');
const { Sequelize } = require('sequelize');
const app = require('express')();
const Job = new Sequelize().define('Job', {});

function tidy(text) {
  return text.trim();
}

app.post('/found', async (req) => {
  const row = await Job.findOne({ where: { id: req.body.id } });
  exec(row.command.trim()); // ok
  exec(tidy(row.command)); // ok
  exec(tidy(req.body.command)); // expect: command-injection
  exec((req.body.command || row.command).trim()); // expect: command-injection
  exec(row.command.replace('NAME', req.body.name)); // expect: command-injection
});

app.post('/made', async (req) => {
  const row = await Job.create({ command: req.body.command, shell: 'sh' });
  exec(row.command); // expect: command-injection
  exec(row.shell); // ok
  const [first] = await Job.bulkCreate([{ command: req.body.command, shell: 'sh' }]);
  exec(first.command); // expect: command-injection
  exec(first.shell); // ok
});
