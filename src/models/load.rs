//! Reads a model file: its header, its sections and the names of its entries.
//!
//! A file either loads whole or gives every mistake in it, in the order of the text.

use std::collections::hash_map;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use toml::de::DeTable;

use super::function::Receiver;
use super::keys;
use super::marks::{self, Mark};
use super::reader::{Key, Reader, Value};
use super::syntax::parse_type;
use super::table::{Model, Space, split_name};
use super::types::Type;
use crate::source::{Diagnostic, FileId, Language, Span};

/// The version of the file format that this build reads.
const VERSION: usize = 1;

const TOP_KEYS: [&str; 9] =
    ["language", "version", "entry_points", "functions", "values", "methods", "fields", "aliases", "patches"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Section {
    Functions,
    Values,
    Methods,
    Fields,
}

impl Section {
    pub fn space(self) -> Space {
        match self {
            Section::Functions | Section::Values => Space::Global,
            Section::Methods => Space::Method,
            Section::Fields => Space::Field,
        }
    }
}

/// The sections that tie a global name to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Tie {
    /// A patch of one of its members shows under those names too.
    Aliases,
    /// To load this module is to patch those.
    Patches,
}

/// An entry, and where it is found.
#[derive(Debug)]
pub(super) struct Definition {
    pub space: Space,
    pub owner: String,
    pub name: String,
    pub entry: Model,
    span: Span,
}

/// A file with no mistake in it.
#[derive(Debug)]
pub(super) struct ModelFile {
    pub language: Language,
    pub definitions: Vec<Definition>,
    pub entry_points: Vec<Box<str>>,
    pub marks: Vec<Mark>,
    pub ties: Vec<(Tie, Box<str>, Box<str>)>,
}

/// Loads a file that must describe one of the `allowed` languages.
pub(super) fn file(id: FileId, text: &str, allowed: &[Language]) -> Result<ModelFile, Vec<Diagnostic>> {
    let mut reader = Reader::new(id, text);
    let (definitions, entry_points, marks, ties) = Default::default();
    let mut file = ModelFile { language: reader.language, definitions, entry_points, marks, ties };
    if let Some(document) = reader.document()
        && let Some(language) = header(&mut reader, &document, allowed)
    {
        (reader.language, file.language) = (language, language);
        for (key, value) in &document {
            top_level(&mut reader, key, value, &mut file);
        }
        report_repeats(&mut reader, &mut file.definitions);
    }
    reader.errors.sort_by_key(|error| error.span);
    if reader.errors.is_empty() { Ok(file) } else { Err(reader.errors) }
}

/// Loads one `name = value` of a section.
pub(super) fn entry(language: Language, section: Section, text: &str) -> Option<Model> {
    let mut reader = Reader::new(FileId::default(), text);
    reader.language = language;
    let document = reader.document()?;
    let (key, value) = document.iter().next()?;
    definition(&mut reader, section, key, value).filter(|_| reader.errors.is_empty()).map(|found| found.entry)
}

/// Checks `version` and `language`. Gives `None` if the rest may be meant for another reader.
fn header(reader: &mut Reader, document: &DeTable, allowed: &[Language]) -> Option<Language> {
    if let Some(value) = document.get("version") {
        let version = reader.natural(value)?;
        if version != VERSION {
            let help = format!("this ssalog reads version {VERSION}");
            return reader.fail(value.span(), format!("unknown model version {version}"), help);
        }
    }
    let choices: Vec<(&str, Language)> =
        allowed.iter().map(|&language| (language.name(), language)).collect();
    let Some(value) = document.get("language") else {
        let lines: Vec<String> = choices.iter().map(|(name, _)| format!("`language = \"{name}\"`")).collect();
        let help = format!("start the file with {}", lines.join(" or "));
        return reader.fail(0..0, "this model file names no language", help);
    };
    if value.get_ref().as_str() == Some("typescript") {
        let help = "write `javascript`: its models serve both".to_owned();
        return reader.fail(value.span(), "TypeScript has no models of its own", help);
    }
    reader.choice(value, "language", &choices)
}

fn top_level(reader: &mut Reader, key: &Key, value: &Value, file: &mut ModelFile) -> Option<()> {
    match key.get_ref().as_ref() {
        "language" | "version" => {}
        "entry_points" => {
            file.entry_points.extend(names(reader, value, is_name, "this is not the name of a function")?);
        }
        section if marks::SECTIONS.contains(&section) => {
            let entries = value.get_ref().as_table().or_else(|| reader.mismatch(value, "a table"))?;
            file.marks.extend(
                entries.iter().filter_map(|(key, value)| marks::read(reader, section, key, value)).flatten(),
            );
        }
        section if let Ok(tie) = Tie::from_str(section) => {
            let entries = value.get_ref().as_table().or_else(|| reader.mismatch(value, "a table"))?;
            entries.iter().for_each(|(key, value)| _ = ties(reader, tie, key, value, file));
        }
        word => {
            let section = Section::from_str(word).ok().or_else(|| {
                reader.unknown(key.span(), "key", word, &[&TOP_KEYS[..], &marks::SECTIONS].concat())
            })?;
            let entries = value.get_ref().as_table().or_else(|| reader.mismatch(value, "a table"))?;
            let marks = reader.language.private_marks();
            let is_private = |name: &str| name.starts_with(marks) || split_name(name).1.starts_with(marks);
            let public = entries.iter().filter(|it| !is_private(it.0.get_ref()));
            file.definitions
                .extend(public.filter_map(|(key, value)| definition(reader, section, key, value)));
        }
    }
    Some(())
}

/// The names that an array lists. Each that is not valid is an error.
fn names(
    reader: &mut Reader,
    value: &Value,
    is_valid: impl Fn(&str) -> bool,
    fault: &str,
) -> Option<Vec<Box<str>>> {
    let items = value.get_ref().as_array().or_else(|| reader.mismatch(value, "an array of names"))?;
    let name = |item: &Value| match reader.string(item)? {
        name if is_valid(name) => Some(name.into()),
        _ => reader.fail(item.span(), fault, None),
    };
    Some(items.iter().filter_map(name).collect())
}

fn ties(reader: &mut Reader, tie: Tie, key: &Key, value: &Value, file: &mut ModelFile) -> Option<()> {
    const FAULT: &str = "this is not a valid name";
    let (from, language): (&str, _) = (key.get_ref(), reader.language);
    if !is_global_name(from, language) {
        return reader.fail(key.span(), FAULT, None);
    }
    let names = names(reader, value, |it| is_global_name(it, language), FAULT)?;
    file.ties.extend(names.into_iter().map(|to| (tie, from.into(), to)));
    Some(())
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$')
}

fn is_global_name(qualified: &str, language: Language) -> bool {
    let mut parts = qualified.split('.');
    parts.next().is_some_and(|module| is_name(&module.replace(language.module_punctuation(), "_")))
        && parts.all(is_name)
}

/// Reads an entry. Gives `None` for a mistake, and for a private name.
fn definition(reader: &mut Reader, section: Section, key: &Key, value: &Value) -> Option<Definition> {
    let qualified: &str = key.get_ref();
    let (owner, name) = split_name(qualified);
    reject_misplaced(reader, section, key, value)?;
    let space = section.space();
    let is_valid = match space {
        Space::Global => is_global_name(qualified, reader.language),
        Space::Method | Space::Field => is_name(name),
    };
    if !is_valid {
        let help = "a name has letters, digits and `_`, with a dot after its module or type".to_owned();
        return reader.fail(key.span(), "this is not a valid name", help);
    }
    let receiver = if space == Space::Global { None } else { Some(receiver(reader, section, key, owner)?) };
    let owner = receiver.as_ref().and_then(Receiver::of).map_or(owner, Receiver::name).to_owned();
    let entry = match section {
        Section::Functions => Model::Function(keys::function(reader, qualified.into(), None, value)?),
        Section::Methods => {
            Model::Function(keys::function(reader, format!("{owner}.{name}"), receiver, value)?)
        }
        Section::Values | Section::Fields => Model::Value(value_type(reader, value)?),
    };
    Some(Definition { space, owner, name: name.to_owned(), entry, span: reader.span(key.span()) })
}

/// Names two slips that TOML itself accepts: a dotted name without quotes, and a header key below a section.
fn reject_misplaced(reader: &mut Reader, section: Section, key: &Key, value: &Value) -> Option<()> {
    let name: &str = key.get_ref();
    if name == "entry_points" && value.get_ref().is_array() {
        let help = "move it to the top of the file, next to `language`".to_owned();
        return reader.fail(key.span(), "`entry_points` is inside a section", help);
    }
    let first = value.get_ref().as_table().and_then(|table| table.iter().next());
    let is_dotted = |inner: &Key| inner.span().start == key.span().end + 1;
    match first {
        Some((inner, _)) if is_dotted(inner) && !keys::KEYS.contains(&inner.get_ref().as_ref()) => {
            let help = format!("write `\"{name}.{}\"`", inner.get_ref());
            reader.fail(key.span().start..inner.span().end, "a name with a dot needs quotes", help)
        }
        Some(_) if matches!(section, Section::Values | Section::Fields) => {
            reader.mismatch(value, "a type in a string, such as \"bool\"")
        }
        _ => Some(()),
    }
}

/// The type that stands before the last dot of a method or field.
fn receiver(reader: &mut Reader, section: Section, key: &Key, owner: &str) -> Option<Type> {
    if owner.is_empty() {
        let help = "write the type first, as in `\"http.Response.Body\"`".to_owned();
        return reader.fail(key.span(), "this name does not say which type it belongs to", help);
    }
    let is_yak = reader.language == Language::Yak;
    if !is_yak && owner == Receiver::Function.name() {
        return Some(Type::Function(None));
    }
    let ty = reader.parse(key.span(), owner, parse_type)?;
    let is_open = |part: &Type| matches!(part, Type::Any | Type::Variable(_));
    let is_general = match &ty {
        Type::List(element) | Type::Array(element) | Type::Channel(element) => is_open(element),
        Type::Map(key, value) => is_open(key) && is_open(value),
        _ => true,
    };
    if is_yak && section == Section::Fields && !matches!(ty, Type::Named(_)) {
        reader.fail(key.span(), format!("`{ty}` cannot have fields: only a host type can"), None)
    } else if Receiver::of(&ty).is_none() || matches!(ty, Type::Function(_)) {
        let members = if section == Section::Fields { "fields" } else { "methods" };
        let help = (!is_yak && matches!(ty, Type::Function(_))).then(|| "write `function`".to_owned());
        reader.fail(key.span(), format!("`{ty}` cannot have {members}"), help)
    } else if !is_general {
        let help = if is_yak { "write `[]T`, `map[K]V` or `chan T`" } else { "write `[]T`" }.to_owned();
        reader.fail(key.span(), format!("a member cannot belong to `{ty}` alone"), help)
    } else {
        Some(ty)
    }
}

fn value_type(reader: &mut Reader, value: &Value) -> Option<Type> {
    let text = reader.string(value)?;
    let ty = reader.parse(value.span(), text, parse_type)?;
    if ty.has_variable() {
        let help = "write `any`".to_owned();
        return reader.fail(value.span(), "only functions and methods can have type variables", help);
    }
    Some(ty)
}

/// TOML refuses a repeated key, but not `[]T.Map` beside `[]U.Map`, or a function beside a value.
fn report_repeats(reader: &mut Reader, definitions: &mut [Definition]) {
    definitions.sort_by_key(|definition| definition.span);
    let mut seen = FxHashMap::default();
    for Definition { space, owner, name, span, .. } in definitions.iter() {
        match seen.entry((space, owner, name)) {
            hash_map::Entry::Vacant(slot) => _ = slot.insert(*span),
            hash_map::Entry::Occupied(first) => reader.errors.push(
                Diagnostic::error(*span, format!("`{name}` is defined twice"))
                    .label(*first.get(), "first defined here"),
            ),
        }
    }
}
