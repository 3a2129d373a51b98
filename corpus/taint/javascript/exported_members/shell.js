exports.exec = require('util').promisify(require('child_process').exec);
exports.rules = { names: new Set(['date']), word: /^\w+$/, fallback: 'uptime' };
