// With this middleware a form can stand for any method.
const app = require('express')();

app.use(require('method-override')('_method'));
app.patch('/a', (req, res) => res.send('no ' + req.query.name)); // expect: reflected-xss
