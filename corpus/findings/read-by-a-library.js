// A library reads the request for the handler.
const { exec } = require('child_process');
const fs = require('fs');
const readline = require('readline');
const { text } = require('stream/consumers');
const csv = require('csv-parser');
const _ = require('lodash');
const app = require('express')();

app.post('/a', async (req, res) => {
  exec('ls ' + _.get(req, 'body.folder', '')); // expect: command-injection
  exec('ls ' + _.get(req, 'app.locals.folder')); // ok
  exec('ls ' + _.get(require('settings'), 'body.folder')); // ok
  exec('ls ' + (await text(req))); // expect: command-injection
  exec('ls ' + (await text(fs.createReadStream('folder')))); // ok
  readline.createInterface({ input: req }).on('line', (line) => exec(line)); // expect: command-injection
  req.pipe(csv()).on('data', (row) => exec('ls ' + row.folder)); // expect: command-injection
  exec('ls ' + Buffer.from(req.query.name).toString('hex')); // ok
  exec('ls ' + req.query.name.toString('hex')); // expect: command-injection
  exec('ls ' + req.pipe(fs.createWriteStream('copy')).path); // ok
  if (/^\d+$/.test(req.body.id)) exec('ls ' + _.get(req, 'body.id')); // ok
  exec('ls ' + Buffer.from(req.query.name).toString('utf8')); // expect: command-injection
});

app.post('/b', async (req, res) => {
  const rows = csv();
  rows.on('data', (row) => exec('ls ' + row.folder)); // expect: command-injection
  rows.on('error', (error) => exec('ls ' + error.code)); // ok
  req.pipe(require('zlib').createGunzip()).pipe(rows);
  const own = csv();
  fs.createReadStream('folders').pipe(own);
  own.on('data', (row) => exec('ls ' + row.folder)); // ok
  const lines = require('split2')();
  require('stream').pipeline(req, lines, (error) => exec('ls ' + error)); // ok
  for await (const line of lines) exec(line); // expect: command-injection
  req.pipe(require('concat-stream')((all) => exec('ls ' + all))); // expect: command-injection
  exec('ls ' + _.get(req, ['query', 'folder'])); // expect: command-injection
  exec('ls ' + _.get(req, ['app', 'name'])); // ok
  exec('ls ' + _.chain(req.body.rows).map('folder').compact().value().join(' ')); // expect: command-injection
});

app.post('/c', (req, res) => {
  req.pipe(csv()).on('error', () => {}).on('data', (row) => exec('ls ' + row.folder)); // expect: command-injection
  const unzip = require('zlib').createGunzip();
  const rows = csv().on('data', (row) => exec('ls ' + row.folder)); // expect: command-injection
  unzip.pipe(rows);
  req.pipe(unzip);
  req.pipe(new (require('stream').Writable)({ write: (chunk) => exec('ls ' + chunk) })); // expect: command-injection
  req.pipe(require('http').request('http://backend/', (answer) => exec('ls ' + answer.statusCode))); // ok
  const hash = require('crypto').createHash('sha256');
  req.pipe(hash);
  hash.on('data', (sum) => exec('ls ' + sum)); // ok
});
