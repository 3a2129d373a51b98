exports.words = /^(\w+\s?)+$/; // expect: redos
exports.compiled = new RegExp('^(a|a)*$'); // expect: redos
exports.oneWay = /^\w+(\s\w+)*$/; // ok
exports.neverFails = /(a+)+/; // ok

var TRAILING = /\s+$/; // expect: redos
const RULES = [{ pattern: /\d+x/ }]; // expect: redos
exports.searched = (req, res) => {
  req.body.text.replace(TRAILING, '');
  RULES.filter((rule) => rule.pattern.test(req.body.text));
  req.body.text.slice(0, 80).replace(/\s+$/, ''); // ok
  if (req.body.name.length > 80) return;
  req.body.name.replace(/\s+$/, ''); // ok
};
exports.notFromOutside = () => process.title.replace(/\s+$/, ''); // ok
