const { exec } = require('child_process');
const tools = {};
for (const name of ['ls', 'du']) {
  tools[name] = function (dir, flags) {
    exec(`${name} ${dir}`); // expect: command-injection
    exec(`${name} ${flags}`); // ok
  };
}
tools.log = function log(what, text) {};
exports.list = (req) => {
  tools.ls(req.query.dir, '-l');
  tools.log('flags', req.query.flags);
};

const settings = { open(name) {} };
const set = (key, value) => { settings[key] = value; };
for (const value of [
  (line) => exec(line), // ok
  () => 1, () => 2, () => 3, () => 4, () => 5, () => 6, () => 7, () => 8,
]) set(process.argv[2], value);
exports.open = (req) => settings.open(req.query.name);

function View(name) {
  this.name = name;
  exec(name); // expect: command-injection
}
const table = { View, parse: (text) => exec(text) }; // expect: command-injection
exports.parse = (req) => {
  const parse = table[process.argv[2]];
  parse(req.query.text);
};
