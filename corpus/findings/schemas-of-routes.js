// What the schema of a route or of its middleware has accepted is doubtful in the handler.
const { exec } = require('child_process');
const { z } = require('zod');
const { celebrate, Joi, Segments } = require('celebrate');
const { body } = require('express-validator');
const { Type } = require('@sinclair/typebox');
const Ajv = require('ajv');
const app = require('express')();
const fastify = require('fastify')();

const replacing = (schema) => (req, res, next) => {
  const result = schema.safeParse(req.body);
  if (!result.success) return res.sendStatus(400);
  req.body = result.data;
  next();
};
app.post('/a', replacing(z.object({ n: z.number() })), (req, res) => exec('ls ' + req.body.n)); // ok
app.post('/b', replacing(z.object({ n: z.string() })), (req, res) => exec('ls ' + req.body.n)); // expect: command-injection

const whole = ({ schema }) => async (req, res, next) => {
  try {
    await schema.parseAsync({ body: req.body, query: req.query });
    next();
  } catch (error) {
    next(error);
  }
};
app.post('/c', whole({ schema: z.object({ body: z.object({ n: z.number() }) }) }), (req, res) => {
  exec('ls ' + req.body.n); // ok
  exec('ls ' + req.query.n); // expect: command-injection
});

const part = (schema, name = 'body') => (req, res, next) => {
  const { error } = schema.validate(req[name]);
  return error ? next(error) : next();
};
const count = Joi.object({ n: Joi.number() });
app.post('/d', part(count), (req, res) => exec('ls ' + req.body.n)); // ok
app.post('/e', part(count, 'query'), (req, res) => {
  exec('ls ' + req.query.n); // ok
  exec('ls ' + req.body.n); // expect: command-injection
});

// This one lets everything through.
const logging = (schema) => (req, res, next) => {
  if (!schema.safeParse(req.body).success) console.log('odd');
  next();
};
app.post('/f', logging(z.object({ n: z.number() })), (req, res) => exec('ls ' + req.body.n)); // expect: command-injection

app.post('/g', celebrate({ [Segments.BODY]: count, params: { id: Joi.string().uuid() } }), (req, res) => {
  exec('ls ' + req.body.n + req.params.id); // ok
  exec('ls ' + req.query.n); // expect: command-injection
});
app.post('/h', body('n').toInt(), (req, res) => exec('ls ' + req.body.n)); // ok
app.post('/i', body('n').isInt(), (req, res) => exec('ls ' + req.body.n)); // expect: command-injection
app.get('/j/:id(\\d+)/:name(.+)', (req, res) => {
  exec('ls ' + req.params.id); // ok
  exec('ls ' + req.params.name); // expect: command-injection
});

const fields = {
  type: 'object',
  properties: {
    n: { type: 'integer' },
    kind: { enum: ['a', 'b'] },
    word: { type: 'string', pattern: '^[a-z]+$' },
    start: { type: 'string', pattern: '^[a-z]+' },
    sizes: { type: 'array', items: { type: 'number' } },
  },
};
const fits = new Ajv().compile(fields);
app.post('/k', (req, res) => {
  exec('ls ' + req.body.n); // expect: command-injection
  if (!fits(req.body)) return;
  exec('ls ' + req.body.n + req.body.kind + req.body.word + req.body.sizes[0]); // ok
  exec('ls ' + req.body.start); // expect: command-injection
});

fastify.get('/l', { schema: { querystring: fields } }, async (request) => {
  exec('ls ' + request.query.n); // ok
  exec('ls ' + request.query.other); // expect: command-injection
  exec('ls ' + request.body.n); // expect: command-injection
});
fastify.route({
  method: 'POST',
  url: '/m',
  schema: { body: Type.Object({ n: Type.Number(), name: Type.String() }) },
  async handler(request) {
    exec('ls ' + request.body.n); // ok
    exec('ls ' + request.body.name); // expect: command-injection
  },
});

// One of this handler's routes has no schema.
async function shared(request) {
  exec('ls ' + request.body.n); // expect: command-injection
}
fastify.post('/n', { schema: { body: fields } }, shared);
fastify.post('/o', shared);

app.post('/p', (req, res) => {
  z.object({ sizes: z.array(z.number()), rows: z.array(z.object({ n: z.number() })) }).parse(req.body);
  exec('ls ' + req.body.sizes.join(' ') + req.body.rows[0].n); // ok
  exec('ls ' + req.body.rows[0].other); // expect: command-injection
});
app.post('/q', (req, res) => {
  Joi.attempt(req.body.list, Joi.array().items(Joi.number(), Joi.object({ name: Joi.string() })));
  exec('ls ' + req.body.list[0].name); // expect: command-injection
  z.object({ n: z.number() }).extend({ n: z.string() }).parse(req.query);
  exec('ls ' + req.query.n); // expect: command-injection
});
