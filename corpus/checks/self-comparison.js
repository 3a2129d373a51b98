exports.same = (a, b) => a.x === b.x && a.y === a.y; // expect: self-comparison
exports.grew = (size) => {
  const before = size;
  return size > before; // expect: self-comparison
};
exports.changed = (box, update) => {
  const before = box.value;
  update();
  return box.value !== before; // ok
};
exports.isNaN = (x) => x !== x; // ok
exports.holdsNaN = (box) => box.value !== box.value; // ok
exports.isNumber = (x) => x === x; // ok
exports.two = (next) => next() === next(); // ok
