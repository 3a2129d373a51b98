//! The program's own code that runs without a call: accessors, proxies and conversions to primitives.
//!
//! It is found by name alone, and treated as unknown code at each instruction that may run it.

use index_vec::{IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::descriptors::Descriptor;
use crate::analysis::cells::Cells;
use crate::analysis::key::{Key, Keys, key_at, key_of, property_key};
use crate::ir::{
    Access, Coercing, Constant, Definition, FunctionId, Installer, Op, Program, ValueId, VariableId,
};
use crate::models::{FunctionModel, Intrinsic};
use crate::source::Symbol;

#[derive(Default)]
pub(in crate::analysis) struct ImplicitCallees {
    /// The keys that may have an accessor, with the accessors that a literal or a class defines.
    accessors: FxHashMap<Key, Vec<(Definition, FunctionId)>>,
    conversions: FxHashSet<Key>,
    /// The keys under which a function, or else only a getter, may be run by a conversion.
    converting_methods: FxHashSet<Key>,
    converting_getters: FxHashSet<Key>,
    tag: Option<Key>,
    /// The program may define a conversion.
    pub has_conversions: bool,
    /// It may define a pattern of its own.
    pub has_matchers: bool,
    /// It may decide what the methods of an array make.
    pub has_array_makers: bool,
    /// It may define an iterator, and so give one to an array that has escaped.
    pub has_iterators: bool,
    /// It may define a getter of a function's name or length, which `bind` reads.
    pub may_intercept_bind: bool,
    /// The functions whose text may give a computed key the value `__proto__`.
    pub spelling_proto: FxHashSet<FunctionId>,
}

impl ImplicitCallees {
    pub fn new(program: &Program, cells: &Cells, keys: &Keys) -> ImplicitCallees {
        let semantics = &program.semantics.objects;
        let named = |names: &[&str]| -> FxHashSet<Key> {
            names.iter().filter_map(|name| program.names.get(name)).map(Key::Name).collect()
        };
        let (conversions, symbols) = (named(semantics.conversions), named(semantics.conversion_symbols));
        let mut implicit = ImplicitCallees {
            conversions,
            tag: program.names.get(semantics.tag).map(Key::Name),
            ..ImplicitCallees::default()
        };
        for (key, symbol) in semantics.matchers {
            let key = program.names.get(key);
            implicit.conversions.extend(key.map(Key::Name));
            implicit.has_matchers |= key.is_some() || program.names.contains(symbol);
        }
        implicit.converting_methods = &implicit.conversions | &named(semantics.conversion_helpers);
        implicit.converting_getters = &implicit.converting_methods | &named(semantics.conversion_reads);
        implicit.has_array_makers = (semantics.array_makers.iter())
            .any(|(key, symbol)| program.names.contains(key) || program.names.contains(symbol));
        implicit.has_conversions = implicit.has_matchers || implicit.has_array_makers;
        if let key @ [_, ..] = semantics.proto.as_bytes() {
            implicit.spelling_proto =
                program.functions.indices().filter(|&it| spells(program, it, key)).collect();
        }
        let known: FxHashMap<Symbol, Installer> = semantics
            .installers
            .iter()
            .filter_map(|&(name, it)| Some((program.names.get(name)?, it)))
            .collect();
        let (mut installers, iterators) = (Vec::new(), [keys.iterator, keys.async_iterator]);
        for (value, instruction) in program.instructions() {
            let operands = &instruction.operands;
            implicit.has_iterators |= match instruction.op {
                Op::Set(_) | Op::Define(..) => iterators.contains(&key_at(program, keys, value)),
                Op::Global(name) | Op::Get(Access::Property(name)) => names_iterator(program, name),
                Op::Get(Access::Computed) => {
                    matches!(key_at(program, keys, value), Key::Name(name) if names_iterator(program, name))
                }
                _ => false,
            };
            match instruction.op {
                Op::Define(_, definition) if definition != Definition::Value => {
                    let accessors = implicit.note_accessor(key_at(program, keys, value));
                    if let Op::Closure(function) = program.values[operands[operands.len() - 1]].op {
                        accessors.push((definition, function));
                    }
                }
                Op::Define(access, _) | Op::Set(access) if access.is_property() => {
                    implicit.has_conversions |=
                        implicit.converting_methods.contains(&key_at(program, keys, value));
                }
                // It is a key of a literal, or may become a computed one.
                Op::Constant(_) => {
                    let key = key_of(program, keys, value);
                    implicit.has_conversions |=
                        implicit.converting_methods.contains(&key) || symbols.contains(&key);
                }
                Op::Global(name) | Op::Get(Access::Property(name)) => {
                    implicit.has_conversions |= symbols.contains(&Key::Name(name));
                    installers.extend(known.get(&name).map(|&installer| (value, installer)));
                }
                _ => {}
            }
        }
        // An installer that is looked up at run time is often kept under its own name.
        let held: IndexVec<VariableId, _> =
            program.variables.iter().map(|variable| known.get(&variable.name?).copied()).collect();
        if !installers.is_empty() || held.iter().any(Option::is_some) {
            implicit.note_installers(program, cells, keys, installers, held);
        }
        let name = program.names.get(semantics.function_name).map(Key::Name);
        implicit.may_intercept_bind =
            name.into_iter().chain([keys.length]).any(|it| implicit.may_intercept(it));
        implicit
    }

    fn note_accessor(&mut self, key: Key) -> &mut Vec<(Definition, FunctionId)> {
        self.has_conversions |= self.converting_getters.contains(&key);
        // Only while every accessor has a name is a key that is a number safe from them.
        if matches!(key, Key::Index(_)) {
            self.accessors.entry(Key::Unknown).or_default();
        }
        self.accessors.entry(key).or_default()
    }

    /// Follows installers to their calls, through variables that are assigned once. One that goes anywhere else
    /// may be called with any key.
    fn note_installers(
        &mut self,
        program: &Program,
        cells: &Cells,
        keys: &Keys,
        found: Vec<(ValueId, Installer)>,
        mut held: IndexVec<VariableId, Option<Installer>>,
    ) {
        let mut installers = index_vec![None; program.values.len()];
        found.into_iter().for_each(|(value, installer)| installers[value] = Some(installer));
        let stored = |variable| Some(program.values[cells.only_store(program, variable)?].operands[0]);
        for variable in program.variables.indices() {
            held[variable] =
                stored(variable).and_then(|value| installers[program.origin(value)]).or(held[variable]);
        }
        let installer = |value: ValueId| {
            let origin = program.origin(value);
            program.values[origin].op.variable().map_or(installers[origin], |variable| held[variable])
        };
        for (value, instruction) in program.instructions() {
            let passed = match (instruction.op, instruction.as_call()) {
                (_, Some(site)) => {
                    let key = match installer(site.callee) {
                        Some(Installer::Create) if site.arguments.len() < 2 && !site.form.spread => None,
                        Some(Installer::Keyed(1))
                            if matches!(Descriptor::of(program, value), Some(Descriptor::Value(_))) =>
                        {
                            self.has_conversions |=
                                property_key(program, keys, site.arguments[1]) == Key::Unknown;
                            None
                        }
                        Some(Installer::Keyed(index)) if !site.form.spread => {
                            site.arguments.get(index).map(|&key| property_key(program, keys, key))
                        }
                        other => other.map(|_| Key::Unknown),
                    };
                    key.into_iter().for_each(|key| _ = self.note_accessor(key));
                    &instruction.operands[1..]
                }
                (Op::Store(variable) | Op::Phi(variable), _) if held[variable].is_none() => {
                    &instruction.operands[..]
                }
                (Op::New(_) | Op::Set(_) | Op::Define(..) | Op::Return, _) => &instruction.operands[..],
                _ => continue,
            };
            if passed.iter().any(|&value| installer(value).is_some_and(|it| it != Installer::Create)) {
                self.note_accessor(Key::Unknown);
            }
        }
    }

    /// Whether an accessor is installed under exactly this key.
    pub fn has_named(&self, key: Key) -> bool {
        self.accessors.contains_key(&key)
    }

    pub fn is_conversion(&self, key: Key) -> bool {
        self.conversions.contains(&key)
    }

    /// Whether the function reads a tag of its argument's, and that may run a getter.
    pub fn may_intercept_tag(&self, model: &FunctionModel) -> bool {
        model.intrinsic == Some(Intrinsic::Tag)
            && (self.has_unnamed() || self.tag.is_some_and(|it| self.has_named(it)))
    }

    /// Whether there may be a proxy, or an accessor under a key that we do not know.
    pub fn has_unnamed(&self) -> bool {
        self.accessors.contains_key(&Key::Unknown)
    }

    /// Whether reading or writing the key may run an accessor.
    pub fn may_intercept(&self, key: Key) -> bool {
        !self.accessors.is_empty()
            && (key == Key::Unknown || self.accessors.contains_key(&key) || self.has_unnamed())
    }

    /// The getters, or the setters, that are defined under exactly this key.
    pub fn accessors(&self, key: Key, wanted: Definition) -> impl Iterator<Item = FunctionId> + '_ {
        let named = self.accessors.get(&key).filter(|_| key != Key::Unknown).into_iter().flatten();
        named.filter(move |&&(definition, _)| definition == wanted).map(|&(_, function)| function)
    }
}

/// Whether a global or a member of this name may be the symbol under which an object has its iterator.
fn names_iterator(program: &Program, name: Symbol) -> bool {
    let (model, name) = (&program.semantics.objects, program.name(name));
    let symbols = [model.iterator, model.async_iterator].map(|it| it.strip_prefix("@@"));
    symbols
        .into_iter()
        .flatten()
        .any(|it| name.strip_suffix(it).is_some_and(|rest| rest.is_empty() || rest.ends_with('.')))
}

/// Whether the function has a string that holds the key, or strings that can be joined to it, and does more
/// with them than compare.
fn spells(program: &Program, function: FunctionId, key: &[u8]) -> bool {
    let mut pieces: Vec<&[u8]> = Vec::new();
    for instruction in program.values_of(function).map(|value| &program.values[value]) {
        if matches!(instruction.op, Op::Coercing(op) if op >= Coercing::LooseEqual) {
            continue;
        }
        for &operand in &instruction.operands {
            let Some(Constant::String(text)) = program.literal(operand) else { continue };
            if text.len() >= key.len() && memchr::memmem::find(text, key).is_some() {
                return true;
            }
            pieces.extend((1..key.len()).contains(&text.len()).then_some(&**text));
        }
    }
    // A table of letters spells anything.
    let is_telling = |piece: &&[u8]| piece.len() > 2 && key.windows(piece.len()).any(|it| it == *piece);
    let mut is_reached = SmallVec::<[bool; 16]>::from_elem(false, key.len() + 1);
    is_reached[0] = pieces.iter().any(is_telling);
    for start in 0..key.len() {
        if is_reached[start] {
            let fitting = pieces.iter().filter(|piece| key[start..].starts_with(piece));
            fitting.for_each(|piece| is_reached[start + piece.len()] = true);
        }
    }
    is_reached[key.len()]
}
