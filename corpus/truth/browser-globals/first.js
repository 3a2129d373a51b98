// `node page.cjs` loads both scripts as a page would, and prints: hello ada 2 1
var user = null;
var clicks = 0;
let socket;
function greeting() {
  return user ? "hello" : "who is it?";
}
function nameOf() {
  return user.name;
}
function average(total) {
  return total / clicks;
}
function idOf() {
  return socket.id;
}
