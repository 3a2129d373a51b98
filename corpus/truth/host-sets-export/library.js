// `node host.js` prints: handled x
exports.onError = null;
exports.report = function (message) {
  return exports.onError ? exports.onError(message) : "dropped";
};
