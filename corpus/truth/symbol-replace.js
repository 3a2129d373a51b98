// Node prints: number
const result = "abc".replace({ [Symbol.replace]: () => 5 }, "x");
console.log(typeof result === "string" ? "string" : "number");
