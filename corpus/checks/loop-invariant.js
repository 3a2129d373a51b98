exports.scale = (xs, n) => {
  const size = +n;
  for (const x of xs) {
    console.log(x / Math.sqrt(size)); // expect: loop-invariant
    console.log(Math.sqrt(+x), Math.random()); // ok
  }
};
