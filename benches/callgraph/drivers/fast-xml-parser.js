const { XMLBuilder, XMLParser, XMLValidator } = require("fast-xml-parser");

const text = '<?xml version="1.0"?><shop open="true"><!-- stock --><item id="1">3.5</item><item id="2"><![CDATA[a & b]]></item></shop>';
const tree = new XMLParser({ ignoreAttributes: false, parseAttributeValue: true }).parse(text);
console.log(JSON.stringify(tree), XMLValidator.validate(text), XMLValidator.validate("<a><b></a>").err.code);
console.log(new XMLBuilder({ ignoreAttributes: false, format: true }).build(tree));
console.log(new XMLBuilder({ preserveOrder: true }).build(new XMLParser({ preserveOrder: true }).parse(text)));
