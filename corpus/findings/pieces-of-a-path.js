// Tests of one piece of a path, and of a variable that a callback reads.
const fs = require('fs'), path = require('path');
const app = require('express')();

app.get('/first', (req, res) => {
  const name = path.normalize(req.query.name);
  if (name.split(path.sep)[0] === '..') return res.end();
  fs.readFileSync(path.join('/srv', name)); // ok
});

app.get('/unnormalized', (req, res) => {
  const name = req.query.name;
  if (name.split('/')[0] === '..') return res.end();
  fs.readFileSync(path.join('/srv', name)); // expect: path-traversal
});

app.get('/groups', (req, res) => {
  const found = req.query.id.match(/^box:(\w+)\/(.*)$/);
  fs.readFileSync(path.join('/srv', found[1])); // ok
  fs.readFileSync(path.join('/srv', found[2])); // expect: path-traversal
  fs.readFileSync(path.join('/srv', req.query.id.match(/(a):.;/g)[1])); // expect: path-traversal
});

app.get('/moved', (req, res) => {
  const found = req.query.id.match(/^box:(\w+)\/(.*)$/);
  found.shift();
  fs.readFileSync(path.join('/srv', found[1])); // expect: path-traversal
  const dotted = req.query.id.match(/^([\w.]+)\/([\w.]+)$/);
  fs.readFileSync(path.join('/srv', dotted[1], dotted[2])); // expect: path-traversal
});

app.get('/too-early', (req, res) => {
  let name = req.query.name;
  const isInside = () => name.startsWith('/srv/');
  if (!isInside()) return;
  fs.readFileSync(name); // expect: path-traversal
  name = path.resolve(name);
  isInside();
});

app.get('/roots', (req, res) => {
  let real;
  try {
    real = fs.realpathSync(path.join('/srv', req.query.name));
  } catch {
    return res.end();
  }
  const roots = [process.env.A, process.env.B].map((root) => path.resolve(root) + path.sep);
  if (!roots.some((root) => real.startsWith(root))) return res.end();
  fs.readFileSync(real); // ok
});
