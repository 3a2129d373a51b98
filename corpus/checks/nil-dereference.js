var $injected$ = undefined;
exports.built = () => $injected$.value; // ok
exports.wrong = (user) => user === null && user.name; // expect: nil-dereference
exports.right = (user) => user !== null && user.name; // ok
exports.member = (a) => a.next != null || a.next.done; // expect: nil-dereference
exports.missing = (user) => {
  if (!user) console.log(user.name); // expect: nil-dereference
};
exports.unset = () => {
  let handler;
  handler(); // expect: nil-dereference
};
exports.repaired = (user, load) => {
  if (user == null) { console.log(user?.name); user = load(); console.log(user.name); } // ok
};
exports.lazy = (cache) => {
  if (!cache.value) { cache.fill(); return cache.value.size; } // ok
};
exports.empty = (text) => !text && text.length === 0; // ok
exports.optional = () => {
  const nothing = null;
  return nothing?.a ?? (nothing && nothing.b) ?? 'null'.length; // ok
};
require('assert').throws(() => { null.x; }); // ok
