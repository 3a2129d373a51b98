// Node prints: object
console.log(typeof require("./library.js"));
