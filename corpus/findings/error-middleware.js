// What a handler throws, or passes to `next`, gets to the middleware that takes errors.
const express = require("express"), { exec } = require("child_process");
const app = express();

app.get("/passed", (req, res, next) => next({ passed: req.query.id }));
app.get("/thrown", (req) => { throw { thrown: req.query.id }; });
app.get("/rejected", async (req) => { throw { rejected: req.query.id }; });
app.get("/handed", (req, res, next) => { Promise.reject({ handed: req.query.id }).catch(next); });
app.get("/caught", (req) => { try { throw { caught: req.query.id }; } catch { return; } });
app.get("/returned", (req) => ({ returned: req.query.id }));

app.use((req, res, next) => { exec("log " + req.passed); next(); }); // ok
app.use((error, req, res, next) => {
  exec("log " + error.passed); // expect: command-injection
  exec("log " + error.thrown); // expect: command-injection
  exec("log " + error.rejected); // expect: command-injection
  exec("log " + error.handed); // expect: command-injection
  exec("log " + error.caught); // ok
  exec("log " + error.returned); // ok
});

const fastify = require("fastify")();
fastify.get("/", async (request) => { throw new Error("no such " + request.query.id); });
fastify.setErrorHandler((error) => exec("log " + error.message)); // expect: command-injection

const { Hono } = require("hono"), hono = new Hono();
hono.get("/", (c) => { throw new Error("no such " + c.req.query("id")); });
hono.onError((error) => exec("log " + error.message)); // expect: command-injection

class Missing extends Error { constructor(id) { super("no such " + id); } }
class Refused extends Error {}
app.get("/heirs", (req) => {
  exec("log " + new Missing(req.query.id).message); // expect: command-injection
  exec("log " + new Refused(req.query.id).message); // expect: command-injection
  exec("log " + new Missing("page").message); // ok
});

class Row extends require("some-orm").Model { constructor(kind) { super(); this.kind = kind; } }
app.get("/row", (req) => exec("log " + new Row(req.query.kind).table)); // ok

const koa = new (require("koa"))();
koa.use(async (ctx, next) => {
  try {
    await next();
  } catch (error) {
    exec("log " + error.late); // expect: command-injection
    exec("log " + error.own); // ok
  }
});
koa.use(async (ctx) => { throw { late: ctx.query.id, own: "a" }; });
koa.on("error", (error) => exec("log " + error.late)); // expect: command-injection

const strict = new (require("koa"))(), router = new (require("@koa/router"))();
router.get("/a", async (ctx, next) => { await next().catch((error) => exec("log " + error.late)); }); // ok
router.get("/b", (ctx) => ctx.assert(false, 400, "no such " + ctx.query.id));
strict.on("error", (error) => {
  exec("log " + error.message); // expect: command-injection
  exec("log " + error.status); // ok
});
