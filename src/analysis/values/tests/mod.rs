//! Value numbering on small Yak programs. `same(x, y)` must be proved, and `differ(x, y)` must not.

mod baselines;
mod constants;
mod constraints;
mod identities;
mod narrowing;
mod opportunities;
mod probes;

use super::{Constraints, Numbering, Values};
use crate::analysis::Analysis;
use crate::ir::{Op, ValueId};
use crate::testing::analyzed;

/// Unknown ints, floats, strings and bools, on the first line.
const INPUTS: &str = "a, b, c, n = input(), input(), input(), input(); f, g, h = inputFloat(), inputFloat(), \
    inputFloat(); s, t, u = inputString(), inputString(), inputString(); p, q = input() > 0, input() > 0\n";

struct Sample {
    analysis: Analysis<'static>,
    values: Values,
    constraints: Constraints,
}

impl Sample {
    fn new(source: &str) -> Sample {
        Sample::of(&format!("{INPUTS}{source}"), Numbering::Egraph)
    }

    fn of(source: &str, numbering: Numbering) -> Sample {
        let analysis = analyzed(source);
        let values = Values::new(&analysis, numbering);
        Sample { constraints: Constraints::new(&analysis, &values), analysis, values }
    }

    fn text(&self, value: ValueId) -> &str {
        self.analysis.program.sources.text(self.analysis.program.values[value].span)
    }

    /// The calls of a global function in source order, with their arguments.
    fn calls(&self, name: &str) -> Vec<(ValueId, &[ValueId])> {
        let program = &self.analysis.program;
        let is_named = |callee: ValueId| matches!(program.values[callee].op, Op::Global(global) if program.name(global) == name);
        let calls =
            program.instructions().filter_map(|(value, instruction)| Some((value, instruction.as_call()?)));
        let mut calls: Vec<_> = calls
            .filter(|(_, call)| is_named(call.callee))
            .map(|(value, call)| (value, call.arguments))
            .collect();
        calls.sort_by_key(|&(value, _)| program.values[value].span);
        calls
    }

    /// The probes that come out wrong.
    fn mistakes(&self) -> Vec<&str> {
        let probes = [("same", true), ("differ", false)].map(|(name, expected)| (self.calls(name), expected));
        assert!(probes.iter().any(|(calls, _)| !calls.is_empty()), "there is no probe");
        let wrong = probes.iter().flat_map(|(calls, expected)| {
            calls
                .iter()
                .filter(move |(at, pair)| self.constraints.equal_at(*at, pair[0], pair[1]) != *expected)
        });
        wrong.map(|&(at, _)| self.text(at)).collect()
    }
}

#[track_caller]
fn check(sources: &[&str]) {
    let wrong = |source: &&str| {
        Sample::new(source).mistakes().iter().map(|probe| format!("{probe} in {source}")).collect::<Vec<_>>()
    };
    let mistakes: Vec<String> = sources.iter().flat_map(wrong).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

/// The programs of `corpus/values`, with their names.
fn corpus() -> Vec<(String, String)> {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/values")).unwrap();
    let paths = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|it| it == "yak"));
    paths.map(|path| (path.display().to_string(), std::fs::read_to_string(&path).unwrap())).collect()
}
