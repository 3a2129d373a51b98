//! From the folder or manifest that a command names to its sources.

use std::path::{Path, PathBuf};

use crate::cli::console::{self, Failed, count, fail};
use crate::cli::outputs::Outputs;
use crate::corpus::manifest::Manifest;
use crate::corpus::shard::Shard;
use crate::corpus::sources::{self, Lister, Sources};
use crate::source::{Language, SourceMap, printable};
use crate::workspace::{display_path, read_text};

#[derive(clap::Args, Debug)]
pub(super) struct Shelf {
    /// Keep fetched sources and results here [default: ~/.cache/ssalog]
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Listing {
    pub sources: Sources,
    /// Those that the manifest lists.
    pub relations: Option<Vec<String>>,
    /// That of the whole manifest, if only a share of its sources is listed.
    pub digest: Option<u64>,
}

impl Shelf {
    /// Fetches what is not there yet, of all the sources or of a share of them.
    pub fn list(
        &self,
        corpus: &Path,
        share: Option<Shard>,
        max_file_size: u64,
        outputs: &Outputs,
    ) -> Result<Listing, Failed> {
        let lister = Lister {
            cache: self.cache.as_deref(),
            max_file_size,
            tell: &|news| console::tell(&format!("{}\n", printable(news))),
            warn: &|message| console::warn(message),
        };
        let listing = match corpus.is_dir() {
            true if share.is_some() => {
                return Err(fail("a folder is one source; to deal out sources, name a manifest"));
            }
            true => Listing { sources: lister.folder(corpus).map_err(fail)?, ..Listing::default() },
            false => {
                let mut manifest = read_manifest(corpus)?;
                outputs.spare("the manifest", [corpus])?;
                outputs.spare("a lock file", &manifest.lockfiles)?;
                outputs.spare("an archive of the corpus", manifest.archives())?;
                let digest = share.map(|shard| manifest.deal(shard));
                Listing {
                    sources: lister.manifest(&manifest).map_err(fail)?,
                    relations: manifest.relations,
                    digest,
                }
            }
        };
        let Sources { found, unfetched, empty } = &listing.sources;
        if found.is_empty() && unfetched.is_empty() && share.is_none() {
            return Err(fail("no package has a source file, or none that `include` and `exclude` leave"));
        }
        if *empty > 0 {
            console::tell(&format!("passed over {} without a source file\n", count(*empty, "package")));
        }
        outputs.spare("a source", sources::paths(found)).map(|()| listing)
    }
}

fn read_manifest(path: &Path) -> Result<Manifest, Failed> {
    if Language::of(path).is_some() {
        return Err(fail(format!("{} is one source file; name a folder or a manifest", display_path(path))));
    }
    let mut map = SourceMap::default();
    let file = map.add(display_path(path), read_text(path).map_err(fail)?);
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    Manifest::parse(map.file(file).text(), whole.parent().unwrap_or(&whole))
        .map_err(|it| console::fail_with(&[it], &map))
}
