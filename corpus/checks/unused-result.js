const square = (x) => x * x;
const positive = (x) => { if (x < 0) throw x; return x; };

exports.label = (n) => {
  const text = `item ${n} `;
  text.trim(); // expect: unused-result
  const parts = [text];
  parts.concat('more'); // expect: unused-result
  parts.push('more'); // ok
  square(2); // expect: unused-result
  positive(+n); // ok
  JSON.parse(text); // ok
  BigInt(text); // ok
  n && square(3) ? console.log(parts) : n.trim(); // ok
  return text.trim(); // ok
};
exports.drain = (steps) => { Math.max(...steps); }; // ok
