// Middleware that sanitizes all of one part of a request makes its flows doubtful, and no others.
const { exec } = require('child_process');
const sanitizeHtml = require('sanitize-html');
const app = require('express')();

app.use((req, res, next) => {
  for (const name in req.query) req.query[name] = sanitizeHtml(req.query[name]);
  next();
});

app.post('/', (req, res) => {
  res.send('<p>' + req.query.name); // ok
  res.send('<p>' + req.body.name); // expect: reflected-xss
  exec('ls ' + req.query.name); // expect: command-injection
  req.body.text.replace(/^<b>.*?<\/b>/, (bold) => bold.match(/<b>(.*?)<\/b>/)[1]); // ok
});
