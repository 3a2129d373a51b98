const cp = require('child_process');
let last = 'ls';
const settings = { editor: 'vi', pager: 'less' };
function swap(next) { const old = last; last = next; return old; }
exports.remember = (req) => {
  swap(req.query.line);
  settings.editor = req.query.editor;
};
exports.replay = () => {
  cp.exec(swap('ls')); // expect: command-injection
  cp.exec(settings.editor); // expect: command-injection
  cp.exec(settings.pager); // ok
};
