//! What the JavaScript front end makes of folders of code, before any analysis.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use pretty_assertions::assert_eq;
use rayon::prelude::*;

use super::plan::{Plan, link, plan};
use super::*;
use crate::frontend::{Built, Status};
use crate::ir::{Op, Printer, Program};
use crate::testing::verify_lowered;
use crate::workspace::{Found, discover, read_text};

/// Lowers and verifies every JavaScript program under a path, and hands each to `job`.
fn lower<T: Send>(path: &Path, job: impl Fn(&Built) -> T + Sync) -> Vec<T> {
    let (found, settings) = (discover(&[path.to_owned()]).unwrap(), Settings::default());
    let one = |plan: Plan| {
        let built = link(plan.members, &settings);
        if built.status == Status::Ok {
            assert_eq!(verify_lowered(&built.program), Ok(()), "in {}", plan.first.path);
        }
        job(&built)
    };
    let programs = || {
        plan(&found, &settings, &Default::default()).into_par_iter().filter(|plan| !plan.members.is_empty())
    };
    Workers::new(None, found.inputs.len(), &settings).unwrap().run(|| programs().map(one).collect())
}

/// Each variable is shown with its number, since several may have one name.
fn listing(program: &Program) -> String {
    let (printer, mut text) = (Printer(program), String::new());
    for (id, function) in program.functions.iter_enumerated() {
        let traits: Vec<&str> = function.traits.iter_names().map(|(name, _)| name).collect();
        writeln!(text, "{id:?} {} ({})", program.name(function.name), traits.join(", ")).unwrap();
        for &block in &function.blocks {
            writeln!(text, "  {block:?} {}", program.blocks[block].role).unwrap();
            for &value in program.blocks[block].values.iter().filter(|&&value| !printer.is_inline(value)) {
                let op = program.values[value].op;
                write!(text, "    {}", printer.instruction(value)).unwrap();
                if let Some(id) = op.variable() {
                    let (variable, declares) = (&program.variables[id], matches!(op, Op::Declare(_)));
                    let guarded = if declares && variable.guarded { " guarded" } else { "" };
                    let exposed = if declares && variable.exposed { " exposed" } else { "" };
                    write!(text, "  ; {id:?}{guarded}{exposed}").unwrap();
                }
                text.push('\n');
            }
        }
    }
    text
}

#[test]
fn the_corpus_lowers_to_its_snapshots() {
    let snapshots = lower(Path::new("corpus/js"), |built| {
        assert_eq!(built.diagnostics, []);
        let first = built.program.sources.file(crate::source::FileId(0)).path();
        (Path::new(first).with_extension("ir"), listing(&built.program))
    });
    assert_eq!(snapshots.len(), 7);
    for (path, listing) in snapshots {
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            std::fs::write(&path, &listing).unwrap();
        }
        let snapshot = read_text(&path).unwrap();
        assert_eq!(snapshot, listing, "set UPDATE_SNAPSHOTS=1 to rewrite {}", path.display());
    }
}

/// It imports in every form, exports again, mocks, has private names, and could be a classic script.
#[test]
fn a_module_is_the_same_whatever_the_other_files_hold() {
    let files = [
        ("a.mjs", "import d, { x } from './other.js'; import * as all from './other.js'; import fs from 'fs';
            export * from './other.js'; export let n = 0; class A { #p = 1 }
            export async function f() { try { n++; fs.readFile(d, x, all, await import('./other.js')) } finally { n-- } }"),
        ("b.js", "const o = require('./other.js'); jest.mock('./other.js'); exports.v = Math.max(o.x, this.y)"),
        ("c.js", "var count = 0; function tick() { count++ } tick()"),
    ];
    let others = [
        "export const x = 1; export default 2",
        "export * from './a.mjs'; class B { #p = 2 }",
        "exports.x = 1; Math.max = f; require('fs').readFile = f",
        "exports.__esModule = true; exports.default = 1; require('module')._load = f",
        "count = 5; function tick() {}",
        "syntax error (",
    ];
    let (settings, mut programs) = (Settings::default(), std::collections::BTreeSet::new());
    let modules = others.map(|other| {
        let mut found = Found::default();
        files
            .iter()
            .chain(&[("other.js", other)])
            .for_each(|&(path, text)| found.add_text(path, text).unwrap());
        let mut modules = Vec::new();
        for plan in plan(&found, &settings, &Default::default()) {
            modules
                .extend(plan.members.iter().map(|it| it.module.clone()).filter(|it| it.path != "other.js"));
            programs.insert(listing(&link(plan.members, &settings).program));
        }
        modules.sort_by(|a, b| a.path.cmp(&b.path));
        modules
    });
    assert_eq!(modules[0].len(), files.len());
    modules.iter().for_each(|theirs| assert_eq!(*theirs, modules[0]));
    // The linker makes the difference: to the importers each time, and to the script once.
    assert_eq!(programs.len(), others.len() + 2);
}

#[test]
#[ignore = "needs a folder of code, named by SSALOG_VERIFY"]
fn outside_code_passes_the_verifier() {
    let path = PathBuf::from(std::env::var_os("SSALOG_VERIFY").expect("SSALOG_VERIFY names a folder"));
    let counts = lower(&path, |built| {
        let sources = &built.program.sources;
        for error in built.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
            println!("refused {}: {}", sources.file(error.span.file).path(), error.message);
        }
        let usable =
            if built.status == Status::Ok { sources.files().len() - built.broken_includes.len() } else { 0 };
        (usable, built.program.values.len())
    });
    let (files, instructions) = counts.iter().fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    println!("verified {files} files in {} programs, {instructions} instructions", counts.len());
}
