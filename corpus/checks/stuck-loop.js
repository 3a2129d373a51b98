exports.walk = (node) => {
  while (node !== null) console.log(node.name); // expect: stuck-loop
};
exports.walks = (node) => {
  while (node !== null) node = node.next; // ok
};
exports.count = () => {
  for (let i = 0, j = 0; i < 10; j++) console.log(j); // expect: stuck-loop
};
exports.retry = (attempt) => {
  let done = false;
  do { attempt(); } while (!done); // expect: stuck-loop
};
exports.waits = async (socket) => {
  let open = false;
  socket.on('open', () => { open = true; });
  while (!open) await socket.tick(); // ok
};
exports.drain = (queue, limit) => {
  while (queue.length > 0) queue.pop(); // ok
  while (limit !== null && queue.next()) console.log(limit); // ok
  do { console.log(limit); } while (false); // ok
  while (1) if (queue.next()) break; // ok
};

exports.retry = (attempt) => {
  for (let i = 0; i < 3; i++) { // ok
    if (attempt()) return;
    if (i === 2) throw new Error("gave up");
  }
};
