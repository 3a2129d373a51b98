// The data that src/report/page writes. This file has only types, and is not part of the page.
//
// Offsets count UTF-16 units. Values, blocks and functions have the numbers that `ssalog ir` prints.

/**
 * What is known before any program is opened. Its files are indexes into `files`.
 * @typedef {object} Index
 * @property {{ path: string, language: string, text: string, program: number }[]} files
 * @property {number[][]} programs The files of each, by their ids in it.
 * @property {[name: string, file: number, line: number, id: number][]} functions
 * @property {Route[]} routes
 * @property {Finding[]} findings
 * @property {number | null} filesLeftOut Only a page of findings has this. Its files are one program, without code.
 */

/**
 * @typedef {object} Route
 * @property {string} method
 * @property {string} path
 * @property {string[]} middleware
 * @property {string} handler Its label.
 * @property {number} file
 * @property {number} line
 * @property {number} program
 * @property {number} function
 */

/**
 * @typedef {object} Finding
 * @property {string} rule
 * @property {string} severity
 * @property {string} description
 * @property {number} program
 * @property {Step} head
 * @property {Step[]} flow The path of tainted data, which ends at the head.
 * @property {Step[]} related
 */

/**
 * @typedef {object} Step
 * @property {number} file
 * @property {[line: number, column: number, endLine: number, endColumn: number] | null} region
 * @property {string} note
 * @property {string | null} within The label of the function that it is in.
 */

/**
 * One program. Its files are ids within it.
 * @typedef {object} ProgramData
 * @property {ValueColumns} values
 * @property {Mention[]} mentions The names of variables, in the order of the text.
 * @property {Mention[]} choices The expressions that choose between values, such as `a || b`.
 * @property {Refinement[]} refinements
 * @property {Block[]} blocks
 * @property {Func[]} functions
 * @property {CallEdge[]} calls
 * @property {Diagram | null} callGraph None if it is over the budget of the layout.
 * @property {EdgeGroup[]} dependences
 * @property {EdgeGroup[]} knownDependences
 */

/** @typedef {{ call: number, callee: number, basis: string, isCallback: boolean }} CallEdge */

/**
 * Edges of the dependence graph, backward.
 * @typedef {object} EdgeGroup
 * @property {number} step Twice their kind, plus 1 for control dependence.
 * @property {number[]} from
 * @property {number[]} distance How far each one's end is from its start.
 * @property {number[]} call Empty, unless they enter or leave functions.
 */

/**
 * All but `numbers` have an element for each instruction.
 * @typedef {object} ValueColumns
 * @property {number[]} file
 * @property {number[]} start
 * @property {number[]} length
 * @property {number[]} flags See program.js.
 * @property {number[][]} operands How far each is before the instruction.
 * @property {number[]} leader How far before it the first instruction with its value number is, or -1 if it has none.
 * @property {number[]} numbers The value number of each instruction that is the first with it.
 * @property {string[]} operation
 * @property {string[]} names
 * @property {string[]} type
 * @property {string[]} constant
 * @property {string[]} range
 * @property {string[]} notes
 */

/** @typedef {'operation' | 'names' | 'type' | 'constant' | 'range' | 'notes'} Property */

/**
 * A piece of source, the value that it stands for, and the instruction that takes the value there, or -1.
 * @typedef {[file: number, start: number, length: number, value: number, user: number]} Mention
 */

/** @typedef {{ user: number, value: number, range: string | null, equal: number[] }} Refinement */

/**
 * @typedef {object} Block
 * @property {number} function
 * @property {number} first Its first instruction.
 * @property {string} header
 * @property {number | null} dominator
 * @property {string[]} caption
 */

/**
 * @typedef {object} Func
 * @property {string} label
 * @property {string} signature
 * @property {[file: number, start: number, end: number]} span
 * @property {number | null} parent
 * @property {boolean} topLevel
 * @property {number} entry Its first block. The boxes of its diagrams are its blocks, in order.
 * @property {string | null} freeValues
 * @property {string | null} sideEffects
 * @property {string[]} traits
 * @property {string[]} caption
 * @property {Diagram} flow
 * @property {Diagram} dominators
 */

/**
 * @typedef {object} Diagram
 * @property {[width: number, height: number]} size
 * @property {[x: number, y: number, width: number, height: number][]} boxes
 * @property {[from: number, to: number, kind: string, path: string, labelX: number, labelY: number][]} edges
 * @property {boolean} column It was over the budget of the layout.
 */

/** @typedef {{ file: number, start: number, end: number }} Span */

export {};
