const app = require('express')();
const ALLOWED = ['example.com'];

function hostOf(url) {
  try {
    return new URL(url).hostname;
  } catch {
    return '';
  }
}

function schemeOf(url) {
  return new URL(url).protocol;
}

app.post('/host', (req, res) => {
  if (ALLOWED.includes(hostOf(req.body.url))) fetch(req.body.url); // ok
});

app.post('/scheme', (req, res) => {
  if (['https:'].includes(schemeOf(req.body.url))) fetch(req.body.url); // expect: request-forgery
});
