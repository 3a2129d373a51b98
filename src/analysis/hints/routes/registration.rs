//! The paths, methods and functions that one call of a router is given.

use itertools::Itertools;

use crate::analysis::Kinds;
use crate::analysis::hints::solver::{Field, FrameId, Referent, Solver};
use crate::ir::{Coercing, Constant, Container, Contents, FunctionId, Op, ValueId};
use crate::models::FunctionModel;
use crate::models::marks::{Meaning, Operation};

/// The values that are read for one string, or for one list.
const MAX_PARTS: usize = 64;
/// The instructions after the making of a list or an object that may spread more into it.
const SPREAD_WINDOW: usize = 256;

/// A value, with the frame that it is in.
pub(super) type Given = (FrameId, ValueId);

/// Which requests a path gives to middleware.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fit {
    /// Those for the path, and for all under it.
    Prefix,
    /// Only those for the path itself, unless it ends in `*` or there is none.
    Exact,
    /// Those that a route with the path would get. So `/a/*` does not fit `/a`.
    Route,
}

#[derive(Clone)]
pub(super) struct Registration {
    pub site: ValueId,
    /// At least one, which may be empty.
    pub paths: Vec<String>,
    /// Those that its options name.
    pub methods: Vec<String>,
    /// In order.
    pub handlers: Vec<Given>,
    pub fit: Fit,
    /// As middleware, it also sees requests for routes that were registered before it.
    pub is_retroactive: bool,
}

pub(super) fn join(prefix: &str, path: &str) -> String {
    format!("/{}", prefix.split('/').chain(path.split('/')).filter(|part| !part.is_empty()).join("/"))
}

pub(super) fn method_of(model: &FunctionModel) -> String {
    match model.name.rsplit('.').next().unwrap_or_default() {
        "del" => "DELETE".to_owned(),
        method => method.to_uppercase(),
    }
}

impl Solver<'_> {
    /// The parts that a value is put together from, in order. `split` gives those of one instruction, if it has any.
    fn leaves(&self, whole: Given, split: impl Fn(ValueId) -> Option<Vec<ValueId>>) -> Vec<Given> {
        let (mut pending, mut found) = (vec![whole], Vec::new());
        for _ in 0..MAX_PARTS {
            let Some((frame, value)) = pending.pop() else { break };
            let (inner, source) = self.source(frame, value);
            let stored = self.stores.resolve(source);
            let inner = if stored == source { inner } else { self.own_frame(stored) };
            match split(stored) {
                Some(parts) => pending.extend(parts.into_iter().rev().map(|part| (inner, part))),
                None if stored == source && inner != frame && self.frames[frame].call.is_some() => {
                    found.push((inner, source))
                }
                None => found.push((frame, value)),
            }
        }
        found.extend(pending.into_iter().rev());
        found
    }

    /// A string as far as it is known, with `*` for the rest. `None` if the value is not written as one.
    pub(in crate::analysis::hints) fn text(&self, (frame, value): Given) -> Option<String> {
        let is_joined = |it: ValueId| {
            matches!(
                self.program.values[it].op,
                Op::Template | Op::Coercing(Coercing::Add | Coercing::ToString)
            )
        };
        let literal = |(frame, value): Given| match self
            .program
            .literal(self.stores.resolve(self.source(frame, value).1))?
        {
            text @ Constant::String(_) => Some(text.text()),
            _ => None,
        };
        let source = self.source(frame, value).1;
        let is_pattern = matches!(self.program.values[source].op, Op::New(Container::Pattern(_)));
        (is_joined(source) || is_pattern || literal((frame, value)).is_some()).then(|| {
            let parts = self.leaves((frame, value), |it| {
                is_joined(it).then(|| self.program.values[it].operands.to_vec())
            });
            parts.into_iter().map(|part| literal(part).unwrap_or("*".into())).collect()
        })
    }

    /// The entries of an object literal.
    pub(in crate::analysis::hints) fn options(&self, (frame, value): Given) -> Option<Vec<(String, Given)>> {
        let (frame, value) = self.source(frame, value);
        let made = Some(&self.program.values[value]).filter(|it| it.op == Op::New(Container::Object))?;
        Some(
            made.operands
                .chunks_exact(2)
                .filter_map(|it| Some((self.text((frame, it[0]))?, (frame, it[1]))))
                .collect(),
        )
    }

    /// The same with those of the literals that are spread into it, and with the entries after those.
    fn spread_options(&self, given: Given) -> Option<Vec<(String, Given)>> {
        let ((frame, made), mut entries) = (self.source(given.0, given.1), self.options(given)?);
        let later = self.program.values.iter_enumerated().skip(made.index()).take(SPREAD_WINDOW);
        for (at, instruction) in later.filter(|it| it.1.operands.first() == Some(&made)) {
            let added = (frame, instruction.operands[instruction.operands.len() - 1]);
            match (instruction.op, self.program.member_name(at)) {
                (Op::Extend(Contents::Properties), _) => {
                    entries.extend(self.options(added).into_iter().flatten())
                }
                (Op::Define(..), Some(key)) => entries.push((key.to_owned(), added)),
                _ => {}
            }
        }
        let last = entries.into_iter().rev().unique_by(|it| it.0.clone()).collect_vec();
        Some(last.into_iter().rev().collect())
    }

    /// The value, or the elements of the list that it is written as.
    pub(super) fn flattened(&self, whole: Given) -> Vec<Given> {
        let values = &self.program.values;
        self.leaves(whole, |list| {
            let later = values.raw[list.index()..].iter().take(SPREAD_WINDOW);
            let spread = later.filter(|it| it.op == Op::Extend(Contents::Elements) && it.operands[0] == list);
            let elements = values[list].operands.iter().copied().chain(spread.map(|it| it.operands[1]));
            (values[list].op == Op::New(Container::Array))
                .then(|| elements.collect_vec())
                .filter(|it| !it.is_empty())
        })
    }

    pub(super) fn registration(&self, frame: FrameId, site: ValueId) -> Registration {
        let (mut paths, mut methods, mut handlers, mut last) = (Vec::new(), Vec::new(), Vec::new(), None);
        let has_functions =
            |&(frame, value): &Given| self.functions(self.node(frame, value)).next().is_some();
        let arguments = self.program.values[site].as_call().map_or(&[][..], |it| it.arguments);
        for (index, &argument) in arguments.iter().enumerate() {
            let Some(options) = self.spread_options((frame, argument)) else {
                for given in self.flattened((frame, argument)) {
                    let may_be_path = index == 0
                        && self.members(self.node(given.0, given.1)).next().is_none()
                        && self.analysis.kinds(given.1).contains(Kinds::STRING);
                    match self.text(given).or_else(|| may_be_path.then(|| "*".to_owned())) {
                        // A route of Koa's may have a name before its path.
                        Some(path) if index > 0 => paths = vec![path],
                        Some(path) => paths.push(path),
                        None => handlers.push(given),
                    }
                }
                continue;
            };
            for (key, given) in options {
                let texts = |unknown: &str| {
                    self.flattened(given)
                        .into_iter()
                        .map(|it| self.text(it).unwrap_or(unknown.to_owned()))
                        .collect_vec()
                };
                match &*key {
                    "url" | "path" | "prefix" => paths = texts("*"),
                    "method" => methods = texts("all").iter().map(|it| it.to_uppercase()).collect(),
                    "handler" => last = Some(given),
                    _ if self.follows_handler(&key) => {}
                    _ => handlers.extend(self.flattened(given).into_iter().filter(has_functions)),
                }
            }
        }
        handlers.extend(last);
        paths.extend(paths.is_empty().then(String::new));
        Registration { site, paths, methods, handlers, fit: Fit::Prefix, is_retroactive: false }
    }

    /// Whether a route's option of this name runs only after its handler.
    fn follows_handler(&self, option: &str) -> bool {
        let name = format!("?.{option}");
        self.analysis
            .models
            .marks(&name)
            .any(|it| matches!(it.meaning, Meaning::Operation(Operation::Follows)))
    }

    /// The handler among what a route is given, and the middleware before it. One with four parameters takes errors.
    pub(super) fn split_handler<'g>(&self, given: &'g [Given]) -> Option<(&'g Given, &'g [Given])> {
        let takes_errors = |&(frame, value): &Given| {
            self.functions(self.node(frame, value))
                .exactly_one()
                .is_ok_and(|it| self.program.functions[it].parameters.len() == 4)
        };
        given[..given.iter().rposition(|it| !takes_errors(it)).map_or(given.len(), |last| last + 1)]
            .split_last()
    }

    /// The functions that a value may be, hold or wrap.
    pub(in crate::analysis::hints) fn handlers(&self, frame: FrameId, value: ValueId) -> Vec<FunctionId> {
        let (inner, source) = self.source(frame, value);
        let wrapped = self.program.values[source].as_call().into_iter().flat_map(|it| it.arguments);
        // A helper may add functions of its own to the one that it is given.
        let (passed, own): (Vec<_>, Vec<_>) =
            wrapped.partition(|&&it| self.frames[inner].call.is_some() && self.source(inner, it).0 != inner);
        let wrapped = if passed.is_empty() { own } else { passed };
        let wrapped = wrapped.into_iter().flat_map(|&it| self.functions(self.node(inner, it))).collect_vec();
        let node = self.node(frame, value);
        let elements = self.members(node).filter_map(|it| self.fields.get(&(it, Field::All)));
        let bound = self.members(node).filter_map(|it| match self.referents[it].referent {
            Referent::Bound(call) => self.calls[call].this,
            _ => None,
        });
        match wrapped.is_empty() {
            true => [node]
                .into_iter()
                .chain(elements.map(|it| it.0))
                .chain(bound)
                .flat_map(|it| self.functions(it))
                .collect(),
            false => wrapped,
        }
    }
}
