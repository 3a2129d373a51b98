//! The edges of captured variables, where no call binds them.
//!
//! A read whose time is unknown gets every value that is ever stored. So that this stays linear, the values meet
//! in one of the variable's stores, which has no result of its own.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::edge::Mode;
use crate::analysis::Kinds;
use crate::graph::Lists;
use crate::ir::{FunctionId, Op, ValueId, VariableId};

/// The live instructions that mention one variable.
struct Mentions<'a> {
    stores: &'a [ValueId],
    /// Free values and loads.
    reads: &'a [ValueId],
    effects: &'a [ValueId],
}

impl Builder<'_> {
    pub fn cells(&mut self) {
        let (variables, noted) = (&self.code.program.variables, &self.survey.noted);
        let lists = [&noted.stores, &noted.reads, &noted.effects];
        let lists = lists.map(|list| Lists::group(variables.len(), list.iter().copied()));
        for variable in variables.indices().filter(|variable| !lists[0].of(variable.raw()).is_empty()) {
            let [stores, reads, effects] = lists.each_ref().map(|list| list.of(variable.raw()));
            let mentions = &Mentions { stores, reads, effects };
            match self.code.analysis.only_value(variable) {
                Some(value) => self.constant_cell(variable, value, mentions, &noted.closures),
                None => self.changing_cell(variable, mentions),
            }
            self.flush();
        }
    }

    /// Joins the reads of each object of the host's, such as `globalThis`, whose properties the program assigns.
    pub fn host_objects(&mut self) {
        let noted = &self.survey.noted;
        for &(name, read) in &noted.globals {
            if let Some(&meeting) = noted.global_sets.get(&name) {
                self.write_outward(read, meeting, true);
                self.edge(Mode::Share, meeting, (meeting, ""), (read, ""));
            } else if self.code.program.globals.contains(&name) {
                self.outermost.insert(read);
            }
        }
        self.flush();
    }

    fn may_be_object(&self, value: ValueId) -> bool {
        self.code.analysis.kinds(value).intersects(Kinds::REFERENCE)
    }

    /// The calls of the read's function, if they are all known and `find` gives a value for each.
    fn at_each_call(
        &self,
        read: ValueId,
        find: impl Fn(ValueId) -> Option<ValueId>,
    ) -> Option<Vec<(ValueId, ValueId)>> {
        let (program, analysis) = (self.code.program, self.code.analysis);
        let function = program.function_of(read);
        let callers = &self.code.callers[function];
        let is_known = matches!(program.values[read].op, Op::FreeValue(_))
            && !callers.is_empty()
            && (!analysis.escapes(function) || self.is_inline(function));
        is_known.then(|| callers.iter().map(|&call| Some((call, find(call)?))).collect()).flatten()
    }

    fn constant_cell(
        &mut self,
        variable: VariableId,
        value: ValueId,
        mentions: &Mentions,
        closures: &FxHashMap<FunctionId, ValueId>,
    ) {
        let program = self.code.program;
        let owner = program.variables[variable].owner;
        for &read in mentions.reads {
            // The tests that guard the making of a closure hold inside it.
            let mut outer = program.ancestors(program.function_of(read));
            let made = outer
                .find(|&f| program.functions[f].parent == Some(owner))
                .and_then(|f| closures.get(&f).copied());
            let at = made.map_or(mentions.stores[0], |made| made.max(mentions.stores[0]));
            self.edge(Mode::Capture, at, (value, ""), (read, ""));
            if !self.may_be_object(read) {
                continue;
            }
            let in_caller = |call: ValueId| {
                let caller = program.function_of(call);
                let own = mentions.reads.binary_search_by_key(&caller, |&read| program.function_of(read));
                if caller == owner { Some(value) } else { own.ok().map(|index| mentions.reads[index]) }
            };
            // A function's own properties are rarely written, and its name is read everywhere.
            let is_function = self.code.analysis.kinds(read) == Kinds::FUNCTION;
            match (!is_function).then(|| self.at_each_call(read, in_caller)).flatten() {
                Some(calls) => {
                    for (call, held) in calls {
                        self.edge(Mode::WriteBack, call, (read, ""), (held, ""));
                    }
                }
                None => self.write_outward(read, value, self.code.is_top_level(variable)),
            }
        }
    }

    fn changing_cell(&mut self, variable: VariableId, mentions: &Mentions) {
        let (program, analysis) = (self.code.program, self.code.analysis);
        let owner = program.variables[variable].owner;
        let is_inner = |store: &ValueId| program.function_of(*store) != owner;
        // Where the stores of nested functions meet, and where all do.
        let inner = mentions.stores.iter().copied().find(is_inner);
        let all =
            mentions.stores.iter().copied().find(|store| !is_inner(store)).unwrap_or(mentions.stores[0]);
        let inward = if self.code.is_top_level(variable) { Mode::Share } else { Mode::Capture };
        for &store in mentions.stores {
            let stored = program.values[store].operands[0];
            let meeting = inner.filter(|_| is_inner(&store)).unwrap_or(all);
            self.edge(inward, store, (stored, ""), (meeting, ""));
            if self.may_be_object(stored) {
                self.edge(Mode::Outward, all, (all, ""), (stored, ""));
            }
        }
        if let Some(inner) = inner {
            if inner != all {
                self.edge(Mode::Capture, inner, (inner, ""), (all, ""));
            }
            for &effect in mentions.effects {
                if !self.is_summarised(effect) {
                    self.edge(Mode::Capture, inner, (inner, ""), (effect, ""));
                }
            }
        }
        for &read in mentions.reads {
            let function = program.function_of(read);
            let runs_at_once =
                |call| analysis.callees(call).functions.contains(&function) || self.runs_now(call);
            let bound = |call: ValueId| program.values[call].binding(variable).filter(|_| runs_at_once(call));
            if self.at_each_call(read, bound).is_none() {
                self.edge(Mode::Capture, all, (all, ""), (read, ""));
                if self.may_be_object(read) {
                    self.write_outward(read, all, inward == Mode::Share);
                }
            }
        }
        for &effect in mentions.effects {
            let cause = program.values[effect].operands[0];
            for callee in analysis.callees(cause).all() {
                if let Some(last) = program.values[self.code.exit(callee)].binding(variable) {
                    self.edge(Mode::Return, cause, (last, ""), (effect, ""));
                }
            }
        }
    }

    /// Whether the callees' last values are all that a side effect can get from other functions.
    fn is_summarised(&self, effect: ValueId) -> bool {
        let (program, analysis) = (self.code.program, self.code.analysis);
        let cause = program.values[effect].operands[0];
        let is_on_error = program.guarded(program.values[effect].block) == Some(cause);
        analysis.outcomes(effect).is_some()
            || self.code.is_getter_effect(effect)
            || (!is_on_error && analysis.callees(cause).functions.is_empty() && self.runs_now(cause))
    }
}
