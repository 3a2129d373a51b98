const app = require('express')(), fs = require('fs'), path = require('path');
const ROOT = path.resolve('files');
app.get('/a', (req, res) => {
  const name = req.query.name;
  if (name.includes('..')) return;
  fs.readFileSync(path.resolve(ROOT, name)); // expect: path-traversal
  fs.readFileSync(name); // expect: path-traversal
  fs.readFileSync(path.join(ROOT, name)); // ok
  fs.readFileSync('files/' + name); // ok
  if (!path.isAbsolute(name)) fs.readFileSync(path.resolve(ROOT, name)); // ok
  if (!name.startsWith('/')) fs.readFileSync(name); // ok
});
app.get('/b', (req, res) => {
  const file = path.resolve(ROOT, req.query.name);
  if (path.dirname(file) === ROOT) fs.readFileSync(file); // ok
});
