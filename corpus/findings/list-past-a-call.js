const fs = require('fs');
const path = require('path');
const app = require('express')();
let settings = require('settings');
onReload((fresh) => { settings = fresh; });
process.stdout.write = () => true;

function isAllowed(name) {
  const file = path.resolve(name);
  return settings.folders.some((folder) => file.startsWith(folder));
}

app.post('/', (req) => {
  if (isAllowed(req.body.file)) fs.rmSync(req.body.file); // ok
  fs.rmSync(req.body.other); // expect: path-traversal
});
