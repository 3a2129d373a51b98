const cp = require('child_process');
exports.cyclic = (req, res) => {
  let node = { line: req.body.line };
  while (res.more()) node = { a: node, b: node, c: node, d: node, e: node, f: node, g: node, h: node, i: node, j: node, k: node, l: node, m: node, n: node, o: node, p: node };
  cp.exec(node.p.o.n.m.line); // expect: command-injection
};
