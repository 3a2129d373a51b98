// Node prints: hello
function capture() {
  const write = process.stdout.write;
  let text = null;
  process.stdout.write = (chunk) => { text = chunk; return true; };
  console.log("hello");
  process.stdout.write = write;
  return text.trim();
}
console.log(capture());
