const fs = require('fs');
const { exec } = require('child_process');
const app = require('express')();

function inspect(file, discard = false) {
  if (discard) fs.unlinkSync(file); // ok
}
function open(file, mode) {
  switch (mode) {
    case 'read': return fs.readFileSync(file); // expect: path-traversal
    case 'drop': return fs.rmSync(file); // ok
  }
}
function later(name, options) {
  if (options?.now) setImmediate(() => exec('lp ' + name)); // ok
}
function label(text, { escape = true } = {}) {
  if (escape) text = encodeURIComponent(text);
  return text;
}
function either(file, discard) {
  if (discard) fs.unlinkSync(file); // expect: path-traversal
}
function reassigned(file, discard) {
  if (file.length > 9) discard = true;
  if (discard) fs.unlinkSync(file); // expect: path-traversal
}
function inLoop(files, discard) {
  for (const file of files) {
    if (discard) fs.unlinkSync(file); // expect: path-traversal
    discard = true;
  }
}
function defaulted(file, options = {}) {
  Object.assign(options, app.locals.defaults);
  if (options.discard) fs.unlinkSync(file); // expect: path-traversal
}
function aliased(file, options) {
  const chosen = app.locals.verbose ? options : app.locals;
  chosen.discard = true;
  if (options.discard) fs.unlinkSync(file); // expect: path-traversal
}
function retried(file, discard) {
  if (discard) fs.unlinkSync(file); // expect: path-traversal
  else retried(file, true);
}
function closedOver(file, discard) {
  [1].forEach(() => { discard = true; });
  if (discard) fs.unlinkSync(file); // expect: path-traversal
}
function answer(name, done) {
  if (done) done(null, name);
}
function print(name, done) {
  if (!done) throw new Error('no callback');
  exec('lp ' + name, done); // expect: command-injection
}
const carts = new Map();
const cartOf = (id) => carts.get(id) ?? carts.set(id, []).get(id);
function order(id, item, isLast) {
  const cart = cartOf(id);
  cart.push(item);
  if (isLast) exec('lp ' + cart.join(' ')); // expect: command-injection
}
const answered = require('util').promisify(answer);

app.get('/', async (req, res) => {
  const { file, name } = req.query;
  inspect(file);
  inspect(file, false);
  inspect('/tmp/download', true);
  open(file, 'read');
  open('/tmp/download', 'drop');
  later(name);
  later(name, { now: false });
  later('report', { now: true });
  res.send('<b>' + label(name)); // ok
  res.send('<b>' + label(name, { bold: true })); // ok
  res.send('<b>' + label(name, { escape: false })); // expect: reflected-xss
  res.send('<b>' + label(name, { ...app.locals })); // expect: reflected-xss
  either(file, false);
  either(file, true);
  reassigned(file, false);
  inLoop([file], false);
  defaulted(file);
  aliased(file, { discard: false });
  retried(file, false);
  closedOver(file, false);
  require('util').promisify(print)(name);
  order(1, name);
  order(1, 'receipt', true);
  exec('lp ' + (await answered(name))); // expect: command-injection
});
module.exports = { inspect, open, later, label };
