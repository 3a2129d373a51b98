exports.kind = (node) => {
  if (node.type === 'Call') return 1;
  else if (node.type === 'New') return 2; // ok
  else if (node.type === 'Call') return 3; // expect: duplicate-condition
};
exports.cases = (key) => {
  switch (key) {
    case 'up': return 1; // ok
    case 'up': return 2; // expect: duplicate-condition
  }
};
exports.either = (a, b) => a.x === 0 || b.x === 0 || a.x === 0; // expect: duplicate-condition
exports.both = (a, b) => {
  if (a && b) return 1;
  else if (a && !b) return 2; // ok
  else if (b && a) return 3; // expect: duplicate-condition
};
exports.compiled = (a) => a !== null && a !== void 0 && a.b && a !== null && a !== void 0 && a.c; // ok
exports.changing = (queue, next) => {
  if (queue.pop()) return 1;
  else if (queue.pop()) return 2; // ok
  else if (queue.done || next() || queue.done) return 3; // ok
  return queue?.a?.(queue?.b); // ok
};
