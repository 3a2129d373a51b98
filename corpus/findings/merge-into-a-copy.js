function merged(base, more) {
  const result = Object.assign({}, base);
  for (const key in more) result[key] = typeof more[key] === 'object' ? merged(result[key], more[key]) : more[key]; // ok
  return result;
}
function merge(base, more) {
  const result = Object.assign(base, {});
  for (const key in more) result[key] = typeof more[key] === 'object' ? merge(result[key], more[key]) : more[key]; // expect: prototype-pollution
  return result;
}
require('express')().post('/', (req) => [merged({}, req.body), merge({}, req.body)]);
