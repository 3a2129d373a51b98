const vm = require('node:vm');
const ejs = require('ejs');
const _ = require('lodash');

exports.handle = async (req, res, users) => {
  new Function('a', req.body.code); // expect: code-injection
  vm.runInNewContext('1 + ' + req.query.sum); // expect: code-injection
  vm.runInNewContext('1 + sum', { sum: req.query.sum }); // ok
  vm.runInNewContext('1 + ' + Number(req.query.sum)); // ok
  ejs.render('Hello ' + req.query.name); // expect: code-injection
  ejs.render('Hello <%= name %>', { name: req.query.name }); // ok
  _.template(req.body.layout); // expect: code-injection
  require('./plugins/' + req.params.name); // expect: code-injection
  await import(req.params.name); // expect: code-injection
  if (['csv', 'xml'].includes(req.params.name)) require('./plugins/' + req.params.name); // ok
  users.find({ $where: `this.name == '${req.query.name}'` }); // expect: code-injection
  users.find({ $where: 'this.active', name: req.query.name }); // ok
  eval(req.body.code); // ok
};

let last;
exports.remember = (req) => { last = req; };
exports.again = (req, res) => {
  last = req;
  if (['csv', 'xml'].includes(last.params.name)) require('./plugins/' + last.params.name); // ok
  require('./plugins/' + last.params.name); // expect: code-injection
};
