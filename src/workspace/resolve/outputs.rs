//! From a file that a build writes, or would write, back to its source.
//!
//! A tsconfig.json may say where that is. Otherwise the usual layouts are tried.

use std::path::{Path, PathBuf};

use super::Projects;
use super::folders::{Folder, Output, is_tsconfig};
use super::tsconfig::root_dir;

/// The usual names of the folder that a build fills.
const OUTPUTS: [&str; 8] = ["dist", "build", "out", "lib", "esm", "cjs", "es", "lib-esm"];
/// The usual names of its parts, one for each format.
const FORMATS: [&str; 10] = ["esm", "cjs", "es", "mjs", "commonjs", "umd", "module", "node", "lib", "types"];
/// The usual names of the folder of sources.
pub(super) const SOURCES: [&str; 3] = ["src", "source", "lib"];
/// What a build may put after a source's stem, before the extension.
const FORMAT_MARKS: [&str; 6] = [".min", ".esm", ".cjs", ".es", ".umd", ".module"];

/// A place where the source of an output may be.
pub(super) struct Candidate {
    /// To be completed as an import is.
    pub stem: PathBuf,
    /// The output's folder is known to hold nothing written by hand.
    pub is_generated: bool,
}

impl Projects {
    /// Where the source of `output` may be, the likeliest first. `package` is the folder whose settings name it.
    /// A file that is itself in the output's folder means that very folder, and gets none.
    pub(super) fn sources_of(&self, output: &Path, package: &Folder, importer: &Path) -> Vec<Candidate> {
        let Some(nearest) = output.parent().map(|parent| self.folders.get(parent)) else { return Vec::new() };
        let mut found = Vec::new();
        let mut add = |root: &Path, rest: &Path, is_generated: bool| {
            let stems = stems(rest).into_iter().map(|stem| root.join(stem));
            found.extend(stems.map(|stem| Candidate { stem, is_generated }));
        };
        let holders =
            nearest.ancestors().chain(package.ancestors().take_while(|it| !output.starts_with(&it.path)));
        for declared in holders.flat_map(|folder| folder.outputs.get_or_init(|| self.outputs(folder))) {
            if let Ok(rest) = output.strip_prefix(&declared.folder)
                && !importer.starts_with(&declared.folder)
                && !(declared.sources.starts_with(&declared.folder) && output.starts_with(&declared.sources))
            {
                add(&declared.sources, rest, true);
            }
        }
        for root in nearest.ancestors() {
            let Ok(inside) = output.strip_prefix(&root.path) else { continue };
            let mut parts = inside.iter();
            let Some(name) = parts.next().and_then(|name| OUTPUTS.into_iter().find(|it| name == *it)) else {
                continue;
            };
            let folder = root.path.join(name);
            // A `lib` that is there holds sources as often as not.
            let is_sources = || name == "lib" && folder.exists() && !output.exists();
            if root.entries.is_empty() || importer.starts_with(&folder) || is_sources() {
                continue;
            }
            let rest = parts.as_path();
            let plain = FORMATS.iter().find_map(|format| rest.strip_prefix(format).ok());
            let roots = SOURCES.into_iter().chain((name != "lib").then_some(""));
            for sources in roots.filter(|sources| *sources != name) {
                for rest in [rest].into_iter().chain(plain) {
                    add(&root.path.join(sources), rest, name == "dist");
                }
            }
        }
        found
    }

    fn outputs(&self, folder: &Folder) -> Vec<Output> {
        let mut outputs = Vec::new();
        for name in folder.entries.iter().filter(|name| is_tsconfig(name)) {
            let loaded = self.base.resolve_tsconfig(folder.path.join(name));
            // Outside a package, a file that is merely above the sources is none of the user's concern.
            let Some(settings) = (if folder.manifest.is_some() { self.usable(loaded) } else { loaded.ok() })
            else {
                continue;
            };
            for settings in [&settings].into_iter().chain(&settings.references_resolved) {
                if let Some(out_dir) = &settings.compiler_options.out_dir {
                    outputs.push(Output { folder: out_dir.clone(), sources: root_dir(settings) });
                }
            }
        }
        // Of `dist` and `dist/esm`, the inner one says more.
        outputs.sort_by_key(|output| std::cmp::Reverse(output.folder.components().count()));
        outputs
    }
}

/// `a/b.esm.js` gives `a/b.esm` and `a/b`. `a.mjs` stays too, as it may come from `a.mts`.
/// An output's folder itself stands for its `index`.
fn stems(output: &Path) -> Vec<&str> {
    let Some(output) = output.to_str() else { return Vec::new() };
    let extensions = [".js", ".mjs", ".cjs", ".jsx", ".d.ts", ".d.mts", ".d.cts"];
    let stem = extensions.iter().find_map(|it| output.strip_suffix(it)).unwrap_or(output);
    let stem = if stem.is_empty() { "index" } else { stem };
    let exact = [".mjs", ".cjs"].iter().any(|it| output.ends_with(it)).then_some(output);
    let plain = FORMAT_MARKS.iter().find_map(|it| stem.strip_suffix(it));
    exact.into_iter().chain([stem]).chain(plain).collect()
}
