const mysql = require('mysql2');
const { Pool } = require('pg');
const sqlite3 = require('sqlite3').verbose();
const knex = require('knex')({ client: 'pg' });
const sql = require('sql-template-strings');
const shop = mysql.createConnection({});
const people = new Pool();
const notes = new sqlite3.Database(':memory:');

exports.drivers = async (req, res) => {
  const { name, text } = req.query;
  shop.query(text); // expect: sql-injection
  shop.query('SELECT * FROM items WHERE name = ?', [name]); // ok
  shop.query('SELECT * FROM items WHERE name = ' + shop.escape(name)); // ok
  shop.query(mysql.format('SELECT * FROM items WHERE name = ?', [name])); // ok
  shop.query('SELECT * FROM items LIMIT ' + parseInt(req.query.limit)); // ok
  const client = await people.connect();
  await client.query(text); // expect: sql-injection
  people.query({ text: `SELECT * FROM people WHERE name = '${name}'` }); // expect: sql-injection
  people.query({ text: 'SELECT * FROM people WHERE name = $1', values: [name] }); // ok
  people.query(sql`SELECT * FROM people WHERE name = ${name}`); // ok
  notes.get(text); // expect: sql-injection
  notes.get('SELECT id FROM notes WHERE name = ?', name, (error, row) => {
    notes.run('DELETE FROM notes WHERE id = ' + row.id); // ok
  });
  knex('items').whereRaw(`name = '${name}'`); // expect: sql-injection
  knex('items').whereRaw('name = ?', [name]); // ok
  knex('items').where({ name }); // ok
  knex.raw(text); // expect: sql-injection
};

exports.unknown = (req, res, { models, store, cache, search }) => {
  models.sequelize.query(req.body.text); // expect: sql-injection
  let text = 'SELECT * FROM items WHERE 1';
  if (req.query.order) text += ' ORDER BY ' + req.query.order;
  store.all(text); // expect: sql-injection
  cache.get('items:' + req.query.name); // ok
  search.query(req.query.words); // ok
};
