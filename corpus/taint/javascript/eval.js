const app = require('express')();
app.post('/run', ({ body }, res) => {
  res.json(eval('1 + 1')); // ok
  res.json(eval(body.code)); // expect: command-injection
});
