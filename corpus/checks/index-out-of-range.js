exports.last = (names) => names[names.length]; // expect: index-out-of-range
exports.really = (names) => names[names.length - 1]; // ok
exports.append = (names) => { names[names.length] = 'next'; }; // ok
exports.each = (names) => {
  for (let i = 0; i <= names.length; i++) console.log(names[i]); // expect: index-out-of-range
  for (let i = 0; i < names.length; i++) console.log(names[i]); // ok
  for (let i = 0; i <= names.length; i++) if (i !== names.length) console.log(names[i]); // ok
};
exports.fixed = () => {
  const ports = [80, 443];
  const second = ports[1]; // ok
  return second + ports[2]; // expect: index-out-of-range
};
exports.letter = () => 'abc'[3]; // expect: index-out-of-range
exports.grown = () => {
  const ports = [80];
  ports.push(443);
  return ports[1]; // ok
};
