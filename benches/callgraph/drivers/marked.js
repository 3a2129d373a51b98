const { marked } = require("marked");

marked.use({ renderer: { hr: () => "<hr class=rule>" }, walkTokens: (token) => void (token.seen = true) });
console.log(marked.parse("# Title\n\nSome *stress*, `code` and a [link](/a).\n\n- one\n- [x] two\n\n---\n\n> quote\n\n| a | b |\n|---|---|\n| 1 | 2 |\n"));
console.log(marked.parseInline("**bold** ~~gone~~"), marked.lexer("```js\nlet a\n```")[0].lang);
