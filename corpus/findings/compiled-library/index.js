var whole = require('tslib').__importStar(require('child_process'));
var wrapped = require('@babel/runtime/helpers/interopRequireDefault')(require('child_process'));
var run = require('q').denodeify(whole.exec);

function define(target, list) { for (var i = 0; i < list.length; i++) Object.defineProperty(target, list[i].key, list[i]); }
function createClass(made, list) { define(made.prototype, list); return made; }
function Video(file) { this.file = file; this.tool = 'ffprobe'; }
createClass(Video, [
  { key: 'probe', value: function probe() { whole.exec('ffprobe ' + this.file); } }, // expect: command-injection
  { key: 'help', value: function help() { whole.exec(this.tool + ' -h'); } }, // ok
]);
exports.Video = Video;

var play = require('@babel/runtime/helpers/asyncToGenerator')(function* (file) {
  wrapped.default.exec('play ' + file); // expect: command-injection
});
exports.play = function (file) { return play.apply(this, arguments); };
exports.cut = function (file) { return run('cut ' + file); }; // expect: command-injection
exports.stop = function (id) { whole.exec(require('sprintf-js').sprintf('kill %s', id)); }; // expect: command-injection
exports.fill = function (names) {
  whole.exec('convert {from} a.png'.replace(/\{(\w+)\}/g, function (all, key) { return names[key]; })); // expect: command-injection
};
exports.set = function (object, path, value) {
  var keys = path.split('.');
  for (var i = 0; i < keys.length - 1; i++) {
    var key = keys[i];
    if (!Object.prototype.hasOwnProperty.call(object, key)) object[key] = {}; // ok
    object = object[key];
  }
  object[keys[i]] = value; // ok
};
exports.unzip = function (bytes) {
  return require('jszip').loadAsync(bytes).then(function (zip) {
    Object.keys(zip.files).forEach(function (name) { require('fs').writeFileSync('out/' + name, ''); }); // expect: zip-slip
  });
};
