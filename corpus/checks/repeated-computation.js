exports.unit = (x, y) => {
  let size = +x;
  const first = x / Math.sqrt(size); // ok
  const second = y / Math.sqrt(size); // expect: repeated-computation
  size += 1;
  return [first, second, Math.sqrt(size), Math.random(), Math.random()]; // ok
};
