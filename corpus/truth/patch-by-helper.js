// Node prints: patched
function replace(target, name, replacement) { target[name] = replacement; }
replace(Math, "random", () => "x");
console.log(typeof Math.random() === "number" ? "number" : "patched");
