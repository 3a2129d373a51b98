// The data that the tracer, the tools and the judges hand to each other.

/** A node of acorn's tree. Its further members depend on its type, and the walkers add their own. */
export interface Node {
  type: string;
  start: number;
  end: number;
  [member: string]: any;
}

/** A value that an expression had. */
export type Sample = [type: string, text?: string | null, length?: number];

/** What tracer.cjs writes. A span is "start-end", in UTF-16 units. */
export interface Trace {
  files: string[];
  functions: { file: string; span: string; entered: boolean }[];
  /** An `implicit` edge has one position for its span. A `host` or `generated` edge has no place. */
  edges: [kind: string, file: string | null, span: string | number | null, callee: number][];
  values: [file: string, span: string, samples: Sample[]][];
}

/** A row of the relation `claim` of calls.dl or must.dl. */
export type Claim = string[];

export type Sources = Map<string, InstanceType<typeof import("./source.cjs").Source>>;

export interface Observation {
  trace: Trace;
  sources: Sources;
  calls: Claim[];
  must: Claim[];
  /** The CPU time that `calls` took. */
  seconds: number;
}

/** A static call graph. A call or a function is named "FILE START-END". */
export interface Graph {
  callees: Map<string, Set<string>>;
  callers: Map<string, string[]>;
  unknown_callee: Set<string>;
  escapes: Set<string>;
  callback: Set<string>;
}

/** Counts by name, which can be added up over programs. */
export type Counts = Record<string, number>;
