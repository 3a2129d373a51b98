// A URL stays on its site only if it starts with one slash, and its host can be assigned.
const axios = require('axios');
const app = require('express')();
const W = /^\w+$/;

app.post('/1', async (req, res, next) => { const x = req.body.x; if (!x.startsWith('//')) res.redirect(x); }); // expect: open-redirect
app.post('/2', async (req, res, next) => { const x = req.body.x; if (x.startsWith('//')) return; await fetch(x); }); // expect: request-forgery
app.post('/3', async (req, res, next) => { const x = req.body.x; if (x.startsWith('http') || x.startsWith('//')) return; res.redirect(x); }); // expect: open-redirect
app.post('/4', async (req, res, next) => { const x = req.body.x; if (x.startsWith('/') && !x.startsWith('//') && !x.includes('\\')) res.redirect(x); }); // ok
app.post('/5', async (req, res, next) => { const x = req.body.x; if (x[0] !== '/' || x[1] === '/' || x[1] === '\\') return; res.redirect(x); }); // ok
app.post('/6', async (req, res, next) => { const x = req.body.x; const u = new URL('https://example.com'); u.hostname = x; await fetch(u); }); // expect: request-forgery
app.post('/7', async (req, res, next) => { const x = req.body.x; const u = new URL('https://example.com'); u.hostname = x; await fetch(u.href); }); // expect: request-forgery
app.post('/8', async (req, res, next) => { const x = req.body.x; const u = new URL('https://example.com'); u.hostname = x; await axios.get(u); }); // expect: request-forgery
