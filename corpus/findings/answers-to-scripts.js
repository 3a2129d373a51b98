// A browser opens the answer to a link or a form as a page, and neither can send PUT, PATCH or DELETE.
const app = require('express')();

app.patch('/a', (req, res) => load().then(() => res.send('no ' + req.query.name))); // ok
app.post('/b', (req, res) => res.send('no ' + req.query.name)); // expect: reflected-xss

const both = (req, res) => res.send('no ' + req.query.name); // expect: reflected-xss
app.delete('/c', both);
app.get('/c', both);

const called = (req, res) => res.send('no ' + req.query.name); // expect: reflected-xss
app.put('/d', called);
app.post('/d', (req, res) => called(req, res));

const mounted = (req, res) => res.send('no ' + req.query.name); // expect: reflected-xss
app.put('/e', mounted);
app.use('/e', mounted);
