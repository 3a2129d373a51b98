// Node prints: x
console.log("x");
