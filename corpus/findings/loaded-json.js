const path = require('path');

require('express')().get('/', (req) => {
  require(`./languages/${req.query.name}.json`); // expect: path-traversal
  require(path.join(__dirname, req.query.name, 'all.json')); // expect: path-traversal
  require(path.join(__dirname, req.query.name, 'all.js')); // expect: code-injection
  import(`./languages/${req.query.name}.json`); // expect: code-injection
  require('./languages/' + req.query.name + (req.query.raw ? '.json' : '')); // expect: code-injection
});
