//! The program's own code that runs without a call: accessors, proxies and conversions to primitives.
//!
//! It is found by name alone, and treated as unknown code at each instruction that may run it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::key::{Key, Keys, key_at, property_key};
use crate::ir::{Container, Definition, FunctionId, Op, Program, ValueId};

/// Methods that the language calls by itself.
const CONVERSIONS: [&str; 11] = [
    "valueOf",
    "toString",
    "toJSON",
    "then",
    "@@toPrimitive",
    "@@hasInstance",
    "@@match",
    "@@matchAll",
    "@@replace",
    "@@search",
    "@@split",
];

/// Functions that install accessors, with the index of the argument that names the key, if one does.
const INSTALLERS: [(&str, Option<usize>); 6] = [
    ("defineProperty", Some(1)),
    ("__defineGetter__", Some(0)),
    ("__defineSetter__", Some(0)),
    ("defineProperties", None),
    ("Proxy", None),
    ("revocable", None),
];

#[derive(Default)]
pub(super) struct Hooks {
    /// The keys that may have an accessor, with the accessors that a literal or a class defines.
    accessors: FxHashMap<Key, Vec<(Definition, FunctionId)>>,
    conversions: FxHashSet<Key>,
    /// The program defines a conversion.
    pub has_conversions: bool,
}

impl Hooks {
    pub fn new(program: &Program, keys: &Keys) -> Hooks {
        let conversions =
            CONVERSIONS.iter().filter_map(|name| program.names.get(name)).map(Key::Name).collect();
        let mut hooks = Hooks { conversions, ..Hooks::default() };
        for (value, instruction) in program.instructions() {
            let operands = &instruction.operands;
            match instruction.op {
                Op::Define(_, definition) if definition != Definition::Value => {
                    let accessors = hooks.accessors.entry(key_at(program, keys, value)).or_default();
                    if let Op::Closure(function) = program.values[operands[operands.len() - 1]].op {
                        accessors.push((definition, function));
                    }
                }
                Op::Define(access, _) | Op::Set(access) if access.is_property() => {
                    hooks.has_conversions |= hooks.is_conversion(key_at(program, keys, value));
                }
                Op::New(Container::Object) => {
                    let mut named = operands.iter().step_by(2).map(|&key| property_key(program, keys, key));
                    hooks.has_conversions |= named.any(|key| hooks.is_conversion(key));
                }
                Op::Call(form) if form.binds_this => hooks.note_installer(program, keys, value),
                _ => {}
            }
        }
        hooks
    }

    fn note_installer(&mut self, program: &Program, keys: &Keys, call: ValueId) {
        let site = program.values[call].as_call().expect("the instruction is a call");
        let path = match program.values[program.origin(site.callee)].op {
            Op::Global(name) => program.name(name),
            Op::Get(access) => access.name().map_or("", |name| program.name(name)),
            // An installer is often kept under its own name.
            op => op.variable().and_then(|x| program.variables[x].name).map_or("", |name| program.name(name)),
        };
        let name = path.rsplit('.').next().unwrap_or_default();
        let key = match INSTALLERS.iter().find(|(installer, _)| *installer == name) {
            Some((_, index)) => index.and_then(|index| site.arguments.get(index)),
            None if path == "Object.create" && site.arguments.len() > 1 => None,
            None => return,
        };
        let key =
            key.filter(|_| !site.form.spread).map_or(Key::Unknown, |&key| property_key(program, keys, key));
        self.accessors.entry(key).or_default();
    }

    pub fn is_conversion(&self, key: Key) -> bool {
        self.conversions.contains(&key)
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
