//! The aliases of bundlers and frameworks: those that their settings spell out, and those that they always have.

use std::path::{Path, PathBuf};

use oxc_resolver::PathUtil;

use super::specifier::is_path;
use crate::frontend::js::{Alias, AliasPattern, bundler_settings};
use crate::source::Language;
use crate::workspace::files::read_limited;

/// Tools whose settings are in `NAME.config.js`, or in `NAME.` and any other words for the first three.
const TOOLS: [&str; 10] =
    ["vite", "webpack", "rspack", "rsbuild", "craco", "next", "nuxt", "svelte", "astro", "vue"];

/// The aliases that a framework has without being told: its name, the alias and its folder.
const BUILT_IN: [(&str, &str, &str); 8] = [
    ("svelte", "$lib", "src/lib"),
    ("vue", "@", "src"),
    ("nuxt", "~~", "."),
    ("nuxt", "@@", "."),
    ("nuxt", "~", "."),
    ("nuxt", "@", "."),
    ("nuxt", "~", "app"),
    ("nuxt", "@", "app"),
];

/// A larger file is a bundle, and no settings.
const LARGEST_SETTINGS: u64 = 1 << 20;

/// The tool that a file of this name sets up. Settings for tests are left out, as their aliases lead to mocks.
fn tool_of(name: &str) -> Option<&'static str> {
    let words: Vec<&str> = name.split('.').collect();
    let [first, middle @ .., "js" | "mjs" | "cjs" | "ts" | "mts" | "cts"] = words.as_slice() else {
        return None;
    };
    let place = TOOLS.iter().position(|tool| tool == first)?;
    let is_for_tests = middle.iter().any(|word| ["test", "spec", "karma"].contains(word));
    (middle == ["config"] || place < 3 && !middle.is_empty() && !is_for_tests).then_some(TOOLS[place])
}

pub(super) fn is_bundler_settings(name: &str) -> bool {
    tool_of(name).is_some()
}

/// What the settings of one folder say.
#[derive(Default)]
pub(super) struct Aliases {
    /// The aliases of each file. The first of a file that matches counts.
    written: Vec<Vec<Alias>>,
    built_in: Vec<Alias>,
    /// Where a path that begins with `/` starts.
    pub roots: Vec<PathBuf>,
    /// Where a bare specifier is looked for.
    pub modules: Vec<PathBuf>,
}

/// What an alias makes of a specifier.
pub(super) enum Rewritten {
    /// The paths to try, in order.
    Paths(Vec<PathBuf>),
    Package(String),
    Unknown,
}

impl Aliases {
    /// What those of the files say that are settings of a bundler. `root` is the folder that they belong to.
    pub fn read(root: &Path, files: &[PathBuf]) -> Aliases {
        let mut aliases = Aliases::default();
        for file in files {
            let Some(tool) = file.file_name().and_then(|name| tool_of(name.to_str()?)) else { continue };
            let text = read_limited(file, Language::JavaScript, LARGEST_SETTINGS).unwrap_or_default();
            let mut settings = bundler_settings(file, root, &text);
            for (_, name, folder) in BUILT_IN.into_iter().filter(|(owner, ..)| *owner == tool) {
                let sources = settings.sources.as_deref().filter(|_| tool == "nuxt" && name.len() == 1);
                let (pattern, target) =
                    (AliasPattern::Name(name.to_owned()), sources.unwrap_or(folder).to_owned());
                aliases.built_in.push(Alias { pattern, target: Some(target) });
            }
            match tool {
                "vite" | "astro" => {
                    let roots = settings.root.as_deref().into_iter().chain(["."]);
                    aliases.roots.extend(roots.map(|it| root.normalize_with(it)));
                }
                // SvelteKit's aliases are written as those of tsconfig.json are.
                "svelte" => settings.aliases.iter_mut().for_each(|alias| {
                    if let AliasPattern::Name(name) = &mut alias.pattern {
                        name.truncate(name.trim_end_matches("/*").len());
                    }
                    if let Some(target) = &mut alias.target {
                        *target = root.join(target.trim_end_matches("/*")).to_string_lossy().into();
                    }
                }),
                _ => {}
            }
            let modules = settings.modules.iter().filter(|it| !it.contains("node_modules"));
            aliases.modules.extend(modules.map(|folder| root.normalize_with(folder)));
            aliases.written.push(settings.aliases);
        }
        aliases
    }

    /// One answer for each file of settings that has one. `root` is the folder that they belong to.
    pub fn rewrite(&self, root: &Path, specifier: &str) -> Vec<Rewritten> {
        let place = |target: String| match target.strip_prefix('/') {
            Some(rest) => {
                let rooted = self.roots.iter().filter(|_| !Path::new(&target).starts_with(root));
                Rewritten::Paths(
                    rooted
                        .map(|it| it.normalize_with(rest))
                        .chain([Path::new(&target).normalize()])
                        .collect(),
                )
            }
            None if is_path(&target) || Path::new(&target).is_absolute() => {
                Rewritten::Paths(vec![root.normalize_with(target)])
            }
            None => Rewritten::Package(target),
        };
        let first = |aliases: &Vec<Alias>| aliases.iter().find_map(|alias| apply(alias, specifier));
        let mut answers: Vec<Rewritten> =
            self.written.iter().filter_map(first).map(|it| it.map_or(Rewritten::Unknown, place)).collect();
        let paths =
            self.built_in.iter().filter_map(|alias| Some(root.normalize_with(apply(alias, specifier)??)));
        let paths: Vec<PathBuf> = paths.collect();
        if answers.is_empty() && !paths.is_empty() {
            answers.push(Rewritten::Paths(paths));
        }
        answers
    }
}

/// `None` if the alias does not match, and within that if its target is not known.
fn apply(alias: &Alias, specifier: &str) -> Option<Option<String>> {
    let target = alias.target.as_deref();
    match &alias.pattern {
        AliasPattern::Name(name) => match name.strip_suffix('$') {
            Some(exact) if !exact.is_empty() => (specifier == exact).then(|| alias.target.clone()),
            _ => {
                let rest = specifier.strip_prefix(name.trim_end_matches('/'))?;
                (rest.is_empty() || rest.starts_with('/'))
                    .then(|| Some(format!("{}{rest}", target?.trim_end_matches('/'))))
            }
        },
        AliasPattern::Regex(regex) => {
            regex.is_match(specifier).then(|| Some(regex.replace(specifier, target?).into_owned()))
        }
    }
}
