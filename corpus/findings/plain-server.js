var fs = require('fs'), path = require('path'), url = require('url');
var ROOT = path.resolve('www') + path.sep;
var server = require('http').createServer();

server.addListener('request', function (asked, answer) {
  var file = path.join(ROOT, asked.url), next = url.parse(asked.url, true).query.next;
  if (file.slice(0, ROOT.length) === ROOT) fs.readFileSync(file); // ok
  if (file.slice(1, ROOT.length) === ROOT) fs.readFileSync(file); // expect: path-traversal
  answer.writeHead(302, { Location: next }); // expect: open-redirect
  if (next.charAt(0) !== '/' || next.charAt(1) === '/' || next.charAt(1) === '\\') return;
  answer.writeHead(302, { Location: next }); // ok
});

server.on('request', function (req, res) {
  var file = path.join(ROOT, req.url), other = path.join(ROOT, req.url, 'a');
  if (!file.startsWith(ROOT) || !other.startsWith(ROOT)) return res.send(404, 'No ' + req.query.name); // expect: reflected-xss
  fs.stat(file, function (error, found) {
    if (found.isDirectory()) file += '/index.html';
    fs.createReadStream(file); // ok
    if (error) other = req.query.fallback;
    fs.createReadStream(other); // expect: path-traversal
  });
});

server.on('request', function (req, res) {
  var folder = req.query.folder, counts = {}, settings = {};
  if (!/^\w+$/.test(folder)) return;
  setInterval(function () {
    fs.readdirSync(folder); // expect: path-traversal
    folder = req.query.next;
  }, 1000);
  var key = req.query.key;
  if (!Object.hasOwn(counts, key)) counts[key] = {};
  counts[key][req.query.name] = 1; // ok
  settings[key][req.query.name] = 1; // expect: prototype-pollution
});
