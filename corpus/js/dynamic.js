// `with`, direct `eval`, and `arguments` that alias a parameter.
function lookup(scope, name) {
  with (scope) return name;
}
function run(code) {
  let hidden = 1;
  eval(code);
  return hidden;
}
function alias(first) {
  arguments[0] = 2;
  return first;
}
