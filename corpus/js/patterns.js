// Destructuring, spread, defaults, optional chains and templates.
function greet({ name = "you", ...others }, [head, ...tail], ...more) {
  others.seen ??= -1;
  return log?.(`${name}: ${head?.title}`, ...tail, more, { 1e3: 1, __proto__: others, [Symbol.iterator]: head });
}
