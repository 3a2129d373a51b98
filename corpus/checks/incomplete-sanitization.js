exports.first = (text) => text.replace('<', '&lt;'); // expect: incomplete-sanitization
exports.notGlobal = (text) => text.replace(/'/, "''"); // expect: incomplete-sanitization
exports.all = (text) => text.replace(/</g, '&lt;').replaceAll('>', '&gt;'); // ok
exports.noEscape = (text) => text.replace('&', '?'); // ok

exports.quote = (text) => text.replace(/"/g, '\\"'); // expect: incomplete-sanitization
exports.both = (text) => text.replace(/\\/g, '\\\\').replace(/"/g, '\\"'); // ok

exports.once = (name) => name.replace(/\.\.\//g, ''); // expect: incomplete-sanitization
exports.untilNone = (name) => {
  while (name.includes('../')) name = name.replace(/\.\.\//g, ''); // ok
  return name;
};

exports.oneScheme = (url) => !url.startsWith('javascript:'); // expect: incomplete-sanitization
exports.schemes = (url) => !url.startsWith('javascript:') && !url.startsWith('data:'); // ok
