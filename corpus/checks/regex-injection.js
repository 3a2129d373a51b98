const escapeRegExp = require('lodash/escapeRegExp');
exports.find = (req, res) => [
  new RegExp('^' + req.query.start), // expect: regex-injection
  { name: { $regex: req.query.start } }, // expect: regex-injection
  new RegExp(escapeRegExp(req.query.start)), // ok
  new RegExp(req.query.start.replace(/[.*+?^${}()|[\]\\]/g, '\\$&')), // ok
  new RegExp(req.query.start.replace(/[.]/g, '\\$&')), // expect: regex-injection
];
