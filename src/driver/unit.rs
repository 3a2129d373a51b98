//! One program, from its first file to its analysis.

use std::path::Path;
use std::time::{Duration, Instant};

use super::discover::{Found, Input, Language, Origin};
use super::files::{ReadError, canonical_name, display_path, read_limited, reason};
use super::modules::Plan;
use crate::analysis::values::Numbering;
use crate::analysis::{Analysis, Work, analyze};
use crate::facts::{Needs, ProgramFacts};
use crate::frontend::{self, Built, Limits, Status};
use crate::ir::Program;
use crate::models::{AllModels, Models};
use crate::source::{Diagnostic, FileId, SourceMap, Span};

/// What the analysis of a program depends on, besides its text.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub models: AllModels,
    pub limits: Limits,
    pub numbering: Numbering,
    /// `--max-file-size`, in bytes.
    pub max_file_size: u64,
    pub max_paths: usize,
    /// Whether to fill [`Unit::lowered`].
    pub keeps_lowered: bool,
}

impl Settings {
    pub const MAX_FILE_SIZE: u64 = 64 << 20;

    pub fn models(&self, language: Language) -> &Models {
        match language {
            Language::Yak => &self.models.yak,
            Language::JavaScript => &self.models.javascript,
        }
    }
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            models: AllModels::default(),
            limits: Limits::default(),
            numbering: Numbering::default(),
            max_file_size: Settings::MAX_FILE_SIZE,
            max_paths: ProgramFacts::MAX_PATHS,
            keeps_lowered: false,
        }
    }
}

/// A program and what became of it.
pub(crate) struct Unit<'m> {
    pub language: Language,
    /// That of the first file. There is an analysis if and only if it is [`Status::Ok`].
    pub status: Status,
    /// Included files that could not be used.
    pub broken_includes: Vec<(FileId, Status)>,
    /// Their spans point into [`Unit::sources`].
    pub diagnostics: Vec<Diagnostic>,
    /// The analysis, or what was done with it, panicked. The status is [`Status::Limited`].
    pub crashed: bool,
    pub work: Work,
    /// The program as the front end made it, if the settings ask for it.
    pub lowered: Option<Program>,
    max_paths: usize,
    body: Body<'m>,
}

enum Body<'m> {
    Analysed(Box<Analysis<'m>>),
    Unanalysed(SourceMap),
    /// One empty file, which only gives the diagnostic its path.
    Unread(SourceMap),
}

impl<'m> Unit<'m> {
    /// Reads, lowers and analyses a program. It needs the stack of a worker.
    pub(super) fn build(plan: Plan, found: &Found, settings: &'m Settings) -> Unit<'m> {
        let (started, input) = (Instant::now(), &plan.first);
        if !plan.modules.is_empty() {
            let built = frontend::js::build(plan.modules, settings.models(input.language));
            return Unit::analyse(input, built, [plan.time, started.elapsed()], settings);
        }
        let text = match read(input, settings) {
            Ok(text) => text,
            Err(error @ ReadError::TooLarge { .. }) => {
                return Unit::unread(
                    input,
                    Status::Limited,
                    format!("cannot analyse {}: {error}", input.path),
                );
            }
            Err(error) => {
                return Unit::unread(
                    input,
                    Status::Unreadable,
                    format!("cannot read {}: {error}", input.path),
                );
            }
        };
        let reading = started.elapsed();
        let include = |from: &str, written: &str| read_include(from, written, found, settings);
        let built = match input.language {
            Language::Yak => frontend::yak::build(
                &input.path,
                text,
                settings.models(input.language),
                settings.limits,
                &include,
            ),
            Language::JavaScript => return Unit::crashed(input, "its outline could not be made"),
        };
        Unit::analyse(input, built, [reading, started.elapsed() - reading], settings)
    }

    fn analyse(input: &Input, built: Built, times: [Duration; 2], settings: &'m Settings) -> Unit<'m> {
        let mut work = Work::default();
        work.stages.extend([("read", times[0]), ("parse and lower", times[1])]);
        let lowered = settings.keeps_lowered.then(|| built.program.clone());
        let body = if built.status == Status::Ok {
            let mut analysis = analyze(built.program, settings.models(input.language), &[]);
            analysis.numbering = settings.numbering;
            work.stages.extend(&analysis.work.stages);
            work.widenings.extend(&analysis.work.widenings);
            Body::Analysed(Box::new(analysis))
        } else {
            Body::Unanalysed(built.program.sources)
        };
        Unit {
            language: input.language,
            status: built.status,
            broken_includes: built.broken_includes,
            diagnostics: built.diagnostics,
            crashed: false,
            work,
            lowered,
            max_paths: settings.max_paths,
            body,
        }
    }

    /// Stands in for a program on which ssalog itself failed.
    pub(super) fn crashed(input: &Input, cause: &str) -> Unit<'m> {
        let message =
            format!("cannot analyse {}: internal error: {cause}; this is a bug in ssalog", input.path);
        Unit { crashed: true, ..Unit::unread(input, Status::Limited, message) }
    }

    fn unread(input: &Input, status: Status, message: String) -> Unit<'m> {
        let mut sources = SourceMap::default();
        let file = sources.add(input.path.as_str(), "");
        Unit {
            language: input.language,
            status,
            broken_includes: Vec::new(),
            diagnostics: vec![Diagnostic::error(Span::new(file, 0, 0), message)],
            crashed: false,
            work: Work::default(),
            lowered: None,
            max_paths: 0,
            body: Body::Unread(sources),
        }
    }

    pub fn analysis(&self) -> Option<&Analysis<'m>> {
        match &self.body {
            Body::Analysed(analysis) => Some(analysis),
            Body::Unanalysed(_) | Body::Unread(_) => None,
        }
    }

    pub fn facts(&self, needs: &Needs) -> ProgramFacts {
        let language = self.language.name();
        let mut facts = match self.analysis() {
            Some(analysis) => ProgramFacts::extract(analysis, language, &self.broken_includes, needs),
            None => ProgramFacts::failed(self.sources(), language, self.status),
        };
        facts.max_paths = self.max_paths;
        facts
    }

    /// The first file, then those that it includes.
    pub fn sources(&self) -> &SourceMap {
        match &self.body {
            Body::Analysed(analysis) => &analysis.program.sources,
            Body::Unanalysed(sources) | Body::Unread(sources) => sources,
        }
    }

    pub fn path(&self) -> &str {
        self.sources().file(FileId(0)).path()
    }

    pub fn status_of(&self, file: FileId) -> Status {
        let broken = self.broken_includes.iter().find(|(other, _)| *other == file);
        broken.map_or(self.status, |&(_, status)| status)
    }

    /// Whether there is a text to show. If not, the one diagnostic is about the file as a whole.
    pub fn has_text(&self) -> bool {
        !matches!(self.body, Body::Unread(_))
    }
}

pub(super) fn read(input: &Input, settings: &Settings) -> Result<String, ReadError> {
    match &input.origin {
        Origin::Disk(file) => read_limited(file, settings.max_file_size),
        Origin::Memory(text) if text.len() as u64 > settings.max_file_size => {
            Err(ReadError::TooLarge { size: text.len() as u64, limit: settings.max_file_size })
        }
        Origin::Memory(text) => Ok(text.clone()),
    }
}

/// Looks in the working directory, as Yak does, then beside the including file.
/// A text from memory includes only other inputs, never a file that nobody named.
fn read_include(
    from: &str,
    written: &str,
    found: &Found,
    settings: &Settings,
) -> Result<(String, String), String> {
    let beside = Path::new(from).parent().unwrap_or(Path::new("")).join(written);
    let from_memory = found.input(from).is_some_and(|input| matches!(input.origin, Origin::Memory(_)));
    for candidate in [Path::new(written), &beside] {
        if let Some(input) = found.input(&display_path(candidate)) {
            return Ok((input.path.clone(), read(input, settings).map_err(|error| error.to_string())?));
        }
        if from_memory {
            continue;
        }
        let canonical = match candidate.canonicalize() {
            Ok(canonical) if found.is_closed && !found.names.contains_key(&canonical) => continue,
            Ok(canonical) => canonical,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => continue,
            Err(error) => return Err(reason(&error)),
        };
        let text = read_limited(&canonical, settings.max_file_size).map_err(|error| error.to_string())?;
        let name = found.names.get(&canonical).cloned().unwrap_or_else(|| canonical_name(&canonical));
        return Ok((name, text));
    }
    Err("no such file in the working directory or beside the including file".to_owned())
}
