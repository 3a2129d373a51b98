//! The closed sets of words that columns hold. A debug build checks each opcode and role that it extracts.

#[rustfmt::skip]
pub(super) const OPCODES: &[&str] = &[
    "add", "arguments", "assert", "await", "bit-and", "bit-clear", "bit-or", "bit-xor", "branch", "call",
    "cast", "catch", "check-assigned", "close", "closure", "complement", "copy", "declare", "decrement",
    "define", "delete", "divide", "equal", "exit", "extend", "extract", "free-value", "get", "global",
    "greater", "greater-equal", "guard", "in", "increment", "inherit", "instanceof", "invalid", "is-nullish",
    "iterate", "jump", "keys", "less", "less-equal", "literal", "load", "multiply", "negate", "new", "next",
    "next-key", "next-ok", "next-value", "not", "not-equal", "parameter", "phi", "plus", "power", "publish",
    "receive", "recover", "remainder", "resume", "return", "send", "set", "shift-left", "shift-right",
    "shift-right-unsigned", "side-effect", "slice", "store", "strict-equal", "strict-not-equal", "subtract",
    "template", "this", "throw", "to-numeric", "to-string", "typeof", "unwind", "yield",
];

#[rustfmt::skip]
pub(super) const BINARY_OPCODES: &[&str] = &[
    "add", "bit-and", "bit-clear", "bit-or", "bit-xor", "divide", "equal", "greater", "greater-equal", "in",
    "instanceof", "less", "less-equal", "multiply", "not-equal", "power", "remainder", "shift-left",
    "shift-right", "shift-right-unsigned", "strict-equal", "strict-not-equal", "subtract",
];

pub(super) const TERMINATORS: &[&str] = &["branch", "exit", "guard", "jump", "return", "throw"];

#[rustfmt::skip]
pub(super) const ROLES: &[&str] = &[
    "and", "and.done", "case", "case.next", "catch", "chain", "chain.done", "defer", "defer.done",
    "defer.run", "dispose", "dispose.done", "entry", "exit", "finally", "finally.exit", "finally.next",
    "if.done", "if.else", "if.then", "label.done", "loop", "loop.body", "loop.done", "loop.step",
    "loop.test", "nullish", "nullish.done", "ok", "or", "or.done", "switch.done", "try.done", "unwind",
    "with.done", "with.found", "with.next",
];

#[rustfmt::skip]
pub(super) const CONSTRUCTS: &[&str] = &[
    "assert", "assign", "block", "break", "case", "catch", "continue", "defer", "define", "expression",
    "export", "fallthrough", "finally", "for", "function", "go", "if", "import", "include", "name", "range", "return", "switch",
    "try", "update",
];

pub(super) const MENTIONS: &[&str] = &["read", "late-read", "assign", "update"];
pub(super) const TRUTHS: &[&str] = &["true", "false"];
pub(super) const OUTCOMES: &[&str] = &["true", "false", "ok", "error"];

/// The word, which must be in the set.
pub(super) fn among(words: &[&str], word: &'static str) -> &'static str {
    debug_assert!(words.contains(&word), "add {word:?} to its set in src/facts/words.rs");
    word
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_explains_exactly_the_opcodes() {
        let rows = include_str!("../../docs/ir.md").lines().skip_while(|row| !row.starts_with("| Opcode |"));
        let cells = rows.skip(2).map_while(|row| row.split('|').nth(1));
        let mut explained: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
        explained.sort_unstable();
        pretty_assertions::assert_eq!(explained, super::OPCODES);
    }
}
