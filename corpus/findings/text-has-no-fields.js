const app = require('express')();
function leave(res, target) {
  if (target.hasOwnProperty('external')) return res.redirect(target.external); // ok
  res.redirect(target); // expect: open-redirect
}
app.get('/a', (req, res) => leave(res, new URL(req.query.to).href));
app.get('/b', (req, res) => res.redirect(/^\/(?![\/\\])/.test(req.query.to) ? req.query.to : '/')); // ok
