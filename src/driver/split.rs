//! One file or one program at a time, out of a closed set of files, so that a run can be split among processes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::plan::{plan, survey};
use super::{Settings, Unit};
use crate::frontend::js::{Company, Globals, Request};
use crate::ir::Offer;
use crate::source::Language;
use crate::workspace::{Found, Input, Origin, Projects, Resolvers, display_path};

/// What ties a file to the others.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Ties {
    /// Each specifier that does not name a module of the host's, and its file if it has one.
    pub imports: Vec<(String, Option<String>)>,
    pub globals: Globals,
    pub offer: Offer,
    /// A digest of what else its module depends on.
    pub circumstances: u64,
    /// Warnings about the settings that have been read so far.
    pub problems: Vec<String>,
}

impl Found {
    /// These files and no others: an import or `include` of any other file finds nothing.
    pub fn closed(files: &[PathBuf]) -> Found {
        let folders = Path::new(".").canonicalize().into_iter().collect();
        let mut found =
            Found { is_closed: true, folders, projects: Some(Projects::new(None)), ..Found::default() };
        for file in files {
            let (path, language) = (display_path(file), Language::of_named(file));
            found.names.insert(file.canonicalize().unwrap_or_else(|_| file.clone()), path.clone());
            found.inputs.push(Input { path, language, origin: Origin::Disk(file.clone()) });
        }
        found.inputs.sort_by(|a, b| a.path.cmp(&b.path));
        found
    }

    /// The same, with no package.json or other settings read from the folders above the working directory.
    pub fn confined(self) -> Found {
        Found { projects: Some(Projects::new(self.folders.first().cloned())), ..self }
    }

    /// Those of an input. It must run on a worker.
    pub fn ties(&self, path: &str, settings: &Settings) -> Ties {
        let resolvers = Resolvers::new(self);
        let survey = |input| survey(input, self, &resolvers, settings, |_, _| false).ok();
        let named = |(request, file): (Request, Result<Input, String>)| {
            (request.specifier.into_string(), file.ok().map(|file| file.path))
        };
        self.input(path).and_then(survey).map_or_else(Ties::default, |node| Ties {
            circumstances: xxh3_64(format!("{:?}", node.module.circumstances()).as_bytes()),
            problems: resolvers.problems(),
            imports: node.module.imports.into_iter().zip(node.wanted).map(named).collect(),
            globals: node.module.globals,
            offer: node.offer,
        })
    }

    /// Analyses the inputs with these paths, among which must be all that they import. The `companies`
    /// say what other files do with them. It must run on a worker.
    pub fn analyse<'m>(
        &self,
        paths: &[String],
        companies: &BTreeMap<String, Company>,
        settings: &'m Settings,
    ) -> impl Iterator<Item = Unit<'m>> {
        let file = |path: &String| match &self.input(path)?.origin {
            Origin::Disk(file) => Some(file.clone()),
            Origin::Memory(_) => None,
        };
        let part = Found::closed(&paths.iter().filter_map(file).collect::<Vec<_>>());
        let part = Found { projects: self.projects.clone(), ..part };
        plan(&part, settings, companies).into_iter().map(move |plan| Unit::build(plan, self, settings))
    }
}
