// Holds a static call graph against the calls of a trace. A call or a function is named "FILE START-END".

const { isCall } = require("./sites.cjs");

/** @import { Claim, Counts, Graph, Sources, Trace } from "./types" */

/** @returns {Graph} */
const emptyGraph = () => ({ callees: new Map(), callers: new Map(), unknown_callee: new Set(), escapes: new Set(), callback: new Set() });

/**
 * @param {Graph} graph
 * @param {string} call
 * @param {string} callee
 */
function link({ callees, callers }, call, callee) {
  callees.set(call, (callees.get(call) ?? new Set()).add(callee));
  if (!callers.has(callee)) callers.set(callee, []);
  callers.get(callee)?.push(call);
}

/**
 * @param {Claim[]} claims
 * @param {Sources} sources
 */
function ssalogGraph(claims, sources) {
  const graph = emptyGraph();
  /** @param {string[]} place */
  const name = ([file, start, end]) => `${file} ${sources.get(file)?.ofBytes(start, end) ?? start}`;
  /** @param {string[]} place */
  const functionName = ([file, start, end]) => {
    const source = sources.get(file);
    return `${file} ${source?.functions.get(source.ofBytes(start, end)) ?? start}`;
  };
  for (const [kind, ...place] of claims) {
    const other = place.slice(3);
    if (kind === "calls") link(graph, name(place), functionName(other));
    else if (kind === "unknown_callee") graph[kind].add(name(place));
    else if (kind === "escapes" || kind === "callback") graph[kind].add(functionName(place));
    else if (other[0] !== "ok") throw new Error(`${place[0]}: ${other[0]}`);
  }
  return graph;
}

/**
 * `json` is what `jelly --callgraph-json` writes. Jelly has no way to say that a list of callees is open.
 * @param {{ files: string[], calls: string[], functions: string[], call2fun: number[][] }} json
 * @param {Sources} sources
 */
function jellyGraph(json, sources) {
  const graph = emptyGraph();
  /** @type {(location: string, isFunction: boolean) => string} */
  const name = (location, isFunction) => {
    const [index, ...lines] = location.split(":").map(Number);
    const file = json.files[index];
    const span = sources.get(file)?.ofLines(lines) ?? location;
    return `${file} ${(isFunction && sources.get(file)?.functions.get(span)) || span}`;
  };
  for (const [call, callee] of json.call2fun) link(graph, name(json.calls[call], false), name(json.functions[callee], true));
  return graph;
}

/**
 * Gives counts, which can be added up over programs, and the observed edges that the graph does not list.
 * @param {Graph} graph
 * @param {Trace} trace
 * @param {Sources} sources
 */
function judgeCalls(graph, trace, sources) {
  const counts = new Proxy(/** @type {Counts} */ ({}), { get: (all, key) => all[String(key)] ?? 0 });
  const missing = [];
  /** @type {(file: string, span: string | number | null) => string} */
  const show = (file, span) => `${file}:${sources.get(file)?.show(span)}`;
  /** @type {Map<string, boolean>} */
  const sites = new Map();

  for (const [kind, file, span, id] of trace.edges) {
    const target = trace.functions[id];
    const [call, callee] = [`${file} ${span}`, `${target.file} ${target.span}`];
    const [isOpen, escapes] = [graph.unknown_callee.has(call), graph.escapes.has(callee)];
    let listed = graph.callees.get(call)?.has(callee) ?? false;
    // An implicit call has one position, which lies in the instruction that makes it.
    if (file !== null && typeof span === "number") {
      listed = (graph.callers.get(callee) ?? []).some((other) => {
        const [start, end] = other.slice(file.length).split("-").map(Number);
        return other.startsWith(`${file} `) && start <= span && span < end;
      });
    }
    // A written call that runs `f` itself must be open, and `f` must have escaped. Otherwise, other code holds `f`.
    const covered = kind === "direct" ? isOpen && escapes : escapes || graph.callback.has(callee);
    counts[`${kind}_edges`]++;
    if (listed) counts[`${kind}_listed`]++;
    else if (!covered) counts[`${kind}_silent`]++;
    if (!listed) missing.push({ kind, covered, isOpen, escapes, call: file && show(file, span), callee: show(target.file, target.span), span, target: target.span });
    if (kind === "direct") sites.set(call, (sites.get(call) ?? true) && listed);
  }

  for (const [call, isComplete] of sites) {
    const size = graph.callees.get(call)?.size ?? 0;
    counts.sites++;
    counts.sites_closed += Number(size > 0 && !graph.unknown_callee.has(call));
    counts.sites_complete += Number(isComplete);
    counts.sites_with_callees += Number(size > 0);
    counts.sites_with_one_callee += Number(size === 1);
    counts.callees += size;
  }
  for (const [file, span] of trace.values) {
    const node = sources.get(file)?.nodes.get(span);
    if (!node || !isCall(node)) continue;
    counts.executed_calls++;
    counts.executed_calls_open += Number(graph.unknown_callee.has(`${file} ${span}`));
  }
  for (const { file, span, entered } of trace.functions) {
    counts.entered += Number(entered);
    counts.entered_escaping += Number(entered && graph.escapes.has(`${file} ${span}`));
  }
  return { counts: { ...counts }, missing };
}

module.exports = { ssalogGraph, jellyGraph, judgeCalls };
