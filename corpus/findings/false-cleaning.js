// Tests and calls that look as if they made data harmless, and do not.
const fs = require('fs'), path = require('path'), net = require('net'), pool = new (require('pg').Pool)();
const ROOT = path.resolve('files');

exports.decodedLater = (req, res) => {
  if (req.url.includes('..')) return;
  fs.readFileSync(path.join(ROOT, req.url)); // ok
  fs.readFileSync(path.join(ROOT, decodeURIComponent(req.url))); // expect: path-traversal
};
exports.neverResolved = (req, res) => {
  const file = ROOT + '/' + req.query.name;
  if (file.startsWith(ROOT + path.sep)) fs.readFileSync(file); // expect: path-traversal
};
exports.fromRoot = (req, res) => fs.readFileSync(path.join(ROOT, path.normalize('/' + req.query.name))); // ok
exports.unescaped = (req, res) => res.send('<p>' + unescape(req.query.name)); // expect: reflected-xss
exports.namedLength = (req, res) => {
  pool.query(`SELECT * FROM t LIMIT ${req.query.length}`); // expect: sql-injection
  pool.query(`SELECT * FROM t LIMIT ${req.query.name.length}`); // ok
};
exports.hosts = (req, res) => {
  fetch(`https://${encodeURIComponent(req.query.host)}/`); // expect: request-forgery
  if (net.isIP(req.query.address)) fetch('http://' + req.query.address); // expect: request-forgery
};
exports.parsed = (req, res) => require('mongoose').model('User').find(JSON.parse(req.params.filter)); // expect: nosql-injection
exports.eachOne = (req, res) => [req.query.name].forEach((name) => fs.unlinkSync(name)); // expect: path-traversal
exports.inPage = () => { location.href = new URL(location.href).searchParams.get('next'); }; // expect: dom-xss
