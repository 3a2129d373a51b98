const fs = require('fs');
const { readFile } = require('node:fs/promises');
const path = require('path');
const app = require('express')();
const ROOT = '/srv/files';

app.get('/sinks', async (req, res) => {
  const { name } = req.query;
  const text = await readFile(path.join(ROOT, name)); // expect: path-traversal
  fs.readFileSync(JSON.parse(text).next); // ok
  fs.renameSync('/tmp/upload', `${ROOT}/${name}`); // expect: path-traversal
  fs.writeFileSync('/tmp/note', name); // ok
  fs.existsSync(name); // ok
  fs.rmSync(path.join(ROOT, path.basename(name))); // ok
  res.status(200).sendFile(path.resolve(ROOT, name)); // expect: path-traversal
  res.sendFile(name, { root: ROOT }); // ok
  res.render('pages/' + name); // expect: path-traversal
  res.render('page', { name }); // ok
  const options = { root: ROOT };
  res.sendFile(name, options); // ok
  req.files.photo.mv(ROOT + '/' + req.files.photo.name); // expect: path-traversal
});

const isInside = (name) => path.resolve(ROOT, name).startsWith(ROOT + path.sep);
function inside(name) {
  const file = path.resolve(ROOT, name);
  if (path.relative(ROOT, file).startsWith('..')) throw new Error('outside');
  return file;
}

app.get('/tests', (req, res) => {
  const { name } = req.query;
  const file = path.resolve(ROOT, name);
  if (file.startsWith(ROOT + '/')) fs.rmSync(file); // ok
  if (!file.startsWith(ROOT + '/')) fs.rmSync(file); // expect: path-traversal
  if (name.startsWith(ROOT)) fs.rmSync(name); // expect: path-traversal
  if (name.endsWith('.txt')) fs.rmSync(ROOT + name); // expect: path-traversal
  if (name.indexOf('..') === -1) fs.rmSync(ROOT + name); // ok
  if (isInside(name)) fs.rmSync(path.join(ROOT, name)); // ok
  fs.rmSync(ROOT + name.replace('../', '')); // expect: path-traversal
  fs.rmSync(ROOT + name.replace(/\.\.\//g, '')); // expect: path-traversal
  fs.rmSync(ROOT + name.replace(/[\\/]/g, '_')); // ok
  fs.rmSync(ROOT + name.replace(/\.\./g, '')); // ok
  fs.rmSync(ROOT + (['a', 'b'].includes(name.trim()) ? name.trim() : 'a')); // ok
  fs.rmSync(inside(name)); // ok
});

app.get('/later', (req, res) => {
  if (req.query.name.includes('..')) return res.sendStatus(400);
  const file = ROOT + req.query.name;
  fs.stat(file, () => fs.createReadStream(file)); // ok
  fs.createReadStream(ROOT + req.query.other); // expect: path-traversal
});
