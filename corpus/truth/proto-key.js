// Node prints: true
const user = {};
user[["__", "proto__"].join("")] = { admin: true };
console.log(user.admin);
