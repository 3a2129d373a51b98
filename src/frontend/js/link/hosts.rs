//! The host's names that some file plainly assigns. A read of one becomes a read of properties again, so that data
//! can be followed through it. Points-to finds the other patches.

use oxc::span::Span;

use super::Linker;
use crate::frontend::js::body::{Host, Link, Placeholder};
use crate::frontend::js::emit::Emit;
use crate::ir::{Relocation, ValueId};
use crate::source::Symbol;

/// The modules of Node's that are globals too.
const GLOBAL_MODULES: [&str; 2] = ["console", "process"];

impl Linker<'_> {
    pub(super) fn note_global(&mut self, global: Symbol) {
        let program = &mut self.builder.program;
        let (is_new, name) = (program.globals.insert(global), program.name(global));
        // A global `url` or `path` may well be another script's variable.
        if is_new
            && nodejs_built_in_modules::is_nodejs_builtin_module(name)
            && !GLOBAL_MODULES.contains(&name)
        {
            program.replaced.push(global);
        }
    }

    /// A placeholder for each read that an assignment bears on.
    pub(super) fn assigned_hosts(&self, reads: &[(ValueId, Host)], to: &Relocation) -> Vec<Placeholder> {
        let unfolded = |&(value, host): &(ValueId, Host)| {
            let host = Host { path: to.name(host.path), ..host };
            let (path, root) = (self.builder.program.name(host.path), host.root as usize);
            let dots = path[root..].match_indices('.').map(|(dot, _)| root + dot);
            let mut prefixes = dots.flat_map(|dot| [dot, dot + 1]).chain([path.len()]);
            let host = match prefixes.find(|&length| self.assigned.contains(&path[..length]))? {
                length if length == root && host.is_global => Host { root: 0, ..host },
                _ if path.len() == root => return None,
                _ => host,
            };
            Some(Placeholder { value, handler: None, link: Link::Unfold(host) })
        };
        reads.iter().filter(|_| !self.assigned.is_empty()).filter_map(unfolded).collect()
    }

    /// With no root, the path starts at the global object.
    pub(super) fn unfold(&mut self, host: Host, span: Span) -> ValueId {
        let path = self.builder.program.name(host.path).to_owned();
        let (base, members) = match host.root as usize {
            0 => ("globalThis", &path[..]),
            root => (&path[..root], &path[root + 1..]),
        };
        let base = self.global(base, span);
        members.split('.').fold(base, |object, member| self.get_named(object, member, span))
    }
}
