const AdmZip = require('adm-zip');
const { Liquid } = require('liquidjs');
const { createRequire } = require('module');
const d3 = require('d3');
const Swal = require('sweetalert2');
const app = require('express')();
const session = require('neo4j-driver').driver('bolt://db').session();

app.get('/a', (req, res) => {
  const { name } = req.query;
  session.run(`MATCH (u {name: '${name}'}) RETURN u`); // expect: sql-injection
  session.run('MATCH (u {name: $name}) RETURN u', { name }); // ok
  new Liquid().parseAndRender(name); // expect: code-injection
  new Liquid().parseAndRender('{{ name }}', { name }); // ok
  createRequire(__filename)(name); // expect: code-injection
  new AdmZip().addLocalFile('files/' + name); // expect: path-traversal
  Deno.readTextFile('files/' + name); // expect: path-traversal
  require('open-graph-scraper')({ url: name }); // expect: request-forgery
});

addEventListener('hashchange', (event) => {
  const name = decodeURIComponent(event.newURL);
  d3.select('p').html(name); // expect: dom-xss
  d3.select('p').text(name); // ok
  Swal.fire({ html: name }); // expect: dom-xss
  Swal.fire({ text: name }); // ok
  document.body.setAttribute('onclick', name); // expect: code-injection
  document.body.setAttribute('title', name); // ok
});
