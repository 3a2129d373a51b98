const app = require('express')();

app.get('/sinks', (req, res) => {
  const { next } = req.query;
  res.redirect(next); // expect: open-redirect
  res.redirect(302, next || '/'); // expect: open-redirect
  res.redirect('/' + next); // expect: open-redirect
  res.writeHead(302, { Location: next }); // expect: open-redirect
  res.setHeader('location', next); // expect: open-redirect
  res.setHeader('X-Next', next); // ok
  res.redirect('/pages/' + next); // ok
  res.redirect(`/login?next=${next}`); // ok
  res.redirect(require('url').format({ pathname: '/login', query: req.query })); // ok
  res.redirect('https://' + req.headers.host + req.url); // ok
  res.redirect(req.get('Referer')); // ok
});

const leave = (outgoing, target) => outgoing.redirect(target); // expect: open-redirect
app.get('/helper', (a, b) => leave(b, a.query.next));

app.get('/tests', (req, res) => {
  let { next } = req.query;
  if (next.startsWith('/')) res.redirect(next); // expect: open-redirect
  if (new URL(next, 'https://example.com').origin === 'https://example.com') res.redirect(next); // ok
  if (!next.startsWith('/account/')) next = '/';
  res.redirect(next); // ok
});
