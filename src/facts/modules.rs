//! Imports, exports and routes.

use itertools::Itertools;

use super::extract::Extraction;
use super::program::ProgramFacts;
use super::schema::Type::{Block, Function, Symbol, Value};
use super::schema::{Needs, Relation, Stage, Topic};
use super::syntax::node;
use crate::ir::{Declared, FunctionId, Holder, Offer, ValueId};

pub(super) static TOPIC: Topic = Topic {
    title: "Modules and routes",
    introduction: "These are for JavaScript. Those about functions rest on [hints](calls.md), and may lack a row.",
    relations: &[
        &IMPORT_OF,
        &IMPORT_TARGET,
        &EXPORT_OF,
        &EXPORTED_FUNCTION,
        &PUBLIC,
        &ROUTE,
        &ROUTE_MIDDLEWARE,
    ],
    extract,
    stage: Stage::Hinted,
};

static IMPORT_OF: Relation = Relation::stored(
    "import_of",
    &[("at", Block), ("specifier", Symbol), ("imported", Symbol), ("local", Symbol)],
    "One name that `import`, `export ... from`, `require` or `import()` takes from a module. `imported` is an \
     export's name, `\"*\"` for all of them, or empty if the module is only run. `local` is the variable, or empty. \
     Imports of types are left out.",
);

static IMPORT_TARGET: Relation = Relation::stored(
    "import_target",
    &[("at", Block), ("path", Symbol)],
    "The import is of this file of the program.",
);

static EXPORT_OF: Relation = Relation::stored(
    "export_of",
    &[("at", Block), ("name", Symbol)],
    "One name that an `export` gives, other than a type's.",
);

static EXPORTED_FUNCTION: Relation = Relation::stored(
    "exported_function",
    &[("path", Symbol), ("name", Symbol), ("f", Function)],
    "The file exports `f` under this name, by `export` or through `module.exports`. One that is `module.exports` \
     itself is `\"default\"`.",
);

static PUBLIC: Relation = Relation::stored(
    "public",
    &[("f", Function)],
    "A user of the package can call `f`: its package.json exports it, or it can be reached from an \
     export through properties, instances and results.",
);

static ROUTE: Relation = Relation::stored(
    "route",
    &[("f", Function), ("method", Symbol), ("path", Symbol)],
    "`f` handles requests, in Express, Koa, Fastify, Hono, NestJS or Next.js. `method` is in capitals, or \
     `\"ALL\"`. `path` includes the prefixes that it is mounted under, with `*` for a part that is not known. It has [limits](calls.md#routes).",
);

static ROUTE_MIDDLEWARE: Relation = Relation::stored(
    "route_middleware",
    &[("f", Function), ("method", Symbol), ("path", Symbol), ("v", Value)],
    "`v` is given as middleware or a guard of that route, or of a router that it is under.",
);

impl Needs {
    /// Adds what [`ProgramFacts::routes`] and [`ProgramFacts::route_middleware`] read.
    pub fn and_routes(self) -> Needs {
        self.with([&ROUTE, &ROUTE_MIDDLEWARE])
    }
}

impl ProgramFacts {
    /// The rows of `route`.
    pub fn routes(&self) -> impl Iterator<Item = (FunctionId, &str, &str)> {
        self.rows(&ROUTE)
    }

    /// The rows of `route_middleware`.
    pub fn route_middleware(&self) -> impl Iterator<Item = (FunctionId, &str, &str, ValueId)> {
        self.rows(&ROUTE_MIDDLEWARE)
    }
}

fn extract(out: &Extraction<'_>) {
    let (program, path) = (out.program, |file| out.program.sources.file(file).path());
    let declared =
        program.declarations.iter().filter(|it| matches!(it.kind, Declared::Import(_) | Declared::Export(_)));
    let declared =
        || (0..).map(|index| node(program, Holder::Piece(index))).zip(declared.clone().map(|it| &it.kind));
    let imports = || {
        declared().filter_map(|(at, it)| if let Declared::Import(it) = it { Some((at, it)) } else { None })
    };
    out.fill(&IMPORT_OF, |rows| {
        rows.extend(imports().map(|(at, it)| (at, &*it.specifier, &*it.imported, &*it.local)))
    });
    out.fill(&IMPORT_TARGET, |rows| rows.extend(imports().filter_map(|(at, it)| Some((at, path(it.file?))))));
    out.fill(&EXPORT_OF, |rows| {
        rows.extend(
            declared().filter_map(
                |(at, it)| if let Declared::Export(name) = it { Some((at, &**name)) } else { None },
            ),
        );
    });
    out.fill(&EXPORTED_FUNCTION, |rows| {
        rows.extend(
            out.hints().exported_functions(|_| true).into_iter().map(|(file, name, f)| (path(file), name, f)),
        );
    });
    out.fill(&PUBLIC, |rows| {
        rows.extend(out.hints().public_functions(Offer::Private).into_iter().map(|f| (f,)))
    });
    let routes = std::cell::LazyCell::new(|| out.hints().routes());
    out.fill(&ROUTE, |rows| {
        rows.extend_distinct(routes.iter().map(|it| (it.handler, &*it.method, &*it.path)))
    });
    out.fill(&ROUTE_MIDDLEWARE, |rows| {
        // The page lists them in this order, which is from the outermost router inwards.
        rows.extend(
            routes
                .iter()
                .flat_map(|it| it.middleware.iter().map(|&v| (it.handler, &*it.method, &*it.path, v)))
                .unique(),
        );
    });
}
