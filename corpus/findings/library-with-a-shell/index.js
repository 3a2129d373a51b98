const { spawn } = require('child_process');

exports.line = (branch) => spawn('git checkout ' + branch, { shell: true }); // expect: command-injection
exports.words = (branch) => spawn('git', ['checkout', branch], { shell: true }); // expect: command-injection
exports.plain = (branch) => spawn('git', ['checkout', branch]); // ok
exports.given = (program, all) => spawn(program, all, { shell: true }); // ok
