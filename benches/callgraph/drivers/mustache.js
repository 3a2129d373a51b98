const Mustache = require("mustache");

const view = { title: "<Shop>", items: [{ name: "a" }, { name: "b" }], count: () => 2, bold: () => (text, render) => `<b>${render(text)}</b>` };
console.log(Mustache.render("{{title}} {{{title}}} {{count}} {{#items}}{{> item}}{{/items}}{{^none}}-{{/none}}", view, { item: "[{{name}}]" }));
console.log(Mustache.render("{{#bold}}{{title}}{{/bold}}{{=<% %>=}}<% count %>", view), Mustache.parse("{{! note }}a").length);
