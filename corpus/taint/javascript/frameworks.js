// Handlers that are not written as `(req, res)`.
const { exec } = require('child_process');
const asyncHandler = require('express-async-handler');
const app = require('express')();

app.get('/wrapped', asyncHandler(async ({ query }) => exec(query.command))); // expect: command-injection
app.param('id', (req, res, next, id) => exec(id)); // expect: command-injection
app.use((req, res, next) => {
  res.locals.chosen = req.signedCookies.command;
  res.locals.fixed = 'ls';
  next();
});
app.get('/locals', (req, res) => {
  exec(res.locals.chosen); // expect: command-injection
  exec(res.locals.fixed); // ok
});

require('http').createServer().on('request', (incoming, outgoing) => exec(incoming.url)); // expect: command-injection
require('fastify')().route({ url: '/', handler: async (r) => exec(r.query.command) }); // expect: command-injection

exports.POST = async function POST(request) {
  exec((await request.json()).command); // expect: command-injection
};

exports.koa = async (ctx) => {
  exec(ctx.request.body.command); // expect: command-injection
  exec(ctx.querystring); // expect: command-injection
  const name = ctx.query.name;
  if (!/^\w+$/.test(name)) ctx.throw(400);
  exec(name); // ok
  ctx.state.command = ctx.query.command;
};
exports.later = async (ctx, next) => {
  exec(ctx.params.name); // expect: command-injection
  exec(ctx.state.command); // expect: command-injection
  exec(ctx.state.other); // ok
};
exports.draw = (ctx) => exec(ctx.path); // ok
