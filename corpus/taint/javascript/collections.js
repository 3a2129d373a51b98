const cp = require('child_process');
exports.map = (req) => {
  const lines = new Map();
  lines.set('theirs', req.query.line);
  lines.set('ours', 'ls');
  cp.exec(lines.get('theirs')); // expect: command-injection
  cp.exec(lines.get('ours')); // ok
  for (const key of lines.keys()) cp.exec(key); // ok
  lines.clear();
  cp.exec(lines.get('theirs')); // ok
};
exports.table = (req) => {
  const known = { up: 'uptime' };
  cp.exec(known[req.query.name]); // ok
};
exports.keys = (req) => {
  for (const name in req.query) cp.exec(name); // expect: command-injection
};
function quoteAll(words) {
  const quoted = [];
  words.forEach((word) => quoted.push(`"${word}"`));
  return quoted.join(' ');
}
exports.captured = (req) => {
  cp.exec(quoteAll([req.query.word])); // expect: command-injection
  cp.exec(quoteAll(['ls'])); // ok
};
function second(...words) { return words[1]; }
exports.rest = (req) => {
  cp.exec(second('ls', req.query.word)); // expect: command-injection
  cp.exec(second(req.query.word, 'ls')); // ok
};
function* each(words) { for (const word of words) yield word; }
exports.generator = (req) => {
  for (const word of each(req.body.words)) cp.exec(word); // expect: command-injection
  for (const word of each(['ls'])) cp.exec(word); // ok
};
