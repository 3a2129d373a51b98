const { spawn } = require('child_process');
const { Brackets, DataSource, Raw } = require('typeorm');
const axios = require('axios');
const _ = require('lodash');
const app = require('express')();
const source = new DataSource({});
const IN_SHELL = { shell: true };

function run(words, options) {
  return spawn('ls', words, options); // expect: command-injection
}

app.post('/', async (req, res) => {
  const x = req.body.x;
  spawn('ls', [x], { ...IN_SHELL, cwd: '/' }); // expect: command-injection
  spawn('ls', [x], { ...IN_SHELL, shell: false }); // ok
  spawn('ls', [x], { shell: process.platform === 'win32' }); // expect: command-injection
  run([x], IN_SHELL);

  new Brackets((query) => query.where(`name = '${x}'`)); // expect: sql-injection
  new Brackets((query) => query.where('name = :x', { x })); // ok
  Raw((column) => `${column} like '${x}'`); // expect: sql-injection
  await source.transaction((manager) => manager.query(`DELETE FROM users WHERE name = '${x}'`)); // expect: sql-injection
  await req.tenant.query({ text: `SELECT * FROM users WHERE name = '${x}'` }); // expect: sql-injection
  await req.tenant.query({ text: 'SELECT * FROM users WHERE name = $1', values: [x] }); // ok

  await axios[req.method.toLowerCase()](x); // expect: request-forgery
  await axios.get(_.get({ to: { url: x } }, 'to.url')); // expect: request-forgery
  await axios.get(_.get({ to: { url: 'https://example.com/', note: x } }, 'to.url')); // ok
});
