const { execSync } = require('child_process');
const { promisify } = require('util');

function describe(name, done) {
  done(null, `ls ${name}`);
}
exports.run = async (req, res) => {
  execSync(await promisify(describe)(req.query.name)); // expect: command-injection
  execSync(await promisify(describe)('docs')); // ok
};
