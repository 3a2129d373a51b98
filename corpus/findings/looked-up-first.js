// What a look-up has found, or a helper has confined in another spelling, is probably harmless.
const fs = require('fs'), path = require('path'), knex = require('knex')(), users = require('users');

const slashed = (name) => (process.platform === 'win32' ? name.replace(/\\/g, '/') : name);
function isInside(folder, name) {
  const relative = path.relative(folder, slashed(name));
  return relative === '' || !relative.startsWith('..');
}
exports.confined = (req, res) => {
  if (isInside('/srv', req.query.name)) fs.unlinkSync(req.query.name); // ok
  if (!isInside('/srv', req.query.name)) fs.unlinkSync(req.query.name); // expect: path-traversal
};
exports.byQuery = async (req, res) => {
  const row = await knex('uploads').where('id', req.params.id).first();
  if (row !== undefined) fs.unlinkSync('/srv/' + req.params.id); // ok
};
exports.amongOthers = async (req, res) => {
  const [exists, quota] = await Promise.all([users.exists(req.params.id), users.quota()]);
  if (exists) fs.unlinkSync('/srv/' + req.params.id); // ok
  if (quota) fs.unlinkSync('/srv/' + req.params.id); // expect: path-traversal
};
exports.ownPath = (req, res) => res.redirect(req.path + '/'); // expect: open-redirect
require('express')().get('/old/:id', (req, res) => res.redirect(req.path + '/')); // ok
