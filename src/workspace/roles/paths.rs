//! What the names of a file and of its folders say of its role. A name that applications also use for their own
//! code needs a second sign.

use std::path::{Path, PathBuf};

use super::folders::{Site, name};
use super::{Signs, Testing, pattern, text};

/// Where package managers and people put the code of others, and nothing else.
const THIRD_PARTY: &[&str] =
    &["node_modules", "bower_components", "jspm_packages", "web_modules", ".yarn", "flow-typed", "vendored"];
/// These hold the code of others, unless they are about the others.
const VENDORS: &[&str] =
    &["vendor", "vendors", "third_party", "third-party", "thirdparty", "3rdparty", "3rd-party"];
/// These hold copied libraries, and the project's own too.
const LIBRARIES: &[&str] = &["lib", "libs", "libraries", "deps", "ext", "extern", "external", "externals"];
/// What a server hands to browsers.
const STATIC: &[&str] = &["public", "static", "assets", "www", "wwwroot", "webroot", "htdocs"];
/// Below one of these, a folder is named for a URL or a feature, as in `pages/api/test` and `views/vendor`.
const FEATURES: &[&str] = &[
    "api",
    "components",
    "controllers",
    "endpoints",
    "features",
    "handlers",
    "models",
    "modules",
    "pages",
    "resolvers",
    "routers",
    "routes",
    "screens",
    "services",
    "views",
];
/// Only tools write here.
const OUTPUT: &[&str] = &[
    "__generated__",
    "generated",
    ".next",
    ".nuxt",
    ".output",
    ".svelte-kit",
    ".astro",
    ".angular",
    ".c9",
    ".docusaurus",
    ".parcel-cache",
    "lcov-report",
    "storybook-static",
];
/// Compilers often write here.
const BUILDS: &[&str] = &["dist", "build", "out", "lib", "es", "esm", "cjs", "umd"];
const TESTS: &[&str] = &["test", "tests", "spec", "specs", "e2e", "cypress", "fixtures", "testdata"];

pub(super) fn is_build(folder: &Path) -> bool {
    is_among(folder, BUILDS)
}

pub(super) fn is_minified_name(path: &str) -> bool {
    pattern!(r"\.min\.[cm]?js$").is_match(path)
}

fn is_among(folder: &Path, names: &[&str]) -> bool {
    let name = name(folder);
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}

pub(super) fn signs(site: &Site<'_>, text: &str) -> Signs {
    let file = name(&site.whole);
    Signs {
        is_vendored: site.below_root().any(|folder| is_among(folder, THIRD_PARTY))
            || is_copied_file(site, text),
        doubtful_folder: site.below_root().filter_map(|folder| library_folder(site, folder)).last(),
        is_generated: is_minified_name(file)
            || pattern!(
                r"(?:\.generated\.[cm]?[jt]sx?|\.bundle\.js|_pb\.[jt]s|^\.pnp\.(?:c?js|loader\.mjs))$"
            )
            .is_match(file)
            || site.below_root().any(|folder| is_among(folder, OUTPUT) || is_built(site, folder)),
        testing: testing(site, text),
        ..Signs::default()
    }
}

/// Whether the folder is named for a URL or a feature. Those above its package do not count.
fn is_feature(site: &Site<'_>, folder: &Path) -> bool {
    let mut above =
        folder.ancestors().skip(1).take_while(|above| *above != site.root && !site.is_package(above));
    above.any(|above| is_among(above, FEATURES))
        || pattern!(r"^(?:route|page|layout|\+[a-z.]+)\.[a-z]+$").is_match(name(&site.whole))
}

/// The folder of one library: in `vendor`, or in `libs` with a licence of its own and no package.json.
fn library_folder(site: &Site<'_>, folder: &Path) -> Option<PathBuf> {
    if is_among(folder, VENDORS) && !site.is_package(folder) && !is_feature(site, folder) {
        let inner = site.below_root().find(|inner| inner.parent() == Some(folder));
        return Some(inner.unwrap_or(folder).to_owned());
    }
    let is_among_libraries =
        folder.parent().is_some_and(|above| above != site.root && is_among(above, LIBRARIES));
    (is_among_libraries && site.folder(folder).has_licence && !site.is_package(folder))
        .then(|| folder.to_owned())
}

/// A release of another project among the static files or the libraries, by its name or its banner.
fn is_copied_file(site: &Site<'_>, text: &str) -> bool {
    // A package's own code is in its `lib`.
    let is_own = |folder: &Path| {
        name(folder) == "lib"
            && folder.parent().is_some_and(|above| above == site.root || site.is_package(above))
    };
    if !site.below_root().any(|it| is_among(it, STATIC) || is_among(it, LIBRARIES) && !is_own(it)) {
        return false;
    }
    let file = name(&site.whole);
    let is_release = pattern!(r"[a-z][-.]v?[0-9]+\.[0-9]+\.[0-9]+(?:\.[a-z]+)+$").is_match(file);
    let is_static = site.below_root().any(|folder| is_among(folder, STATIC));
    let Some(title) = text::banner(text).or((is_release && is_static).then_some(file)) else { return false };
    let title = title.to_lowercase();
    !site.upwards().any(|folder| {
        site.folder(folder).package.as_ref().is_some_and(|package| {
            let mut words = package.name.split(['@', '/', '-', '.', '_']).filter(|word| word.len() > 2);
            words.any(|word| title.contains(word))
                || !package.version.is_empty() && title.contains(&package.version)
        })
    })
}

/// Whether a compiler wrote the file into this folder: it is the `dist` of a project, or the file's original is in `src`.
fn is_built(site: &Site<'_>, folder: &Path) -> bool {
    let (Some(project), Ok(inside)) = (folder.parent(), site.whole.strip_prefix(folder)) else {
        return false;
    };
    let sources = project.join("src");
    if name(folder) == "dist" {
        return site.is_package(project) || site.exists(&sources) || name(&site.whole).contains("bundle");
    }
    let has_original = |extension: &&str| site.exists(&sources.join(inside).with_extension(extension));
    is_build(folder)
        && site.whole.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs")
        && ["ts", "tsx", "mts", "cts"].iter().any(has_original)
}

fn testing(site: &Site<'_>, text: &str) -> Testing {
    let file = name(&site.whole);
    let in_folder = |names: &regex::Regex| site.below_root().any(|folder| names.is_match(name(folder)));
    if pattern!(r"[.-](?:test|spec)\.[a-zA-Z]+$").is_match(file) && text::declares_tests(text)
        || pattern!(r"\.(?:test|e2e-spec|e2e|cy)\.[a-zA-Z]+$").is_match(file)
        || in_folder(pattern!(r"^__(?:tests?|specs?|mocks?|fixtures?|snapshots|test[a-zA-Z_-]+)__$"))
    {
        return Testing::Certain;
    }
    // `ssalog check src test` names the folder of a package's tests.
    let is_root_of_tests = is_among(&site.root, TESTS)
        && !site.is_package(&site.root)
        && site.root.parent().is_some_and(|above| site.is_package(above));
    let is_of_tests = |folder: &Path| {
        is_among(folder, TESTS)
            || pattern!(r"^(?:tests?[-_]?(?:[uU]tils?|[hH]elpers?|support)|[a-z0-9]+[-_]tests)$")
                .is_match(name(folder))
    };
    let mut folders = site.below_root().filter(|folder| is_of_tests(folder)).peekable();
    let has_hint = folders.peek().is_some()
        || pattern!(r"(?:^|[._-])(?:test|spec)s?[._-]|(?:Test|Spec)s?\.").is_match(file);
    let is_at_top = site.whole.parent().is_some_and(|folder| folder == site.root || site.is_package(folder));
    if is_root_of_tests
        || folders.any(|folder| !is_feature(site, folder))
        || has_hint && text::declares_tests(text)
        || is_at_top && pattern!(r"^tests?\.[cm]?[jt]s$").is_match(file)
        || pattern!(r"\.(?:spec|stories)\.[a-z]+$|_test\.[a-z]+$|^(?:jest|vitest|karma|playwright|cypress)[.-](?:config|conf|setup)\.|^setupTests\.").is_match(file)
    {
        return Testing::Likely;
    }
    let stand_in = pattern!(
        r"(?:^|[._-])(?:mock|stub|fake|fixture|testing|test[._-]?(?:[uU]til|[hH]elper|[sS]etup))s?(?:$|[._A-Z-])"
    );
    if stand_in.is_match(file) || in_folder(stand_in) { Testing::Possible } else { Testing::No }
}
