//! A file's code, and what that leaves for the linker to fill in.
//!
//! Invariant: nothing here depends on what another file holds. Its ids and names are those of its own fragment.

use rustc_hash::FxHashSet;

use crate::frontend::Status;
use crate::ir::{BlockId, Declaration, Fragment, Relocation, ValueId, VariableId};
use crate::source::{Diagnostic, Span, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Body {
    pub code: Fragment,
    pub links: Links,
    pub declarations: Vec<Declaration>,
    /// Why the file, or some of its scripts, could not be lowered.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Failure {
    pub status: Status,
    pub errors: Vec<Diagnostic>,
    /// The file's other scripts are in the code.
    pub is_partial: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Links {
    /// In the order of their ids.
    pub placeholders: Vec<Placeholder>,
    /// Each [`crate::ir::Op::Global`] that some file may assign, likewise.
    pub hosts: Vec<(ValueId, Host)>,
    /// The host's paths that the file assigns to. One that ends in a dot stands for all of its members.
    pub assigned: Vec<String>,
    /// The globals that it reads by their names.
    pub globals: FxHashSet<Symbol>,
    pub mocks: Vec<Mock>,
    /// The variables that the file reads from `exports`, if TypeScript compiles it to CommonJS.
    pub read_from_exports: Vec<VariableId>,
    /// For each class that has private names: each name, and the text that stands for its property until the linker
    /// has numbered the classes of the program. That has the digest of the file in it, so no string of the file is it.
    pub private_names: Vec<Vec<(Box<str>, String)>>,
    /// Where each statement starts, for finding the dead ones.
    pub statements: Vec<(BlockId, Span)>,
}

/// An instruction that stands for code which depends on other files.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Placeholder {
    pub value: ValueId,
    /// Where that code's errors go.
    pub handler: Option<BlockId>,
    pub link: Link,
}

/// An index into [`super::Module::imports`].
pub(super) type Import = usize;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Link {
    /// The file's own namespace, or CommonJS's `module`.
    Own,
    /// Runs a module's top-level code, unless that has begun already.
    Run(Import),
    /// The present value of something that it exports.
    Export(Import, Imported),
    /// What `require` gives once the module has run.
    Required(Import),
    /// What `import()` is a promise of.
    Promised(Import),
    /// The declaration of an imported name.
    Bind(Import, Imported),
    /// A use of the name that this [`Link::Bind`] declares.
    Read(ValueId, Import, Imported),
    /// `export * from`
    ExportAll(Import),
    /// Gives a new value of an export to the modules that export it again.
    Forward {
        name: Symbol,
        value: ValueId,
        /// `eval` may assign the variable too.
        is_exposed: bool,
    },
    /// The start of top-level code whose variables others may see. They are listed when that code has ended.
    Share(Option<Box<Shareable>>),
    /// A read of a member of the host's, which the linker adds where that is assigned.
    Unfold(Host),
}

impl Link {
    pub fn may_fail(&self) -> bool {
        match *self {
            Link::Export(_, imported) | Link::Read(_, _, imported) => imported != Imported::Namespace,
            Link::Run(_) | Link::Required(_) | Link::Promised(_) => true,
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Imported {
    Namespace,
    Default,
    Named(Symbol),
}

impl Imported {
    pub fn moved(self, to: &Relocation) -> Imported {
        if let Imported::Named(name) = self { Imported::Named(to.name(name)) } else { self }
    }
}

/// A global or a module of the host's, or a member of one that the models know.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Host {
    pub path: Symbol,
    /// The length of the global's name, or of the module's, which may have dots of its own. In a
    /// [`Link::Unfold`] it is 0 if the global itself is to be read from the global object.
    pub root: u32,
    pub is_global: bool,
}

/// The host's name for the module that a specifier asks for.
pub(super) fn host_module(specifier: &str) -> &str {
    specifier.strip_prefix("node:").unwrap_or(specifier)
}

/// The modules that a file may replace or load anew.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Mock {
    /// The one at this relative path.
    Path(Box<str>),
    /// Each that any file asks for by this specifier.
    Specifier(Box<str>),
    /// No module, but the host's member of this name.
    BuiltIn(Box<str>),
    /// No module, but a member of the one that the file asks for by this specifier.
    Export(Box<str>),
    Imports,
    Itself,
    All,
}

/// Top-level code that may be a classic script, or that a template sees.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Shareable {
    pub is_script: IsScript,
    /// Its `this`, which is `window`, and the `exports` that it is instead in CommonJS.
    pub this: Option<(ValueId, ValueId)>,
    /// In the order of their declarations.
    pub names: Vec<TopLevelName>,
}

/// What it takes for the top-level variables to be globals that other scripts use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum IsScript {
    Never,
    /// A page loads the file as a script.
    IfLoaded,
    /// That, or another file uses one of its names as a global.
    IfUsed,
    Always,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TopLevelName {
    pub name: Symbol,
    pub span: Span,
    /// It has none if the file never uses it.
    pub variable: Option<VariableId>,
    pub kind: Declared,
    pub is_var: bool,
    pub is_in_template: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Declared {
    Constant,
    /// A function or a class, which other code could assign, but which ordinary code only reads.
    Definition,
    /// A variable that starts with a value, and that no function uses.
    Scratch,
    Variable,
}
