// Node prints: 1
exports.x = null;
arguments[0].x = { n: 1 };
console.log(exports.x.n);
