//! Facts that an older database lacks, from the sources that it holds.

use std::collections::{BTreeMap, BTreeSet};

use super::{Settings, Unit, Workers};
use crate::datalog::{Datum, FactSource};
use crate::facts::{Facts, Needs, ProgramFacts, index_of};
use crate::frontend::Status;
use crate::source::{FileId, Language, Text};
use crate::workspace::{Found, Input, Origin};

/// What [`analyse_again`] reads of a database.
pub(crate) fn needs() -> Needs {
    Needs::of(index_of("global"))
}

/// The facts of a database's programs as this version sees them, and a warning for each import that is lost.
pub(crate) fn analyse_again(
    stored: Facts,
    workers: &Workers,
    settings: &Settings,
    needs: &Needs,
) -> (Facts, Vec<String>) {
    let (mut programs, mut warnings) = (Vec::new(), Vec::new());
    for facts in stored.split() {
        let rows = |name: &str, take: &mut dyn FnMut(&[Datum<'_>])| {
            facts.scan(index_of(name).expect("the schema has it"), take)
        };
        let (mut hosts, mut files) = (BTreeSet::new(), BTreeMap::new());
        rows("global", &mut |row| {
            hosts.extend(if let [_, Datum::Symbol(name)] = *row { Some(name.to_owned()) } else { None })
        });
        rows("file", &mut |row| {
            if let [Datum::Symbol(path), Datum::Symbol(language), Datum::Symbol(status)] = *row {
                files.insert(
                    path.to_owned(),
                    (Language::named(language), Status::ALL.into_iter().find(|it| it.name() == status)),
                );
            }
        });
        let sources = facts.programs().next().expect("a part has one program").sources();
        let first = sources.file(FileId(0)).path();
        let (language, status) = files.get(first).copied().unwrap_or_default();
        let (language, status) = (language.unwrap_or(Language::Yak), status.unwrap_or(Status::Unreadable));
        if status != Status::Ok && sources.files().len() == 1 {
            programs.push(ProgramFacts::failed(sources, language.name(), status));
            continue;
        }
        let input = |(path, text): (&str, &str)| Input {
            path: path.to_owned(),
            language,
            origin: Origin::Memory(Text::decode(text.as_bytes(), language.replacing())),
        };
        let texts = BTreeMap::from_iter(sources.files().map(|(_, file)| (file.path(), file.text())));
        let found =
            Found { inputs: texts.into_iter().map(input).collect(), hosts: Some(hosts), ..Found::default() };
        // What a Yak file includes is no program of its own.
        let is_wanted = |unit: &Unit<'_>| language == Language::JavaScript || unit.path() == first;
        let results = workers.each(&found, settings, |_, unit| {
            let lost = unit.diagnostics.iter().filter(|it| it.message.starts_with("cannot import"));
            let lost = Vec::from_iter(
                lost.map(|it| format!("{}: {}", unit.sources().file(it.span.file).path(), it.message)),
            );
            is_wanted(&unit).then(|| (unit.facts(needs), lost))
        });
        for (facts, lost) in results.into_iter().flatten() {
            programs.push(facts);
            warnings.extend(lost);
        }
    }
    (Facts::new(programs), warnings)
}
