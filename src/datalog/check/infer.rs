//! The types of one rule, in two layers.
//!
//! *Kinds* say how a value is represented, and are unified as in Hindley-Milner. They settle what `1`
//! and `+` mean. Declared types are sets of values: a variable has the intersection of the columns that
//! bind it, which must not be empty, and must fit each column that receives it.

use super::counted;
use crate::datalog::rule::{Var, Variable};
use crate::datalog::types::{Kind, Members, PRIMITIVES, TypeId, Types};
use crate::source::{Diagnostic, Span};

/// A set of kinds, a bit each, in the order of [`PRIMITIVES`].
pub(super) type Kinds = u8;

pub(super) const NUMBER: Kinds = 1;
pub(super) const UNSIGNED: Kinds = 2;
pub(super) const FLOAT: Kinds = 4;
pub(super) const SYMBOL: Kinds = 8;
pub(super) const RECORD: Kinds = 16;
pub(super) const INTEGER: Kinds = NUMBER | UNSIGNED;
pub(super) const NUMERIC: Kinds = INTEGER | FLOAT;
pub(super) const ORDERED: Kinds = NUMERIC | SYMBOL;
pub(super) const ANY: Kinds = ORDERED | RECORD;

/// The kind of a variable or an expression.
pub(super) type Slot = usize;

#[derive(Clone, Copy)]
struct Class {
    parent: Slot,
    kinds: Kinds,
    /// A declared type of this kind. It identifies a record, and names the others in messages.
    sample: Option<TypeId>,
    origin: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The column gives the variable its values.
    Binds,
    /// The column is only consulted, as from inside an aggregate.
    Probes,
    /// The column is under a negation, and so may be of a type that has no value in common with the variable's.
    Negated,
    /// The column is in the head.
    Receives,
}

/// A variable in a column.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub var: Var,
    pub column: TypeId,
    pub role: Role,
    pub span: Span,
    /// A built-in column of a primitive type, which holds no value of the schema's own types.
    pub is_plain: bool,
}

/// A record expression: its kind, and those of its fields with the variables among them.
pub(super) struct Shape {
    pub whole: Slot,
    pub fields: Vec<(Slot, Option<Var>, Span)>,
    pub span: Span,
}

#[derive(Default)]
pub(super) struct Inference {
    classes: Vec<Class>,
    pub shapes: Vec<Shape>,
    pub uses: Vec<Use>,
    /// Variables that are equal, and so have one type.
    pub aliases: Vec<(Var, Var)>,
    pub errors: Vec<Diagnostic>,
}

fn article(name: &str) -> String {
    let vowel = name.starts_with(['a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O', 'U']);
    format!("{} `{name}`", if vowel { "an" } else { "a" })
}

impl Inference {
    pub fn fresh(&mut self, kinds: Kinds, origin: Span) -> Slot {
        self.classes.push(Class { parent: self.classes.len(), kinds, sample: None, origin });
        self.classes.len() - 1
    }

    pub fn of_type(&mut self, types: &Types, id: TypeId, origin: Span) -> Slot {
        let place = PRIMITIVES.iter().position(|primitive| primitive.1 == types[id].kind);
        let slot = self.fresh(place.map_or(RECORD, |place| 1 << place), origin);
        self.classes[slot].sample = Some(id);
        slot
    }

    fn root(&self, mut slot: Slot) -> Slot {
        while self.classes[slot].parent != slot {
            slot = self.classes[slot].parent;
        }
        slot
    }

    /// The kind so far. Where several would do, it is the first of number, unsigned, float and symbol.
    pub fn kind(&self, types: &Types, slot: Slot) -> Kind {
        let class = self.classes[self.root(slot)];
        let first =
            PRIMITIVES.get(class.kinds.trailing_zeros() as usize).map_or(Kind::Number, |found| found.1);
        class.sample.map_or(first, |sample| types[sample].kind)
    }

    pub fn kinds(&self, types: &Types) -> Vec<Kind> {
        (0..self.classes.len()).map(|slot| self.kind(types, slot)).collect()
    }

    /// Requires what is `found` at `span` to have the kind that is `wanted`.
    pub fn unify(&mut self, types: &Types, found: Slot, wanted: Slot, span: Span) {
        let (found, wanted) = (self.root(found), self.root(wanted));
        let (a, b) = (self.classes[found], self.classes[wanted]);
        let differ = a.sample.zip(b.sample).is_some_and(|(a, b)| types[a].kind != types[b].kind);
        if a.kinds & b.kinds == 0 || differ {
            return self.errors.push(mismatch(types, a, b, span));
        }
        let origin = if a.kinds & b.kinds == a.kinds { a.origin } else { b.origin };
        let parent = found.min(wanted);
        self.classes[found.max(wanted)].parent = parent;
        self.classes[parent] =
            Class { parent, kinds: a.kinds & b.kinds, sample: a.sample.or(b.sample), origin };
    }

    pub fn restrict(&mut self, types: &Types, found: Slot, kinds: Kinds, span: Span) {
        let wanted = self.fresh(kinds, span);
        self.unify(types, found, wanted, span);
    }

    /// Gives the fields of each record their kinds, from its type or else from a record that equals it.
    pub fn solve_records(&mut self, types: &Types) {
        let mut pending = std::mem::take(&mut self.shapes);
        while !pending.is_empty() {
            let sample = |shape: &Shape| self.classes[self.root(shape.whole)].sample;
            if let Some(at) = pending.iter().rposition(|shape| sample(shape).is_some()) {
                let record = sample(&pending[at]).map(|sample| types[sample].kind);
                if let (Some(Kind::Record(record)), shape) = (record, pending.remove(at)) {
                    self.fit(types, &shape, record);
                }
                continue;
            }
            // The outermost is last.
            let Some(shape) = pending.pop() else { break };
            let twin = pending.iter().find(|other| self.root(other.whole) == self.root(shape.whole));
            match twin {
                Some(twin) if twin.fields.len() != shape.fields.len() => self.errors.push(
                    Diagnostic::error(shape.span, "these records differ in length")
                        .label(twin.span, "and this"),
                ),
                Some(twin) => {
                    for (ours, theirs) in shape.fields.iter().zip(&twin.fields) {
                        self.unify(types, ours.0, theirs.0, ours.2);
                    }
                }
                None => {}
            }
        }
    }

    pub fn has_length(&mut self, types: &Types, record: TypeId, length: usize, span: Span) -> bool {
        if let Some((branch, _)) = types[record].branches.first() {
            let message = format!("this is a record, where {} belongs", article(&types[record].name));
            self.errors.push(
                Diagnostic::error(span, message)
                    .help(format!("write one of its branches, such as `${branch}(...)`")),
            );
            return false;
        }
        let wanted = types[record].fields.len();
        if wanted != length {
            let message = format!("`{}` has {}, not {length}", types[record].name, counted(wanted, "field"));
            self.errors.push(Diagnostic::error(span, message));
        }
        wanted == length
    }

    fn fit(&mut self, types: &Types, shape: &Shape, record: TypeId) {
        if self.has_length(types, record, shape.fields.len(), shape.span) {
            for (&(slot, var, span), &column) in shape.fields.iter().zip(&types[record].fields) {
                let wanted = self.of_type(types, column, span);
                self.unify(types, slot, wanted, span);
                if let Some(var) = var {
                    self.uses.push(Use { var, column, role: Role::Probes, span, is_plain: false });
                }
            }
        }
    }

    /// Narrows the type of each variable from the widest of its kind.
    pub fn solve_variables(&mut self, types: &Types, variables: &mut [Variable]) {
        let mut class: Vec<Var> = (0..variables.len()).collect();
        for &(a, b) in &self.aliases {
            let (from, to) = (class[a], class[b]);
            class.iter_mut().filter(|class| **class == from).for_each(|class| *class = to);
        }
        self.uses.sort_by_key(|used| used.role as u8);
        // The values of each class, and the use that last narrowed them.
        let mut known: Vec<Option<(Members, Use)>> = vec![None; variables.len()];
        for &used in &self.uses {
            let column = &types[used.column].members;
            let Some((values, source)) = &mut known[class[used.var]] else {
                known[class[used.var]] = (used.role != Role::Receives).then(|| (column.clone(), used));
                continue;
            };
            let both = types.intersection(values, column);
            let in_schema = |id: TypeId| types.ancestors(id).any(|id| types[id].in_schema);
            let mixes = |a: &Use, b: &Use| a.is_plain && in_schema(b.column);
            let fits = |&id: &TypeId| types[id].in_schema || types.is_within(id, column);
            let is_wider =
                used.role == Role::Receives && source.role == Role::Binds && !values.iter().all(fits);
            let is_apart = both.is_empty()
                && (used.role != Role::Negated || in_schema(used.column) || in_schema(source.column));
            if is_apart || is_wider || mixes(source, &used) || mixes(&used, source) {
                let help = (is_wider && !both.is_empty() && !source.is_plain).then(|| {
                    format!("declare both columns alike, or write `as(x, {})`", types[used.column].name)
                });
                let [found, wanted] = [source.column, used.column].map(|id| article(&types[id].name));
                let name = &variables[used.var].name;
                let subject = if name.is_empty() { "this".to_owned() } else { format!("`{name}`") };
                let error =
                    Diagnostic::error(used.span, format!("{subject} is {found}, where {wanted} belongs"));
                self.errors.push(error.label(source.span, format!("it is {found} here")).help(help));
            } else if used.role == Role::Binds && (both != *values || used.is_plain) {
                (*values, *source) = (both, used);
            }
        }
        for (var, variable) in variables.iter_mut().enumerate() {
            if let Some(narrowest) = known[class[var]].as_ref().and_then(|known| types.enclosing(&known.0)) {
                variable.type_id = narrowest;
            }
        }
    }
}

fn mismatch(types: &Types, found: Class, wanted: Class, span: Span) -> Diagnostic {
    let describe = |class: Class| match (class.sample, PRIMITIVES.get(class.kinds.trailing_zeros() as usize))
    {
        (Some(sample), _) => article(&types[sample].name),
        (None, _) if class.kinds == ORDERED => "a `number` or a `symbol`".to_owned(),
        (None, Some((name, _))) => article(name),
        (None, None) => "a record".to_owned(),
    };
    let is_declared = |class: Class| class.sample.is_some_and(|sample| types[sample].parent.is_some());
    let help = match wanted.kinds {
        _ if found.kinds == RECORD || is_declared(found) || is_declared(wanted) => None,
        SYMBOL => Some("put a literal in quotes, or convert with `to_string`"),
        FLOAT => Some("convert with `to_float`"),
        UNSIGNED => Some("convert with `to_unsigned`"),
        RECORD => None,
        _ => Some("convert with `to_number`"),
    };
    let message = format!("this is {}, where {} belongs", describe(found), describe(wanted));
    let mut error = Diagnostic::error(span, message).help(help.map(str::to_owned));
    for class in [found, wanted] {
        if class.origin.to(span) != span {
            error = error.label(class.origin, format!("{} here", describe(class)));
        }
    }
    error
}
