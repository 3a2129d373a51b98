// Node prints: changed http://example.invalid/aaaaaaa
function withPath(address, path) {
  const url = new URL(address);
  const before = url.href;
  url.pathname = path;
  return url.href === before ? "same" : "changed";
}
function shorten(address) {
  const url = new URL(address);
  while (url.href.length > 30) url.pathname = url.pathname.slice(0, -1);
  return url.href;
}
console.log(withPath("http://example.invalid/a", "/b"), shorten("http://example.invalid/aaaaaaaaaaaaaaaaaaaaaa"));
