// Hoisting, the temporal dead zone, per-iteration bindings, and a function in a sloppy block.
early(late);
var late = 1;
function early() {
  try {
    return limit;
  } catch (error) {
    return error;
  }
}
const limit = 3;

const readers = [];
for (let i = 0; i < limit; i++) readers.push(() => i);

if (late) {
  function leaks() {}
}
leaks();
