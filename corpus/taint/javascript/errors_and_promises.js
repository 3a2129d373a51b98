const cp = require('child_process');
function find(name) {
  if (name.length > 9) throw new Error('no ' + name);
  return 'ls';
}
function indirect(name) { return find(name); }
exports.thrown = (req) => {
  try {
    cp.exec(indirect(req.query.name)); // ok
  } catch (error) {
    cp.exec('logger ' + error.message); // expect: command-injection
  }
};
async function later(name) { return find(name); }
exports.rejected = async (req) => {
  try {
    cp.exec(await later(req.query.name)); // ok
  } catch (error) {
    cp.exec('logger ' + error.message); // expect: command-injection
  }
};
function delayed(value) {
  return new Promise((resolve) => setTimeout(() => resolve(value), 10));
}
exports.chained = (req) => {
  delayed({ line: req.query.line, shell: 'sh' }).then((job) => {
    cp.exec(job.shell); // ok
    cp.exec(job.line); // expect: command-injection
  });
  delayed('ls').then((line) => cp.exec(line)); // ok
};
