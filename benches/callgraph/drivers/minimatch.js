const { Minimatch, minimatch } = require("minimatch");

console.log(minimatch("src/a.js", "**/*.{js,ts}"), minimatch("a.txt", "!(*.js)"), minimatch("b7", "[a-c][[:digit:]]"));
console.log(["a.js", "b.md", ".c.js"].filter(minimatch.filter("*.js", { dot: true })), minimatch.braceExpand("x{1..3}"));
console.log(new Minimatch("a/+(b|c)/**").makeRe().source, minimatch.escape("a*"), minimatch.match(["x/y"], "x/?"));
