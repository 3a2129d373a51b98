// The fields of a request travel together, and are still overwritten one by one.
const { exec } = require('child_process');

function fromQuery(request) {
  exec(request.query.name); // ok
}

function fromBody(request) {
  exec(request.body.name); // expect: command-injection
}

exports.handle = (req) => {
  req.query = { name: 'fixed' };
  fromQuery(req);
  fromBody(req);
  exec(req.method); // ok
};
