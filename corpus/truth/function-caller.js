// Node prints: 1
function fill() { fill.caller.arguments[0].x = { n: 1 }; }
function read(o) { o.x = null; fill(); return o.x.n; }
console.log(read({}));
