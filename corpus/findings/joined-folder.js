const fs = require('fs');
const path = require('path');
const app = require('express')();
const WITH_SEPARATOR = path.join(process.env.DATA, 'notes/');
const WITHOUT = path.resolve(process.env.DATA, 'notes/');

app.post('/', (req) => {
  const file = path.resolve(req.body.file);
  if (file.startsWith(WITH_SEPARATOR)) fs.rmSync(file); // ok
  if (file.startsWith(WITHOUT)) fs.rmSync(file); // expect: path-traversal
});

app.post('/absolute', (req) => {
  const { user, name } = req.body;
  if (user.includes('..')) return;
  const folder = path.resolve('/srv', user), file = path.resolve(folder, name);
  if (file.startsWith(folder + path.sep)) fs.rmSync(file); // expect: path-traversal
});

app.post('/chosen', (req) => {
  const { folder, user, name } = req.body;
  const file = path.resolve(name);
  if (file.startsWith(path.join(folder, 'notes/'))) fs.rmSync(file); // expect: path-traversal
  if (file.startsWith(folder + '/notes/')) fs.rmSync(file); // expect: path-traversal
  if (!/^\w+$/.test(user)) return;
  const own = path.join(WITHOUT, user, name);
  if (own.startsWith(path.join(WITHOUT, user) + path.sep)) fs.rmSync(own); // ok
  if (file.startsWith(path.join(WITHOUT, user) + path.sep)) fs.rmSync(file); // ok
  if (path.resolve(own).startsWith(path.resolve(path.join(WITHOUT, user)) + path.sep)) fs.rmSync(own); // ok
});
