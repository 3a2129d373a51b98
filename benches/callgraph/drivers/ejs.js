const ejs = require("ejs");

console.log(ejs.render("<% for (const name of names) { %><%= name %>, <% } %><%- raw %>", { names: ["<a>", "b"], raw: "<i>" }));
const greet = ejs.compile("Hello <?= name -?>\n!", { delimiter: "?", cache: true, filename: "greet" });
console.log(greet({ name: "you" }));
console.log(ejs.render("<%- include('part') %>", {}, { includer: () => ({ template: "<%# nothing %>part" }) }));
