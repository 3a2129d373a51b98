// Node prints: false
function f() { return Array.isArray(arguments); }
console.log(f());
