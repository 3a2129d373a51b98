const { exec } = require('child_process');
const fs = require('fs');
const formidable = require('formidable');
const { Strategy } = require('passport-local');
const app = require('express')();
const server = require('@hapi/hapi').server();

server.route({ method: 'POST', path: '/a', handler: (request, h) => exec('ls ' + request.payload.folder) }); // expect: command-injection
server.route({ method: 'GET', path: '/b', handler: (request, h) => h.redirect(request.query.next) }); // expect: open-redirect

new Strategy((username, password, done) => exec('id ' + username)); // expect: command-injection

app.post('/d', async (req) => {
  const [, files] = await formidable({}).parse(req);
  exec('file ' + files.photo[0].originalFilename); // expect: command-injection
});

app.post('/c', (req, res) => {
  exec('file ' + req.files.avatar[0].originalname); // expect: command-injection
  exec('convert in out.' + req.file.mimetype.split('/')[1]); // expect: command-injection
  fs.unlinkSync(req.files.avatar[0].path); // ok
  formidable({}).parse(req, (error, fields, files) => {
    fs.writeFileSync('uploads/' + files.photo[0].originalFilename, ''); // expect: path-traversal
  });
});

server.route({ method: 'POST', path: '/e', handler: (given) => exec('ls ' + given.payload.folder) }); // expect: command-injection
exports.handler = async (event) => exec('ls ' + event.queryStringParameters.folder); // expect: command-injection
Bun.serve({ fetch: (given) => exec('ls ' + given.headers.get('folder')) }); // expect: command-injection
require('http2').createServer().on('stream', (stream, headers) => exec('ls ' + headers[':path'])); // expect: command-injection
require('net').createServer((peer) => {
  peer.on('data', (bytes) => exec('ls ' + bytes)); // expect: command-injection
  peer.on('close', (failed) => exec('log ' + failed)); // ok
});

const io = require('socket.io')(3000);
io.use((socket, next) => {
  socket.data.name = socket.handshake.auth.name;
  next();
});
io.on('connection', (socket) => exec('id ' + socket.data.name)); // expect: command-injection
