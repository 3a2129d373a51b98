const pool = new (require('pg').Pool)();
const { z } = require('zod');
const COLUMNS = ['name', 'email'];

require('express')().post('/', (req) => {
  const known = Object.entries(req.body).filter(([column]) => COLUMNS.includes(column));
  pool.query(`UPDATE users SET ${known.map(([column], at) => `${column} = $${at + 1}`).join()}`); // ok
  pool.query(`UPDATE users SET ${known.map(([column, value]) => `${column} = ${value}`).join()}`); // expect: sql-injection
  const filled = Object.entries(req.body).filter(([, value]) => COLUMNS.includes(value));
  pool.query(`SELECT ${filled.map(([column]) => column).join()}`); // expect: sql-injection
  const all = Object.entries(req.body);
  all.filter(([column]) => COLUMNS.includes(column));
  pool.query(`SELECT ${all.map(([column]) => column).join()}`); // expect: sql-injection

  pool.query(`SELECT 1 LIMIT ${z.string().transform(Number).parse(req.query.limit)}`); // ok
  pool.query(`SELECT 1 LIMIT ${z.string().transform((it) => parseInt(it, 10)).parse(req.query.first)}`); // ok
  pool.query(`SELECT 1 LIMIT ${z.string().transform((it) => it.trim()).parse(req.query.last)}`); // expect: sql-injection
  pool.query(`SELECT ${z.string().regex(/^[\w%]+$/).transform(decodeURIComponent).parse(req.query.word)}`); // expect: sql-injection
});
