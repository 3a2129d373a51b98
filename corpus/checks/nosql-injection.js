const User = require('mongoose').model('User');
exports.login = (req, res) => {
  const { name, password } = req.body;
  User.findOne({ name, password }); // expect: nosql-injection
  User.deleteMany(req.query); // expect: nosql-injection
  User.findOne({ name: String(name), password: { $eq: password } }); // ok
  User.findOne({ name: name.trim() }); // ok
  User.findOne({ name: req.params.name }); // ok
  if (typeof name === 'string') User.findOne({ name }); // ok
};
