//! What a specifier's text says, and what it may leave out.

use crate::frontend::js;

/// Extensions of what a bundler or Node can import, and that holds no code to link.
const ASSETS: &str = "css scss sass less styl stylus pcss postcss \
    svg png apng jpg jpeg gif webp avif ico bmp tiff woff woff2 ttf otf eot mp3 mp4 webm ogg wav flac aac m4a mov \
    json json5 jsonc webmanifest yaml yml toml xml csv tsv txt md mdx pdf graphql gql sql glsl \
    html htm hbs handlebars ejs pug tpl node wasm";

/// Queries with which a bundler gives a file's text, its address or a worker, and not its exports.
const ASSET_QUERIES: [&str; 6] = ["raw", "url", "inline", "no-inline", "worker", "sharedworker"];

/// Beginnings that no package's name has, and that projects give to their own folders.
const OWN_PREFIXES: [&str; 6] = ["@/", "~/", "@@/", "~~/", "$lib/", "#"];

/// The sources that TypeScript compiles to each extension.
pub(super) const COMPILED_FROM: [(&str, &[&str]); 4] =
    [(".js", &[".ts", ".tsx"]), (".jsx", &[".tsx", ".ts"]), (".mjs", &[".mts"]), (".cjs", &[".cts"])];

/// Whose rules complete a specifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rules {
    Node,
    Bundler,
    TypeScript,
}

impl Rules {
    /// Those of a file, in the order in which they are tried.
    pub fn of(path: &str) -> &'static [Rules] {
        if js::is_typescript(path) { &[Rules::TypeScript] } else { &[Rules::Node, Rules::Bundler] }
    }

    /// What a specifier may leave out.
    pub fn endings(self) -> &'static [&'static str] {
        match self {
            Rules::Node => &[".js", ".json", ".node"],
            Rules::Bundler => &[
                ".js", ".json", ".node", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue",
                ".d.ts",
            ],
            Rules::TypeScript => {
                &[".ts", ".tsx", ".js", ".jsx", ".json", ".mts", ".cts", ".mjs", ".cjs", ".d.ts", ".vue"]
            }
        }
    }

    /// What an extension that is written may stand for.
    pub fn aliases(self) -> Vec<(String, Vec<String>)> {
        let alias = |(written, sources): (&str, &[&str])| {
            let mut endings: Vec<String> = sources.iter().map(|&ending| ending.to_owned()).collect();
            endings.insert(if self == Rules::TypeScript { sources.len() } else { 0 }, written.to_owned());
            endings.push(format!(".d{}", sources[0]));
            (written.to_owned(), endings)
        };
        if self == Rules::Node { Vec::new() } else { COMPILED_FROM.map(alias).into() }
    }
}

/// Which of Node's two loaders asks. Each matches its own condition in `exports` and `imports`, never the other's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Loader {
    Import,
    Require,
}

impl Loader {
    /// The conditions that Node matches.
    pub fn conditions(self) -> Vec<String> {
        let own = if self == Loader::Import { "import" } else { "require" };
        ["node-addons", "node", own, "module-sync"].map(String::from).into()
    }
}

pub(super) fn is_path(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || ["./", "../", "/"].iter().any(|start| specifier.starts_with(start))
}

pub(super) fn looks_own(specifier: &str) -> bool {
    OWN_PREFIXES.iter().any(|start| specifier.starts_with(start))
}

/// Whether it ends as the name of a style sheet, an image or other data does.
pub(super) fn names_asset(specifier: &str) -> bool {
    let extension = specifier.split('?').next().and_then(|path| path.rsplit_once('.'));
    extension.is_some_and(|(_, it)| ASSETS.split(' ').any(|asset| asset.eq_ignore_ascii_case(it)))
}

pub(super) fn has_asset_query(specifier: &str) -> bool {
    specifier.split(['?', '&']).skip(1).any(|word| ASSET_QUERIES.contains(&word))
}

/// The package's name in a bare specifier, and the rest, which is empty or begins with `/`.
pub(super) fn split_package(specifier: &str) -> (&str, &str) {
    let end = specifier.match_indices('/').nth(usize::from(specifier.starts_with('@')));
    specifier.split_at(end.map_or(specifier.len(), |(at, _)| at))
}
