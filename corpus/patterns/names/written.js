export function written(sql, a) {
  sql`a ${a}`; // expect: tag
  sql(["a"], a); // expect: list
  a(undefined); // expect: undefined
  a(process.env["PATH"]); // expect: setting
  return; // ok
}
