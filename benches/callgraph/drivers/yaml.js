const YAML = require("yaml");

const text = "# settings\nname: &name shop\nalias: *name\nports: [80, 443]\nopen: true\nnote: |\n  two\n  lines\nitems:\n  - id: 1\n    price: 2.5\n";
console.log(YAML.parse(text), YAML.stringify({ a: [1, { b: null }], c: "x: y" }));
const document = YAML.parseDocument(text);
document.setIn(["items", 0, "id"], 2);
YAML.visit(document, { Scalar: (_, node) => void (node.value === true && (node.value = false)) });
console.log(String(document), YAML.parseDocument("a: [").errors.length);
