//! Syntax trees into a [`Program`], or into diagnostics.
//!
//! Each file's components are instantiated, its names declared and its clauses lowered and typed. Then,
//! over all files: negation is checked for cycles, `inline` relations are expanded, and every rule is
//! checked to have an order in which it can run.

mod binding;
mod clause;
mod components;
mod declare;
mod infer;
mod inline;
mod library;
mod lower;
mod magic;
mod names;
mod normal;
mod patterns;
mod split;
mod strata;
mod subsumption;
mod transfer;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::functor::{PatternError, Test, is_surely_valid, pattern};
use super::matcher::Patterns;
use super::program::Program;
use super::relation::RelationId;
use super::rule::{Expr, Form, Term};
use super::schema::{Access, Schema};
use super::syntax::{self, Dialect, Preprocessor, Resolver, Stretches, ast, unsupported};
use super::{Foreign, Limits};
use crate::source::{Diagnostic, FileId, Severity, SourceMap, Span, did_you_mean};
use library::Library;
use names::{Names, Sight, View};
pub(crate) use split::Parts;
pub(crate) use syntax::Goal;

/// How many errors, and how many warnings, are reported.
const MAX_DIAGNOSTICS: usize = 20;

/// What to compile. The files and the goal are texts that the host has put in the source map.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request<'a> {
    /// Rule files. Each has its own names and macros; they share the schema's derived relations.
    pub files: &'a [FileId],
    pub goal: Option<Goal<'a>>,
    /// A text of `#define` lines that is read before each file.
    pub prelude: Option<FileId>,
    /// As Soufflé does: allow `.input`, and only warn of a malformed pattern.
    pub standalone: bool,
    pub limits: Limits,
    /// How the paths of the host's library start. Its files have [names of their own](names).
    pub library: Option<&'a str>,
    /// The library's names that a rule file may use with no `.pragma "unstable"`. That of a component's member
    /// starts with its dot.
    pub stable: &'a [&'a str],
    /// How the paths start of the files that the host has tested. Their patterns are not checked again.
    pub tested: Option<&'a str>,
    pub patterns: Option<Patterns>,
    /// What a `.functor` of the same name calls.
    pub functors: &'a [Foreign],
}

/// Checks rules. The program is there unless one of the diagnostics is an error.
pub(crate) fn compile(
    schema: &Schema,
    request: Request<'_>,
    sources: &mut SourceMap,
    resolver: &mut Resolver<'_>,
) -> (Option<Program>, Vec<Diagnostic>) {
    let mut diagnostics = Vec::new();
    let mut preprocessor = Preprocessor::new(sources, resolver, request.limits);
    let (mut parsed, dialect) =
        (syntax::Parsed::default(), Dialect { limits: request.limits, patterns: request.patterns });
    let parse = |&file| {
        syntax::parse_file(&mut preprocessor, &mut parsed, dialect, request.prelude, file, &mut diagnostics)
    };
    let files: Vec<Stretches> = request.files.iter().map(parse).collect();
    let goal = request
        .goal
        .and_then(|goal| syntax::parse_goal(sources, goal, dialect).map_err(|e| diagnostics.push(e)).ok());

    let (program, builtins) = declare::builtins(schema);
    let mut checker = Checker {
        schema,
        program,
        builtins,
        diagnostics,
        standalone: request.standalone,
        limits: request.limits,
        ids: Vec::new(),
        reviewed: FxHashSet::default(),
        equality: request.patterns.map_or("", |it| it.equality),
        making: request.patterns.map_or("", |it| it.making),
        languages: request.patterns.map_or(&[], |it| it.languages),
        patterns: FxHashMap::default(),
        functors: request.functors.to_vec(),
    };
    // What follows a syntax error would mostly be its echoes.
    if !checker.has_errors() {
        let library_files = files_under(sources, request.library);
        let sight = Sight { library: &library_files, stable: request.stable, sees_unstable: true };
        let mut library = Library::default();
        let check = |(&file, items)| checker.file(file, items, sight, &mut library);
        let names: Vec<Names> = request.files.iter().zip(&files).map(check).collect();
        if let Some(goal) = &goal {
            checker.goal(goal, &names, sight);
        }
        checker.whole_program(&files_under(sources, request.tested));
    }
    let failed = checker.has_errors();
    let Checker { mut program, diagnostics, .. } = checker;
    if !failed && !request.standalone {
        strata::share_equal_relations(&mut program);
    }
    ((!failed).then_some(program), tidy(diagnostics))
}

fn files_under(sources: &SourceMap, start: Option<&str>) -> FxHashSet<FileId> {
    let is_under = |path: &str| start.is_some_and(|start| path.starts_with(start));
    sources.files().filter(|(_, file)| is_under(file.path())).map(|(id, _)| id).collect()
}

/// In the order of the text, once each: a clause is checked again for each instance and alternative.
fn tidy(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = FxHashSet::default();
    diagnostics.retain(|diagnostic| seen.insert((diagnostic.span, diagnostic.message.clone())));
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let mut counts = [0; 2];
    diagnostics.retain(|diagnostic| {
        let count = &mut counts[usize::from(diagnostic.is_error())];
        *count += 1;
        *count <= MAX_DIAGNOSTICS
    });
    diagnostics
}

struct Checker<'a> {
    schema: &'a Schema,
    program: Program,
    builtins: Names,
    diagnostics: Vec<Diagnostic>,
    standalone: bool,
    limits: Limits,
    /// The first argument of each head of a built-in relation, with its text if it is a literal.
    ids: Vec<(RelationId, Option<String>, Span)>,
    /// The clauses that have had their warnings. That of a component is lowered once for each instance.
    reviewed: FxHashSet<*const ast::Clause>,
    /// As in [`Patterns`].
    equality: &'static str,
    making: &'static str,
    languages: &'static [&'static str],
    /// The relation of each pattern's matches.
    patterns: FxHashMap<*const ast::Pattern, RelationId>,
    functors: Vec<Foreign>,
}

impl Checker<'_> {
    fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    fn file<'a>(
        &mut self,
        file: FileId,
        items: &'a Stretches,
        sight: Sight<'a>,
        library: &mut Library<'a>,
    ) -> Names {
        let before = self.diagnostics.len();
        let items = items.iter().flat_map(|stretch| stretch.iter());
        let sight =
            Sight { sees_unstable: items.clone().any(|item| matches!(item, ast::Item::Unstable)), ..sight };
        let mut unit = components::instantiate(items, sight, self.limits, &mut self.diagnostics);
        let mut names = self.declare(&unit, sight);
        if self.diagnostics.len() > before {
            return names;
        }
        library.share(file, &mut unit, &mut names, sight, &self.program);
        for &(scope, directive) in &unit.directives {
            let view = View { names: &names, sight, scopes: &unit.scopes, scope };
            if let Err(error) = self.transfer(view, directive) {
                self.diagnostics.push(error);
            }
        }
        for &(scope, name, size) in &unit.size_limits {
            match self
                .find_relation(View { names: &names, sight, scopes: &unit.scopes, scope }, name)
                .and_then(|id| self.own_relation(id, name))
            {
                Ok(relation) => relation.size_limit = Some(size),
                Err(error) => self.diagnostics.push(error),
            }
        }
        let mut failed = 0;
        for (scope, clause, heads) in unit.clauses.iter().filter(|(_, _, heads)| !heads.is_empty()) {
            let known = self.diagnostics.len();
            self.clause(View { names: &names, sight, scopes: &unit.scopes, scope: *scope }, clause, heads);
            failed += usize::from(self.diagnostics[known..].iter().any(Diagnostic::is_error));
            if failed > MAX_DIAGNOSTICS {
                break;
            }
        }
        names
    }

    fn whole_program(&mut self, tested: &FxHashSet<FileId>) {
        self.check_ids();
        self.program.relations.iter_mut().for_each(|it| it.inline &= it.is_plain());
        self.compile_patterns(tested);
        for rule in &mut self.program.rules {
            binding::expand_witnesses(rule);
        }
        strata::stratify(&mut self.program);
        strata::check(&self.program, &mut self.diagnostics);
        if self.program.relations.iter().any(|relation| relation.inline) {
            inline::expand(&mut self.program, self.limits, &mut self.diagnostics);
            strata::stratify(&mut self.program);
        }
        for rule in &self.program.rules {
            self.diagnostics.extend(binding::check(&self.program, rule, self.limits));
        }
        if self.standalone
            && !self.has_errors()
            && self.program.relations.iter().any(|relation| relation.magic)
        {
            magic::transform(&mut self.program);
            strata::stratify(&mut self.program);
        }
        subsumption::skip_subsumed(&mut self.program);
    }

    /// The error for a literal that a column of a closed set of words never holds.
    fn check_word(&self, relation: RelationId, column: usize, arg: &ast::Expr) -> Option<Diagnostic> {
        let ast::ExprKind::String(word) = &arg.kind else { return None };
        let (_, words) =
            self.schema.relations.get(relation.index())?.words.iter().find(|(at, _)| *at == column)?;
        let relation = self.program.relation(relation);
        (!words.contains(&word.as_str())).then(|| {
            let message =
                format!("the {} of `{}` is never {word:?}", relation.columns[column].name, relation.name);
            let help = did_you_mean(word, words.iter().copied());
            Diagnostic::error(arg.span, message)
                .help(help.unwrap_or(format!("it is one of {}", words.join(", "))))
        })
    }

    /// A finding's rule must be declared.
    fn check_ids(&mut self) {
        for (relation, id, span) in &self.ids {
            let Access::Derived { declared_by: Some(registry) } = self.program.relation(*relation).access
            else {
                continue;
            };
            let known = self.ids.iter().filter(|other| other.0.index() == registry);
            let known: Option<Vec<&str>> = known.map(|other| other.1.as_deref()).collect();
            if let (Some(id), Some(known)) = (id, known)
                && !known.contains(&id.as_str())
            {
                let registry = &self.program.relations[registry];
                let rest: String =
                    registry.columns[1..].iter().map(|c| format!(", \"<{}>\"", c.name)).collect();
                let help =
                    did_you_mean(id, known).unwrap_or(format!("add `{}({id:?}{rest}).`", registry.name));
                let message = format!("the {} `{id}` is not declared", registry.name);
                self.diagnostics.push(Diagnostic::error(*span, message).help(help));
            }
        }
    }

    /// Compiles the literal patterns that may be wrong. The others wait until a rule needs them.
    fn compile_patterns(&mut self, tested: &FxHashSet<FileId>) {
        let (mut compiled, mut put_off) = (FxHashMap::default(), FxHashSet::default());
        let severity = if self.standalone { Severity::Warning } else { Severity::Error };
        for literal in self.program.rules.iter().flat_map(|rule| &rule.body) {
            literal.walk(&mut |literal| {
                let Form::Test(Test::Match, _, [Expr::Term(Term::Const(word)), _]) = literal.form else {
                    return;
                };
                if tested.contains(&literal.span.file) {
                    return;
                }
                let text = self.program.values.symbol(word);
                if !compiled.contains_key(&word) && (put_off.contains(&word) || is_surely_valid(text)) {
                    put_off.insert(word);
                    return;
                }
                let compile = || pattern(text).map(Arc::new);
                match compiled.entry(word).or_insert_with(compile) {
                    Ok(_) => {}
                    Err(PatternError::Unsupported(feature)) => {
                        self.diagnostics.push(unsupported(literal.span, feature))
                    }
                    Err(PatternError::Malformed(reason)) => {
                        let message = format!("this pattern is malformed: {reason}");
                        let help =
                            "the pattern comes first; to look for plain text, use `contains`".to_owned();
                        self.diagnostics.push(Diagnostic::new(severity, literal.span, message).help(help));
                    }
                }
            });
        }
        self.program.patterns = compiled.into_iter().map(|(word, regex)| (word, regex.ok())).collect();
    }
}

/// "1 column", "2 columns".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Short names, and those that differ only in a final number, are alike on purpose.
fn misspelt_variable<'a>(name: &str, others: impl Iterator<Item = &'a str>) -> Option<String> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    did_you_mean(
        name,
        others.filter(|it| it.len() > 2 && it.trim_end_matches(|c: char| c.is_ascii_digit()) != stem),
    )
}
