const app = require('express')();
const he = require('he');
const users = require('user-store');

const page = (body) => `<html><body>${body}</body></html>`;
const safe = (text) => text.replace(/&/g, '&amp;').replace(/</g, '&lt;');

app.get('/express', async (req, res) => {
  const { name } = req.query;
  res.send('Hello ' + name); // expect: reflected-xss
  res.status(404).send(page(req.params.id)); // expect: reflected-xss
  res.send(JSON.stringify(req.query)); // expect: reflected-xss
  res.send(page(name.replace('<', ''))); // expect: reflected-xss
  res.send(page('Hello')); // ok
  res.send(page(safe(name))); // ok
  res.send(page(he.encode(name))); // ok
  res.send(page(encodeURIComponent(name))); // ok
  res.send(`${name.length} letters`); // ok
  res.send({ name }); // ok
  res.send(req.body); // ok
  res.send(Object.assign({}, req.body)); // ok
  res.json(name); // ok
  res.render('hello', { name }); // ok
  res.send(await users.load(name)); // ok
  res.send(req.headers['user-agent']); // ok
});

app.get('/text', (req, res) => res.type('text/plain').send(req.query.name)); // ok

require('http').createServer((incoming, outgoing) => {
  outgoing.writeHead(200, { 'Content-Type': 'text/html' });
  setTimeout(() => outgoing.end(page(decodeURIComponent(incoming.url)))); // expect: reflected-xss
});

require('http').createServer((incoming, outgoing) => {
  outgoing.setHeader('Content-Type', 'application/json');
  outgoing.end(`"${incoming.url}"`); // ok
});

exports.plain = (request, reply) => reply.send(request.query.name); // ok
exports.page = (request, reply) => reply.type('text/html').send(request.query.name); // expect: reflected-xss
