const fs = require('fs'), escapeHtml = require('escape-html');
exports.list = async (req, res) => {
  const names = await fs.promises.readdir('uploads');
  res.send('<li>' + names.join('<li>')); // expect: stored-xss
};
exports.escaped = (req, res) => res.send('<li>' + fs.readdirSync('uploads').map((name) => escapeHtml(name)).join('<li>')); // ok
exports.asData = (req, res) => res.json(fs.readdirSync('uploads')); // ok
exports.page = (req, res) => res.send(fs.readFileSync('index.html', 'utf8')); // ok
