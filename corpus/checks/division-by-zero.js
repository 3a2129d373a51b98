exports.mean = (total, count) => (count === 0 ? total / count : 0); // expect: division-by-zero
exports.safe = (total, count) => (count === 0 ? 0 : total / count); // ok
exports.share = (total) => {
  const workers = 0;
  return total % workers; // expect: division-by-zero
};
exports.counted = (xs) => {
  let n = 0;
  xs.forEach(() => n++);
  return 100 / n; // ok
};
exports.limits = [1 / 0, -1 / 0, 0 / 0]; // ok
exports.isNegativeZero = (x) => x === 0 && 1 / x < 0; // ok
