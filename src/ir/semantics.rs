//! What the instructions leave to a language, as data. A front end gives its program one such table, and the
//! analyses read that instead of asking which language they have.

use std::sync::LazyLock;

use super::Constant;

/// How a function that installs accessors is told their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Installer {
    /// By the argument at this index.
    Keyed(usize),
    Unkeyed,
    /// By a second argument, which few calls have.
    Create,
}

#[derive(Debug)]
pub(crate) struct Semantics {
    /// What a variable holds before it is assigned, and a parameter that is given no argument.
    pub unassigned: Constant,
    /// There are chars, which become ints when they are stored.
    pub has_chars: bool,
    /// Objects, and functions too, have properties and prototypes. Otherwise they are maps.
    pub has_properties: bool,
    /// The host's names for the object whose properties its other names are.
    pub global_object: &'static [&'static str],
    pub objects: ObjectModel,
}

/// The names that mean something of their own where objects have properties. Elsewhere they are all empty.
#[derive(Debug, Default)]
pub(crate) struct ObjectModel {
    /// The property of a function from which what it constructs inherits, and the way back.
    pub prototype: &'static str,
    pub constructor: &'static str,
    /// The accessor that every object has for its prototype.
    pub proto: &'static str,
    pub length: &'static str,
    pub iterator: &'static str,
    pub async_iterator: &'static str,
    /// The method by which an object can be awaited.
    pub then: &'static str,
    /// The members that the built-ins look up on a collection, its iterator or its class.
    pub of_collections: &'static [&'static str],
    /// A string that a module's namespace has, and one that a function has.
    pub tag: &'static str,
    pub function_name: &'static str,
    /// The global that makes a function of a text, how such a text may start, and the word for the global object in it.
    pub compiler: &'static str,
    pub returning: &'static str,
    pub this: &'static str,
    /// The entry that names a method, where a compiler lists those of a class.
    pub listed_key: &'static str,
    /// The properties of a function that tell of its latest activation, and those that give a running function.
    pub of_activation: &'static [&'static str],
    pub running_functions: &'static [&'static str],
    /// The keys that primitives other than numbers and strings are converted to.
    pub primitives: &'static [&'static str],
    /// The host's paths of the prototypes of objects, arrays, functions, strings and numbers.
    pub prototypes: [&'static str; 5],
    /// The global that makes a symbol, and the types that an `async` function and a pattern literal give.
    pub symbol_maker: &'static str,
    pub promise: &'static str,
    pub pattern: &'static str,
    /// The type whose methods stand for the two functions that `new Promise` hands out, and their names.
    pub resolvers: (&'static str, [&'static str; 2]),
    /// The property in which the host notes the class that it has made a function inherit from.
    pub parent: &'static str,
    /// The keys of a property's descriptor under which it has a value, a getter and a setter.
    pub descriptor: [&'static str; 3],
    /// The export that stands for a whole module.
    pub default_export: &'static str,
    /// The stand-in that is called with a component and its properties.
    pub element_maker: &'static str,
    /// The one that is called with a decorator and its target.
    pub decorator_applier: &'static str,
    /// The methods that every object inherits, whether or not a model says more.
    pub inherited: &'static [&'static str],
    /// The methods that the language calls by itself.
    pub conversions: &'static [&'static str],
    /// The methods that the built-in conversions call in turn, and the other properties that they read.
    pub conversion_helpers: &'static [&'static str],
    pub conversion_reads: &'static [&'static str],
    /// The names through which a program gets hold of a conversion's symbol, to use it as a computed key.
    pub conversion_symbols: &'static [&'static str],
    /// The keys under which an object that stands for a pattern does the work of a string's method, each with
    /// the host's name for it.
    pub matchers: &'static [(&'static str, &'static str)],
    /// Likewise, the keys under which an object decides what a method of an array makes.
    pub array_makers: &'static [(&'static str, &'static str)],
    /// The functions that install accessors or make proxies, by their whole names and as members.
    pub installers: &'static [(&'static str, Installer)],
}

impl Semantics {
    /// Whether a global is one that the front end has made up, as opposed to a package such as `@scope/name`.
    pub fn is_stand_in(&self, name: &str) -> bool {
        name.starts_with('@') && !name.contains('/')
    }
}

impl ObjectModel {
    /// The class of which this path of the host's is the prototype.
    pub fn class_of<'p>(&self, path: &'p str) -> Option<&'p str> {
        path.strip_suffix(self.prototype)?.strip_suffix('.')
    }
}

/// Maps and `nil`, and no code that runs without a call.
impl Default for &Semantics {
    fn default() -> Self {
        static PLAIN: LazyLock<Semantics> = LazyLock::new(|| Semantics {
            unassigned: Constant::Nil,
            has_chars: true,
            has_properties: false,
            global_object: &[],
            objects: ObjectModel::default(),
        });
        &PLAIN
    }
}
