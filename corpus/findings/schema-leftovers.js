const app = require('express')(), pool = new (require('pg').Pool)();
const { z } = require('zod'), Joi = require('joi'), yup = require('yup');
const Count = Joi.object({ n: Joi.number() });
app.post('/ignored', (req, res) => {
  const { value } = Count.validate(req.body);
  pool.query(`select ${value.n}`); // expect: sql-injection
});
app.post('/unknown', (req, res) => {
  const { value, error } = Count.validate(req.body, { allowUnknown: true });
  if (error) return;
  pool.query(`select ${value.n}`); // ok
  pool.query(`select ${value.other}`); // expect: sql-injection
});
app.post('/yup', (req, res) => {
  const value = yup.object({ n: yup.number() }).validateSync(req.body);
  pool.query(`select ${value.n}`); // ok
  pool.query(`select ${value.other}`); // expect: sql-injection
});
app.post('/zod', (req, res) => {
  const value = z.object({ on: z.coerce.boolean(), by: z.union([z.literal('a'), z.literal('b')]) }).parse(req.body);
  pool.query(`select ${value.on} order by ${value.by}`); // ok
  pool.query(`select ${req.body.on}`); // expect: sql-injection
});
