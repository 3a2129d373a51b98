//! The names of all values at once. Each is spelt out once, however many values have it.

use std::borrow::Cow;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use smallvec::SmallVec;

use super::Hints;
use super::solver::{Ref, Referent};
use crate::ir::{Op, Traits, ValueId};

type Names<'a> = SmallVec<[Cow<'a, str>; 2]>;

impl<'a> Hints<'a> {
    /// The qualified names of every value, as `number` numbers them.
    pub fn all_names(&self, number: impl FnMut(&str) -> u32) -> Vec<(ValueId, u32)> {
        self.list_names(|it| self.solver.names_of(it), |_, _| true, number)
    }

    /// Likewise for the names by which code elsewhere could write a value: a qualified one, that of a variable which
    /// holds a function, and that of an export. A method has none.
    pub fn reached_names(&self, number: impl FnMut(&str) -> u32) -> Vec<(ValueId, u32)> {
        let (solver, program) = (&self.solver, self.solver.program);
        let held = program.holders.iter().filter_map(|&(value, variable)| {
            let Op::Closure(function) = program.values[program.origin(value)].op else { return None };
            Some((function, program.name(program.variables[variable].name?)))
        });
        // An alias counts only where it is used, and a pattern finds that through the variable.
        let own = held.filter(|&(function, name)| program.name(program.functions[function].name) == name);
        let classes = program.functions.iter_enumerated().filter(|it| it.1.traits.contains(Traits::CLASS));
        let exported =
            self.exported_functions(|_| true).into_iter().map(|(_, name, function)| (function, name));
        let named =
            own.chain(classes.map(|(id, it)| (id, program.name(it.name)))).chain(exported).into_group_map();
        let names = |referent: Ref| match solver.as_function(referent) {
            Some(function) => named.get(&function).into_iter().flatten().map(|&it| it.into()).collect(),
            None => solver
                .names_of(referent)
                .into_iter()
                .chain(self.export_name(referent).map(Cow::from))
                .collect(),
        };
        // An object may be a module's exports, and yet call its own methods.
        let counts = |value: ValueId, referent: Ref| {
            let read = &program.values[value];
            solver.is_named(referent)
                || !(matches!(read.op, Op::Get(_))
                    && program.values[self.analysis.resolve(read.operands[0])].op == Op::This)
        };
        self.list_names(names, counts, number)
    }

    /// The last step of a name such as `fs.readFile`, if the first is a module.
    fn export_name(&self, referent: Ref) -> Option<&'a str> {
        let (solver, program) = (&self.solver, self.solver.program);
        let (module, name) = match solver.referents[referent].referent {
            Referent::Member(base, name) if let Referent::Root(module) = solver.referents[base].referent => {
                (module, name)
            }
            Referent::Root(path) if solver.referents[referent].item().is_some() => path.rsplit_once('.')?,
            _ => return None,
        };
        let root = program.names.get(module.split('.').next()?);
        root.is_none_or(|it| !program.globals.contains(&it)).then_some(name)
    }

    fn list_names(
        &self,
        names: impl Fn(Ref) -> Names<'a>,
        counts: impl Fn(ValueId, Ref) -> bool,
        mut number: impl FnMut(&str) -> u32,
    ) -> Vec<(ValueId, u32)> {
        let (solver, mut all, mut own) = (&self.solver, Vec::new(), Vec::new());
        // By referent, where its names start and end in `numbers`.
        let mut known: IndexVec<Ref, Option<[u32; 2]>> = index_vec![None; solver.referents.len()];
        let mut numbers = Vec::new();
        let frames = solver.frames_by_function();
        for value in solver.program.values.indices() {
            // What the callers of a wrapper give it is only in its copies.
            let nodes =
                frames.of(solver.program.function_of(value).raw()).iter().map(|&it| solver.node(it, value));
            for referent in nodes.flat_map(|it| solver.members(it)) {
                let [start, end] = *known[referent].get_or_insert_with(|| {
                    let start = numbers.len() as u32;
                    numbers.extend(names(referent).iter().map(|name| number(name)));
                    [start, numbers.len() as u32]
                });
                if start < end && counts(value, referent) {
                    own.extend_from_slice(&numbers[start as usize..end as usize]);
                }
            }
            own.sort_unstable();
            all.extend(own.drain(..).dedup().map(|name| (value, name)));
        }
        all
    }
}
