// Each of these schemas lets through more than a first look says.
const { exec } = require('child_process');
const fs = require('fs');
const { z } = require('zod');
const Joi = require('joi');
const { body } = require('express-validator');
const multer = require('multer');
const ajv = new (require('ajv'))();
const app = require('express')();
const fastify = require('fastify')();

const names = ['a'];
const loose = { id: { type: 'string' } };
const edited = { type: 'object', properties: { id: { type: 'integer' } } };
edited.properties.id = { type: 'string' };

app.post('/json', (req, res) => {
  const { a, b, c, d, e, f, g } = req.body;
  names.push(req.query.name);
  if (ajv.validate({ enum: names }, a)) exec(a); // expect: command-injection
  if (ajv.validate({ enum: [req.query.name, 'x'] }, b)) exec(b); // expect: command-injection
  if (ajv.validate({ type: 'object', properties: { id: { type: 'integer' }, ...loose } }, c)) exec(c.id); // expect: command-injection
  if (ajv.validate(edited, d)) exec(d.id); // expect: command-injection
  if (ajv.validate({ type: 'array', prefixItems: [{ type: 'string' }], items: { type: 'integer' } }, e)) exec(e[0]); // expect: command-injection
  if (ajv.validate({ $async: true, type: 'integer' }, f)) exec(f); // expect: command-injection
  if (ajv.validate({ ...loose, type: ['integer', 'null'] }, g)) exec('ls ' + g); // ok
});

app.post('/calls', async (req, res) => {
  const { a, b, c } = req.body;
  exec((await Joi.object({ type: 'number', id: Joi.string() }).validateAsync(a)).id); // expect: command-injection
  Joi.attempt(b, Joi.array().ordered(Joi.string()).items(Joi.number()));
  exec(b[0]); // expect: command-injection
  z.object({ id: z.number() }).extend({ ...require('shapes') }).parse(c);
  exec(c.id); // expect: command-injection
});

const id = z.object({ id: z.number() });
const unlessPatch = (schema) => (req, res, next) => {
  (req.method === 'PATCH' ? z.any() : schema).parse(req.body);
  next();
};
app.patch('/a', unlessPatch(id), (req, res) => exec(req.body.id)); // expect: command-injection

const sometimesStored = (schema) => (req, res, next) => {
  const query = schema.parse(req.query);
  if (req.method === 'GET') req.body = query;
  next();
};
app.post('/b', sometimesStored(id), (req, res) => exec(req.body.id)); // expect: command-injection

const merging = (schema) => (req, res, next) => {
  schema.parse(req.body);
  Object.assign(req.body, req.query);
  next();
};
app.post('/c', merging(id), (req, res) => exec(req.body.id)); // expect: command-injection

const plain = (schema) => (req, res, next) => next(void schema.parse(req.body));
app.post('/d', multer().none(), plain(id), (req, res) => exec('ls ' + req.body.id)); // ok
app.post('/e', plain(id), multer().none(), (req, res) => exec(req.body.id)); // expect: command-injection
app.post('/f', body('id').toInt(), body('id').customSanitizer(require('other')), (req, res) => exec(req.body.id)); // expect: command-injection
app.get('/g/:name([a-z0-9%]+)', (req, res) => fs.readFileSync('files/' + req.params.name)); // expect: path-traversal
app.get('/h/:id(\\d+)/:id', (req, res) => exec(req.params.id)); // expect: command-injection

const schema = { body: { type: 'object', properties: { id: { type: 'integer' } } } };
fastify.post('/i', { schema, attachValidation: true }, async (request) => exec(request.body.id)); // expect: command-injection
fastify.post('/j', { schema, preHandler: async (request) => { request.body.id = request.query.id; } }, async (request) => {
  exec(request.body.id); // expect: command-injection
});
const both = (req, res) => exec(req.body.id); // expect: command-injection
fastify.post('/k', { schema }, both);
app.post('/k', both);

app.param('page', (req, res, next) => {
  req.params.page = req.query.page ?? req.params.page;
  next();
});
app.get('/l/:page(\\d+)/:size(\\d+)', (req, res) => {
  exec('ls ' + req.params.page); // expect: command-injection
  exec('ls ' + req.params.size); // ok
});

fastify.post('/m', { schema, validatorCompiler: () => () => true }, async (request) => exec(request.body.id)); // expect: command-injection
fastify.post('/n', { schema: { cookies: schema.body } }, async (request) => exec(request.cookies.id)); // expect: command-injection
