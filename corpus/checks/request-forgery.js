const https = require('https');
const axios = require('axios');
const API = 'https://api.example.com/v1/';
const settings = { origin: 'https://example.com', pages: 'https://example.com/pages/' };
const client = axios.create();

exports.sinks = async (req, res) => {
  const { url, host, id } = req.query;
  const page = await fetch(url); // expect: request-forgery
  fetch((await page.json()).next); // ok
  axios.get(`https://${host}/status`); // expect: request-forgery
  axios.get('https://api.example.com' + id); // expect: request-forgery
  axios.get(`https://api.example.com/users/${id}`); // ok
  axios.get(API + id); // ok
  axios.get(process.env.API + '/' + id); // ok
  axios.get(`${process.env.API}${req.url}`); // ok
  axios.get(settings.pages + id); // ok
  axios.get(settings.origin + id); // expect: request-forgery
  axios.get([settings.origin, 'users', id].join('/')); // ok
  axios.post(API, { url }); // ok
  axios({ url, method: 'GET' }); // expect: request-forgery
  axios({ url: API, data: req.body }); // ok
  client.get(url); // expect: request-forgery
  https.request({ hostname: host, path: '/' }); // expect: request-forgery
  https.request({ hostname: 'example.com', path: url }); // ok
  const search = new URL(API);
  search.searchParams.set('id', id);
  fetch(search); // ok
};

function isOurs(url) {
  return new URL(url).hostname === 'example.com';
}

exports.tests = (req, res, hosts) => {
  const { url } = req.query;
  if (url.startsWith('https://example.com/')) fetch(url); // ok
  if (url.startsWith('https://example.com')) fetch(url); // expect: request-forgery
  if (url.includes('example.com')) fetch(url); // expect: request-forgery
  if (isOurs(url)) fetch(url); // ok
  const parsed = new URL(url);
  if (parsed.protocol === 'https:') fetch(parsed); // expect: request-forgery
  if (hosts.includes(parsed.hostname)) fetch(parsed.href); // ok
};

// A job may pick the data up later.
let last;
exports.remember = (req, res) => { last = req.query.url; };
exports.repeat = (req, res) => fetch(last); // expect: request-forgery
exports.start = () => fetch(last); // expect: request-forgery
