// The verdict on what ssalog claims about one program.

const { judgeCalls, ssalogGraph } = require("./judge-calls.cjs");
const { judgeMust } = require("./judge-must.cjs");

/**
 * A violation is a call that was missed in silence, or a fact that the run contradicted.
 * @param {import("./types").Observation} observation
 */
function judge({ trace, sources, calls, must }) {
  const { counts, missing } = judgeCalls(ssalogGraph(calls, sources), trace, sources);
  const { checked, violations } = judgeMust(must, trace, sources);
  const silent = missing.filter(({ covered }) => !covered).map(({ kind, call, callee }) => `unlisted ${kind} call ${call} -> ${callee}`);
  return { counts, missing, checked, violations: [...silent, ...violations] };
}

module.exports = { judge };
