// Tasks answer through their last parameter, and a library takes the answer on.
const { exec } = require('child_process');
const async = require('async');
const Q = require('q');
const app = require('express')();

app.get('/waterfall', (req, res) => {
  async.waterfall(
    [
      (next) => next(null, req.query.name, 'fixed'),
      (name, fixed, next) => {
        exec('ls ' + name); // expect: command-injection
        exec('ls ' + fixed); // ok
        next(null, name.length, name);
      },
      async (length, name) => {
        exec('ls ' + length); // ok
        return name.trim();
      },
    ],
    (error, last) => {
      exec('ls ' + last); // expect: command-injection
      exec('ls ' + error); // ok
    },
  );
});

function nameOf(req, done) {
  setImmediate(() => done(null, req.body.name));
}

app.get('/handed-on', (req, res) => {
  async.waterfall([(next) => nameOf(req, next), (name, next) => exec('ls ' + name, next)]); // expect: command-injection
});

app.get('/side-by-side', async (req, res) => {
  async.parallel({ given: (done) => done(null, req.query.a), own: (done) => done(null, 'a') }, (error, all) => {
    exec('ls ' + all.given); // expect: command-injection
    exec('ls ' + all.own); // ok
  });
  const [own, given] = await async.series([(done) => done(null, 'a'), (done) => done(null, req.query.a)]);
  exec('ls ' + given); // expect: command-injection
  exec('ls ' + own); // ok
  async.auto({
    given: (done) => done(null, req.query.a),
    own: (done) => done(null, 'a'),
    both: ['given', 'own', (earlier, done) => {
      exec('ls ' + earlier.given); // expect: command-injection
      exec('ls ' + earlier.own); // ok
    }],
  });
});

app.get('/each', (req, res) => {
  async.map(req.body.names, (name, done) => done(null, name), (error, names) => exec('ls ' + names[0])); // expect: command-injection
  async.map(req.body.names, (name, done) => done(null, name.length), (error, sizes) => exec('ls ' + sizes[0])); // ok
});

const given = async.queue((job, done) => exec('ls ' + job.folder, done)); // expect: command-injection
const own = async.queue((job, done) => exec('ls ' + job.folder, done)); // ok
app.get('/later', (req, res) => {
  given.push({ folder: req.query.folder });
  own.push({ folder: 'logs' });
  const deferred = Q.defer();
  deferred.resolve(req.query.folder);
  deferred.promise.then((folder) => exec('ls ' + folder)); // expect: command-injection
});

function later(value) {
  const deferred = Q.defer();
  setImmediate(() => deferred.resolve(value));
  return deferred.promise;
}
app.get('/apart', async (req, res) => {
  later(req.query.folder).then((folder) => exec('ls ' + folder)); // expect: command-injection
  later('logs').then((folder) => exec('ls ' + folder)); // ok
  async.waterfall([(next) => next(new Error('no'), req.query.a), (a, next) => exec(a)]); // ok
  async.retry({ times: 3 }, (done) => done(null, req.query.a), (error, a) => exec(a)); // expect: command-injection
  exec((await async.auto({ a: (done) => done(null, req.query.a) }, 2)).a); // expect: command-injection
  async.eachOf(req.body, (value, key) => exec(key)); // expect: command-injection
});

app.get('/failed', async (req, res) => {
  async.waterfall([(next) => next(new Error(req.query.a)), (next) => next(null, 'a')], (error, own) => {
    exec('log ' + error.message); // expect: command-injection
    exec('log ' + own); // ok
  });
  await async.series([async () => { throw req.query.a; }]).catch((error) => exec('log ' + error)); // expect: command-injection
  async.waterfall([async.apply((own, given) => exec('ls ' + given), 'a', req.query.a)]); // expect: command-injection
  async.waterfall([async.apply((own, given) => exec('ls ' + own), 'a', req.query.a)]); // ok
});

app.get('/each-failed', (req, res) => {
  async.each(req.body.names, (name, done) => done(name), (error) => exec('log ' + error)); // expect: command-injection
});
