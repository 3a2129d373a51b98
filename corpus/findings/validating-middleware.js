// What a route's middleware has tested is doubtful in its handler.
const { exec } = require('child_process');
const { body, param, validationResult } = require('express-validator');
const app = require('express')();

function numericId(req, res, next) {
  if (!/^\d+$/.test(req.params.id)) return next(new Error('bad id'));
  next();
}

app.get('/a/:id', numericId, (req, res) => {
  exec('ls ' + req.params.id); // ok
  exec('ls ' + req.query.name); // expect: command-injection
});

// One of this handler's routes lacks the test.
function show(req, res) {
  exec('cat ' + req.params.id); // expect: command-injection
}
app.get('/b/:id', numericId, show);
app.get('/c/:id', show);

// Nor does a direct call pass it.
function count(req, res) {
  exec('wc ' + req.params.id); // expect: command-injection
}
app.get('/d/:id', numericId, count);
app.get('/e/:id', (req, res) => count(req, res));

// This one hands on what fails the test, too.
function lenient(req, res, next) {
  if (/^\d+$/.test(req.params.id)) return next();
  console.warn('odd id');
  setImmediate(next);
}
app.get('/f/:id', lenient, (req, res) => exec('ls ' + req.params.id)); // expect: command-injection

const catching = (middleware) => async (req, res, next) => {
  try {
    await middleware(req, res, next);
  } catch (error) {
    next(error);
  }
};
const checks = {
  kind: catching(async (req, res, next) => {
    if (!['new', 'old'].includes(req.query.kind)) return res.sendStatus(400);
    load().then(() => next()).catch(next);
  }),
};
app.get('/g', [checks.kind], (req, res) => exec('ls ' + req.query.kind)); // ok

function heed(req, res, next) {
  if (!validationResult(req).isEmpty()) return res.sendStatus(400);
  next();
}
app.post('/h/:id', param('id').trim().isInt(), body('name').isString(), body('tag').not().isInt(), heed, (req, res) => {
  exec('ls ' + req.params.id); // ok
  exec('ls ' + req.body.name); // expect: command-injection
  exec('ls ' + req.body.tag); // expect: command-injection
});
app.post('/i', [body('user.id').isUUID()], (req, res) => {
  if (!validationResult(req).isEmpty()) return res.sendStatus(400);
  exec('ls ' + req.body.user.id); // ok
});
// Nobody asks for the verdict.
app.post('/j/:id', param('id').isInt(), (req, res) => exec('ls ' + req.params.id)); // expect: command-injection
// The verdict stops nothing, or is read before the test.
app.post('/k/:id', param('id').isInt(), (req, res) => {
  if (!validationResult(req).isEmpty()) res.sendStatus(400);
  exec('ls ' + req.params.id); // expect: command-injection
});
app.post('/l/:id', heed, param('id').isInt(), (req, res) => exec('ls ' + req.params.id)); // expect: command-injection
app.post('/m/:id', param('id').isAlpha('en-US', { ignore: ' ;' }), heed, (req, res) => exec('ls ' + req.params.id)); // expect: command-injection

// The test may be skipped, or undone.
const unlessGet = (middleware) => (req, res, next) => (req.method === 'GET' ? next() : middleware(req, res, next));
app.get('/n/:id', unlessGet(numericId), (req, res) => exec('ls ' + req.params.id)); // expect: command-injection
app.get('/o/:id', process.env.STRICT ? numericId : require('cors')(), (req, res) => exec('ls ' + req.params.id)); // expect: command-injection
function loading(req, res, next) {
  if (/^\d+$/.test(req.params.id)) return next();
  load((error) => next(error));
}
app.get('/p/:id', loading, (req, res) => exec('ls ' + req.params.id)); // expect: command-injection
function renaming(req, res, next) {
  req.params.id = req.query.id;
  next();
}
app.get('/q/:id', numericId, renaming, (req, res) => exec('ls ' + req.params.id)); // expect: command-injection

const mounted = (req, res) => exec('ls ' + req.params.id); // expect: command-injection
app.get('/r/:id', numericId, mounted);
app.use('/s/:id', mounted);

require('fastify')().get('/:id', { onResponse: numericId }, (req, reply) => exec('ls ' + req.params.id)); // expect: command-injection
