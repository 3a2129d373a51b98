//! The sources at the far end of a pipe: what a parser or a collector gives, once a source's stream is fed into it.

use rustc_hash::FxHashMap;

use super::code::Code;
use crate::ir::{Op, Part, ValueId};
use crate::models::marks::{Mark, Meaning, Operation};

/// The values that get what a source's stream carries, each with the mark of that source.
pub(super) fn piped<'a>(code: &Code<'a>) -> Vec<(ValueId, &'a Mark)> {
    let fed = fed_streams(code);
    let marks_of = |stream: ValueId| fed.get(&code.members.resolve(stream)).into_iter().flatten().copied();
    let parameters = |given: &[ValueId]| {
        let functions = given.iter().flat_map(|&it| code.lookup.functions(it));
        Vec::from_iter(
            functions.flat_map(|(it, bound)| code.program.functions[it].parameters.iter().skip(bound)),
        )
    };
    let is_made_by_library =
        |at| code.hints.callees(at).functions.is_empty() && !code.does(at, Operation::Pipes);
    let mut found = Vec::new();
    for at in code.instructions().take_while(|_| !fed.is_empty()) {
        let (stream, readers) = match (code.operation(at, Operation::ReadsStream).as_deref(), code.call(at)) {
            (Some([stream, listeners @ ..]), _) => (*stream, parameters(listeners)),
            // A collector is made with the function that gets the data.
            (_, Some(call)) if fed.contains_key(&at) && is_made_by_library(at) => {
                (at, parameters(call.arguments))
            }
            _ if code.program.values[at].op == Op::Part(Part::Item)
                && let Some(stream) = code.looped(at) =>
            {
                (stream, vec![&at])
            }
            _ => continue,
        };
        found.extend(marks_of(stream).flat_map(|mark| readers.iter().map(move |&&it| (it, mark))));
    }
    found
}

/// The streams that such a one is piped into, directly or through others, and the calls that give them back.
fn fed_streams<'a>(code: &Code<'a>) -> FxHashMap<ValueId, Vec<&'a Mark>> {
    let mut fed = FxHashMap::<_, Vec<_>>::default();
    let pipes =
        code.marked.all.iter().filter(|it| matches!(it.1.meaning, Meaning::Operation(Operation::Pipes)));
    for &(at, mark) in pipes {
        let [from, targets @ ..] = &code.marked_operands(at, mark)[..] else { continue };
        let mut marks = code.marks_of_each(*from).to_vec();
        marks.retain(|it| matches!(it.meaning, Meaning::Source(_)));
        marks.extend(fed.get(&code.members.resolve(*from)).into_iter().flatten());
        for &target in targets.iter().chain([&at]).filter(|_| !marks.is_empty()) {
            fed.entry(code.members.resolve(target)).or_insert_with(|| marks.clone());
        }
    }
    fed
}
