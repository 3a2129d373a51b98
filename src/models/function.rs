//! What a model says about one function or method.

use super::taint::TaintStep;
use super::types::{Signature, Type};

/// What a call does, apart from its callbacks and the argument that it `modifies`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Effect {
    /// Depends on its arguments' values alone.
    Pure,
    /// Also reads the program's objects.
    Reads,
    /// May give another result each time; changes none of the program's objects or variables.
    Io,
    /// Changes its receiver.
    ModifiesSelf,
    /// May change any object and run any function that has escaped.
    Unknown,
}

/// What a call does with the functions among its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callbacks {
    Never,
    /// Runs them zero or more times before it returns, on the calling thread.
    Now,
    /// May run them at any time, concurrently.
    Later,
    /// Runs them now, or at any time when no other code is running.
    Queued,
}

/// How a call may end its caller on purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stops {
    /// With an error, which a handler can catch.
    Raises,
    /// With the whole process.
    Exits,
}

/// A meaning that the analyses know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Intrinsic {
    /// The length of the receiver, or of the only argument.
    Length,
    /// Gives the type of the only argument.
    TypeOf,
    /// Gives the first argument with the others added at its end, or rebinds the receiver so.
    Append,
    /// Gives a new collection, with the pairs of keys and values that the first argument yields.
    Collection,
    /// Does nothing with values but what its `=>` steps say.
    Follow,
    /// Gives a promise of an array of what the elements of the first argument come to.
    Gather,
    /// Gives a promise, and calls the only argument with the functions that resolve and reject it.
    Execute,
    /// Is one of those.
    Resolve,
    /// Puts the second argument in the receiver, under the first.
    Store,
    /// Gives what the receiver has under the only argument.
    Fetch,
    /// Calls the receiver with the first argument as `this`, and the others as its arguments.
    Call,
    /// The same, with the arguments in an array.
    Apply,
    /// Gives the receiver, with `this` and the first arguments fixed.
    Bind,
    /// Gives the prototype of the first argument.
    Prototype,
    /// Leaves its work to the first argument, if that is a pattern with a method for it.
    Match,
    /// Turns the elements of the receiver into strings, unless the first argument is a function.
    Sort,
    /// Gives a function whose code is in the arguments.
    Compile,
    /// Replaces the module that the first argument names, or else lets modules be loaded anew.
    Mock,
    /// Each read of a variable that is declared with its result may give another value.
    Live,
    /// Gives an object that inherits from the first argument.
    Create,
    /// The first argument now inherits from the second.
    SetPrototype,
    /// The same for the `prototype` of each.
    Inherits,
    /// Gives the first argument a property, by a key and a descriptor.
    Define,
    /// Gives the first argument the properties of the others.
    Assign,
    /// Gives the first argument, which may then ignore stores.
    Lock,
    /// Reads the tag that names the class of the first argument.
    Tag,
    /// Gives the values of the first argument's properties.
    Values,
    /// Gives pairs of the keys and values of the receiver, or of the first argument.
    Entries,
    /// Adds the second argument to the receiver's listeners of the event that the first names.
    Listen,
    /// Calls those with the other arguments.
    Emit,
    /// The first argument is a component, which is called with the second.
    Element,
    /// Gives instances of the class that is the receiver.
    Instance,
    /// Registers its last function as the handler of a path, for the HTTP method that it is named after.
    Route,
    /// Puts routers and middleware under a path.
    Mount,
    /// Gives a router that is under a path.
    Prefix,
    /// Adds middleware for every route, if its mark takes the event in its first argument.
    Hook,
    /// Gives its plug-in, which then works on the router that it is registered with, and not on one of its own.
    Unscoped,
    /// Gives the application that serves the routes which decorators declare.
    Serve,
    /// Declares a class to be a module, with its `controllers`.
    Module,
    /// Puts such modules under paths.
    Modules,
}

/// A library function or method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FunctionModel {
    /// `poc.HTTP`; for methods `list.Push`, `map.Keys`, `string.Split` or `http.Response.Data`.
    pub name: Box<str>,
    pub receiver: Option<Type>,
    pub signature: Signature,
    pub effect: Effect,
    pub callbacks: Callbacks,
    /// Assigns a new value to the place that the receiver was read from.
    pub rebinds: bool,
    /// The argument whose object the call changes.
    pub modifies: Option<usize>,
    /// The result, or the rebound receiver, may share storage with the receiver or first argument.
    pub shares: bool,
    /// The library may hold on to the arguments and hand them back in a later call.
    pub keeps: bool,
    /// Other tasks and escaped functions may run during the call.
    pub waits: bool,
    /// Reaches the caller's variables by name.
    pub sees_scope: bool,
    /// It cannot fail on arguments of its declared types.
    pub total: bool,
    pub stops: Option<Stops>,
    pub intrinsic: Option<Intrinsic>,
    /// Every way in which the call moves data. With `None`, the receiver and the arguments flow to the
    /// result.
    pub taint: Option<Vec<TaintStep>>,
}

impl FunctionModel {
    /// Whether it is `call`, `apply` or `bind`, which stand for the function that they are about.
    pub fn forwards(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Call | Intrinsic::Apply | Intrinsic::Bind))
    }
}

/// The kind of value that a method is looked up on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Receiver<'a> {
    String,
    Bytes,
    List,
    Map,
    OrderedMap,
    Channel,
    Error,
    Array,
    Number,
    Function,
    /// What every object inherits.
    Object,
    Named(&'a str),
}

impl<'a> Receiver<'a> {
    /// The receiver that values of a type are, if they can have methods.
    pub fn of(ty: &'a Type) -> Option<Receiver<'a>> {
        Some(match ty {
            Type::String => Receiver::String,
            Type::Bytes => Receiver::Bytes,
            Type::List(_) => Receiver::List,
            Type::Map(..) => Receiver::Map,
            Type::OrderedMap => Receiver::OrderedMap,
            Type::Channel(_) => Receiver::Channel,
            Type::Error => Receiver::Error,
            Type::Array(_) => Receiver::Array,
            Type::Number => Receiver::Number,
            Type::Object => Receiver::Object,
            Type::Function(None) => Receiver::Function,
            Type::Named(name) | Type::Instance(name) => Receiver::Named(name),
            _ => return None,
        })
    }

    /// What stands before the dot in its methods' names. No host type can have a built-in's name.
    pub fn name(self) -> &'a str {
        match self {
            Receiver::String => "string",
            Receiver::Bytes => "bytes",
            Receiver::List => "list",
            Receiver::Map => "map",
            Receiver::OrderedMap => "omap",
            Receiver::Channel => "chan",
            Receiver::Error => "error",
            Receiver::Array => "array",
            Receiver::Number => "number",
            Receiver::Function => "function",
            Receiver::Object => "object",
            Receiver::Named(name) => name,
        }
    }
}
