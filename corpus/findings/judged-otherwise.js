// None of these lets outside data choose what the sink does, or ssalog cannot tell that it does.
const dns = require('dns/promises');
const fs = require('fs');
const { eq } = require('drizzle-orm');
const app = require('express')();
const { api, db, files, settings } = require('store');

async function refusePrivate(url) {
  const { address } = await dns.lookup(new URL(url).hostname.replace(/^\[|\]$/g, ''));
  if (address.startsWith('10.')) throw new Error('private');
}

function load(options) {
  fs.readFileSync('/keys/' + options.id); // ok
  fs.readFileSync('/keys/' + options.name); // expect: path-traversal
}

app.post('/urls', async (req) => {
  const { hook, tenant, link, page } = req.body;
  await refusePrivate(hook);
  await fetch(hook); // ok
  if (/^[a-z.]+$/.test(tenant) && tenant.endsWith('.example.com')) await fetch(`https://${tenant}/token`); // ok
  if (link.endsWith('.example.com')) await fetch(`https://${link}/token`); // expect: request-forgery
  const url = new URL(page);
  await fetch(url); // expect: request-forgery
  url.hostname = 'api.example.com';
  await fetch(url); // ok
});

app.get('/links', (req, res) => {
  if (req.query.app.startsWith('reader://')) res.redirect(req.query.app); // ok
  if (req.query.web.startsWith('https://')) res.redirect(req.query.web); // expect: open-redirect
});

app.post('/files', async (req, res) => {
  const options = req.body;
  options.id = null;
  load(options);
  if (!(await db.files.findFirst({ where: eq(files.id, req.query.id) }))) return;
  fs.readFileSync('/files/' + req.query.id); // ok
  res.render(api.search(req.query).template); // ok
});

app.get('/lists', (req, res) => {
  res.send(fs.readdirSync('images').filter((name) => name.endsWith('.png'))); // ok
  res.send(fs.readdirSync('images').join('<br>')); // expect: stored-xss
});

app.post('/texts', (req) => {
  const { a, b, c, d } = req.body;
  a.slice(0, settings.longest || 15).replace(/ +$/, ''); // ok
  b.slice(0, b.length - 1).replace(/ +$/, ''); // expect: redos
  (c?.substring(0, 500) || c).replace(/ +$/, ''); // ok
  req.headers.signature.replace(/#.*$/, ''); // ok
  d.replace(/#.*$/, ''); // expect: redos
});
