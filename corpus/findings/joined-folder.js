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
