const User = require('mongoose').model('User');
const validator = require('validator');
const pool = new (require('pg').Pool)();

require('express')().post('/', (req) => {
  const { words, least, email, order } = req.body;
  User.find({ name: new RegExp(RegExp.escape(words)) }); // ok
  User.find({ $text: { $search: words }, age: { $gte: least } }); // ok
  User.find({ age: least }); // expect: nosql-injection
  if (validator.isEmail(email)) User.findOne({ email }); // ok
  User.find({ $expr: { $gt: ['$age', least] } }); // expect: nosql-injection
  pool.query('SELECT * FROM users ORDER BY id ' + (['ASC', 'DESC'].includes(order?.toUpperCase()) ? order.toUpperCase() : '')); // ok
});
