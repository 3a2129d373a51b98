exports.check = (value) => {
  throw new Error('not yet');
  console.log(value); // expect: unreachable-code
  console.log('done'); // ok
};
exports.split = (a, b) => {
  return
    a + b; // expect: unreachable-code
};
exports.hoisted = (kind) => {
  switch (kind) {
    case 1:
      return helper();
      break; // ok
  }
  try {
    return JSON.parse(kind);
  } catch {
    console.log('bad'); // ok
  }
  return helper(); // ok
  var later; // ok
  function helper() { return later; } // ok
};
