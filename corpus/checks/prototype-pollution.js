const settings = {};
exports.store = (req, res) => {
  const { group, name, value } = req.body;
  settings[group][name] = value; // expect: prototype-pollution
  settings['of ' + group][name] = value; // ok
  settings[Number(group)][name] = value; // ok
  if (group in settings) settings[group][name] = value; // expect: prototype-pollution
  if (Object.hasOwn(settings, group)) settings[group][name] = value; // ok
  if (Object.prototype.hasOwnProperty.call(settings, group)) settings[group][name] = value; // ok
  if (group !== '__proto__') settings[group][name] = value; // ok
};

const bare = Object.create(null);
exports.withoutPrototype = (req, res) => {
  bare[req.body.group][req.body.name] = 1; // ok
};

function merge(to, from) {
  for (const key in from) {
    if (!from.hasOwnProperty(key)) continue;
    if (typeof from[key] === 'object' && to[key]) merge(to[key], from[key]);
    else to[key] = from[key]; // expect: prototype-pollution
  }
}
function carefulMerge(to, from) {
  for (const key of Object.keys(from)) {
    if (key === '__proto__') continue;
    if (typeof from[key] === 'object') carefulMerge(to[key], from[key]);
    else to[key] = from[key]; // ok
  }
}
function trimAll(tree) {
  for (const key in tree) tree[key] = typeof tree[key] === 'object' ? trimAll(tree[key]) : tree[key].trim(); // ok
  return tree;
}
exports.merged = (req, res) => [merge({}, req.body), carefulMerge({}, req.body), trimAll(req.body)];

exports.halfCareful = (req, res) => {
  let inner = {};
  for (const key of req.body.path.split('.')) {
    if (key === '__proto__') return;
    inner = inner[key];
  }
  inner[req.body.name] = 1; // expect: prototype-pollution
};
const REFUSED = ['__proto__', 'constructor', 'prototype'];
exports.careful = (req, res) => {
  const keys = req.body.path.split('.');
  if (keys.some((key) => REFUSED.includes(key))) return;
  let inner = {};
  for (const key of keys) inner = inner[key];
  inner[req.body.name] = 1; // ok
};

const owns = (object, key) => Object.prototype.hasOwnProperty.call(object, key);
function blend(target, source) {
  for (const key in source) {
    if (!owns(source, key)) continue;
    if (typeof source[key] === 'object') blend(target[key], source[key]);
    else target[key] = source[key]; // expect: prototype-pollution
  }
}
const notes = {};
exports.edit = (req, res) => {
  blend({}, req.body);
  notes[req.params.id].title = req.body.title; // expect: prototype-pollution
  Object.assign(notes[req.params.id], req.body); // expect: prototype-pollution
};
