//! The format of a fact database, which `docs/fact-database.md` describes. Nothing here opens a file.
//!
//! Invariant: whatever is read is checked first, so that a node exists and is of its column's kind, and a
//! span lies in its file.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, Write};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::positions::FILE;
use super::program::{Layout, ProgramFacts};
use super::roles::{FILE_ROLE, NAMED_FILE};
use super::row::Field;
use super::run::{Facts, Member};
use super::schema::Type::{self, Number, Symbol};
use super::schema::{Needs, Relation, catalogue, relations};
use crate::datalog::{Datum, FactSource};
use crate::source::{FileId, Shift, SourceMap, Span, decode, one_line};

/// Raised whenever a file, a column or the meaning of an internal table changes, and not for a new relation.
/// The reader goes on reading every earlier version.
const VERSION: u32 = 1;

/// Names the format and lists the other files. A folder is a database only if it has this.
pub(crate) const MANIFEST: &str = "manifest.txt";
const HEADING: &str = "ssalog fact database, version ";
const DECLARATIONS: &str = "facts.dl";

static PROGRAMS: Relation = Relation::internal(
    "program_size",
    &[("functions", Number), ("blocks", Number), ("variables", Number), ("values", Number)],
    "How many nodes of each kind a program has. Programs are numbered by their rows, from 0.",
);

static SOURCES: Relation = Relation::internal(
    "program_source",
    &[("program", Number), ("path", Symbol), ("text", Symbol)],
    "The files of each program, which are numbered by their rows, from 0.",
);

static SHIFTS: Relation = Relation::internal(
    "source_shift",
    &[("program", Number), ("file", Number), ("in_text", Number), ("in_file", Number)],
    "From each of these offsets on, a text has the bytes of its file on disk. A database may lack this table.",
);

static SPANS: Relation = Relation::internal(
    "node_span",
    &[("file", Number), ("start", Number), ("end", Number)],
    "The bytes of each node, in the order of their numbers.",
);

/// The relations about whole files, which are read whatever is needed.
static OF_FILES: [&Relation; 3] = [&FILE, &FILE_ROLE, &NAMED_FILE];

/// A database of the first release lacks these. They are read as empty, and whoever opens it works them out.
static OF_ROLES: [&Relation; 2] = [&FILE_ROLE, &NAMED_FILE];

fn is_among(relation: &Relation, relations: &[&Relation]) -> bool {
    relations.iter().any(|other| other.name == relation.name)
}

/// What is wrong with a database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Malformed {
    pub file: String,
    /// The line and column, unless the fault is in the file as a whole.
    pub position: Option<(usize, usize)>,
    pub message: String,
}

impl Malformed {
    fn at(file: &str, line: usize, column: usize, message: String) -> Malformed {
        Malformed { file: file.to_owned(), position: Some((line, column)), message }
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some((line, column)) => write!(f, "{}:{line}:{column}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

fn file_name(relation: &Relation) -> String {
    format!("{}.facts", relation.name)
}

fn write_row(out: &mut impl Write, row: &[Datum<'_>]) -> io::Result<()> {
    for (index, datum) in row.iter().enumerate() {
        match *datum {
            Datum::Number(number) => out.write_all(itoa::Buffer::new().format(number).as_bytes())?,
            Datum::Symbol(text) => write_escaped(out, text.as_bytes())?,
        }
        out.write_all(if index + 1 == row.len() { b"\n" } else { b"\t" })?;
    }
    Ok(())
}

const ESCAPES: [(char, char); 5] = [('\\', '\\'), ('\t', 't'), ('\n', 'n'), ('\r', 'r'), ('\0', '0')];

fn write_escaped(out: &mut impl Write, mut text: &[u8]) -> io::Result<()> {
    while let Some(at) = text.iter().position(|&byte| byte == b'\\' || byte <= b'\r') {
        out.write_all(&text[..at])?;
        match ESCAPES.iter().find(|&&(plain, _)| plain == char::from(text[at])) {
            Some(&(_, letter)) => out.write_all(&[b'\\', letter as u8])?,
            None => out.write_all(&text[at..=at])?,
        }
        text = &text[at + 1..];
    }
    out.write_all(text)
}

/// The error is the offset of a backslash that starts no escape.
fn unescape(text: &str) -> Result<Cow<'_, str>, usize> {
    if !text.contains('\\') {
        return Ok(text.into());
    }
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        if c == '\\' {
            let letter = characters.next().ok_or(at)?.1;
            plain.push(ESCAPES.iter().find(|&&(_, known)| known == letter).ok_or(at)?.0);
        } else {
            plain.push(c);
        }
    }
    Ok(plain.into())
}

/// The types and stored relations, in Soufflé's dialect.
fn declarations() -> String {
    let mut text = "// The relations of this ssalog fact database. Include this file in a program, and run that\n\
                    // with `-F` and this folder. Symbols hold `\\\\`, `\\t`, `\\n`, `\\r` and `\\0` as escapes.\n\n"
        .to_owned();
    for ty in Type::NODE_KINDS.iter().chain(&[Type::ValueNumber]) {
        text += &format!(".type {} <: number\n", ty.name());
    }
    text += &format!(".type Node = {}\n", Type::NODE_KINDS.map(Type::name).join(" | "));
    for relation in relations().iter().filter(|relation| relation.is_stored()) {
        text += &format!("\n// {}\n.decl {}\n.input {}\n", relation.doc, relation.signature(), relation.name);
    }
    text
}

/// Writes the content of one file.
pub(crate) type Fill<'a> = &'a mut dyn FnMut(&mut dyn Write) -> io::Result<()>;

/// Writes facts that were extracted with [`Needs::everything`]. `create` makes the file of the given name.
pub(crate) fn write(
    facts: &Facts,
    mut create: impl FnMut(&str, Fill<'_>) -> io::Result<()>,
) -> io::Result<()> {
    type Emit<'a> = &'a mut dyn FnMut(&[Datum<'_>]);
    let mut manifest = format!("{HEADING}{VERSION}\n");
    let mut table = |relation: &Relation, list: &dyn Fn(Emit<'_>)| {
        create(&file_name(relation), &mut |out| {
            // A buffer of a known type spares each field a dynamic call.
            let mut out = io::BufWriter::with_capacity(1 << 16, out);
            let (mut rows, mut result) = (0, Ok(()));
            list(&mut |row| {
                if result.is_ok() {
                    (rows, result) = (rows + 1, write_row(&mut out, row));
                }
            });
            manifest += &format!("{}\t{rows}\n", file_name(relation));
            result.and_then(|()| out.flush())
        })
    };
    let number = |number: u32| Datum::Number(number.into());
    table(&PROGRAMS, &|emit| {
        for Layout { functions, blocks, variables, values } in facts.programs().map(|program| program.layout)
        {
            emit(&[functions, blocks, variables, values].map(number));
        }
    })?;
    table(&SOURCES, &|emit| {
        for (index, program) in (0..).zip(facts.programs()) {
            for (_, file) in program.sources.files() {
                emit(&[number(index), Datum::Symbol(file.path()), Datum::Symbol(file.text())]);
            }
        }
    })?;
    table(&SHIFTS, &|emit| {
        for (index, program) in (0..).zip(facts.programs()) {
            for (id, file) in program.sources.files() {
                file.shifts().iter().for_each(|it| emit(&[index, id.0, it.in_text, it.in_file].map(number)));
            }
        }
    })?;
    table(&SPANS, &|emit| {
        for span in facts.programs().flat_map(|program| &program.spans) {
            emit(&[span.file.0, span.start, span.end].map(number));
        }
    })?;
    for relation in OF_FILES {
        table(relation, &|emit| {
            // Several programs may include one file.
            let mut seen = FxHashSet::default();
            for program in facts.programs() {
                for cells in program.cells(relation) {
                    let row: Vec<&str> = cells.iter().map(|&cell| program.symbol(cell)).collect();
                    if seen.insert(row.clone()) {
                        emit(&row.into_iter().map(Datum::Symbol).collect::<Vec<_>>());
                    }
                }
            }
        })?;
    }
    for relation in
        catalogue().iter().filter(|relation| relation.is_stored() && !is_among(relation, &OF_FILES))
    {
        table(relation, &|emit| facts.scan(relation.index(), emit))?;
    }
    manifest += &format!("{DECLARATIONS}\t0\n");
    for (name, text) in [(DECLARATIONS, declarations()), (MANIFEST, manifest)] {
        create(name, &mut |out| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}

/// The files that a manifest of any version lists, itself included, or `None` if the text is not a manifest.
pub(crate) fn listed_files(manifest: &str) -> Option<FxHashSet<&str>> {
    let names = manifest.strip_prefix(HEADING)?.lines().skip(1).filter_map(|line| line.split('\t').next());
    Some(names.chain([MANIFEST]).collect())
}

/// Gives the bytes of the file of this name, or says why it cannot.
pub(crate) type Open<'a> = dyn FnMut(&str) -> Result<Vec<u8>, String> + 'a;

/// A complaint about the column at this index of the present row.
type Refusal = (usize, String);

struct Reader<'a, 'o> {
    open: &'a mut Open<'o>,
    /// How many rows each file was written with.
    rows: FxHashMap<String, usize>,
}

impl<'a, 'o> Reader<'a, 'o> {
    fn new(open: &'a mut Open<'o>) -> Result<Self, Malformed> {
        let mut reader = Reader { open, rows: FxHashMap::default() };
        let text = reader.text(MANIFEST)?;
        let fault = |line, column, message| Malformed::at(MANIFEST, line, column, message);
        let version =
            text.lines().next().and_then(|line| line.strip_prefix(HEADING)?.trim().parse::<u32>().ok());
        let Some(version) = version.filter(|&version| version > 0) else {
            return Err(fault(1, 1, format!("expected `{HEADING}{VERSION}`")));
        };
        if version > VERSION {
            let message = format!(
                "a newer ssalog wrote this database (version {version}), and this one reads version {VERSION}; \
                 upgrade ssalog, or write it again with `ssalog facts`"
            );
            return Err(fault(1, HEADING.len() + 1, message));
        }
        for (line, text) in (1..).zip(text.lines()).skip(1).filter(|(_, text)| !text.trim().is_empty()) {
            let entry = text
                .split_once('\t')
                .and_then(|(name, rows)| Some((name.to_owned(), rows.trim().parse().ok()?)));
            let complaint =
                || fault(line, 1, "expected a file's name, a tab and its number of rows".to_owned());
            reader.rows.extend([entry.ok_or_else(complaint)?]);
        }
        if !reader.rows.contains_key(DECLARATIONS) {
            let message = format!("the file was cut short: it does not end with the line of {DECLARATIONS}");
            return Err(fault(text.lines().count() + 1, 1, message));
        }
        Ok(reader)
    }

    fn text(&mut self, name: &str) -> Result<String, Malformed> {
        (self.open)(name).and_then(decode).map_err(|cause| Malformed {
            file: name.to_owned(),
            position: None,
            message: format!("cannot read it: {cause}"),
        })
    }

    /// Parses each row of a table and hands it on.
    fn table(
        &mut self,
        relation: &Relation,
        mut take: impl FnMut(&[Datum<'_>]) -> Result<(), Refusal>,
    ) -> Result<(), Malformed> {
        let file = file_name(relation);
        let Some(&expected) = self.rows.get(&file) else {
            return Err(Malformed {
                file: MANIFEST.to_owned(),
                position: None,
                message: format!("it does not list {file}"),
            });
        };
        let text = self.text(&file)?;
        require_rows(&file, &text, expected)?;
        for (line, row) in (1..).zip(text.lines()).filter(|(_, row)| is_row(row)) {
            if let Err((offset, message)) = parse_row(relation, row, &mut take) {
                return Err(Malformed::at(&file, line, row[..offset].chars().count() + 1, message));
            }
        }
        Ok(())
    }
}

fn is_row(line: &str) -> bool {
    !line.trim_start_matches(' ').is_empty()
}

/// Every row was written with a line break, so one without may have lost any part of its last column.
fn require_rows(file: &str, text: &str, expected: usize) -> Result<(), Malformed> {
    let (whole, rest) = text.split_at(text.rfind('\n').map_or(0, |at| at + 1));
    let rows = whole.lines().filter(|line| is_row(line)).count();
    if rows >= expected {
        return Ok(());
    }
    let message = match rows + 1 == expected && is_row(rest) {
        true => {
            "the file was cut short in its last row, which has no line break; if the row is whole, add one"
                .to_owned()
        }
        false => format!("the file was cut short: it has {rows} of the {expected} rows that were written"),
    };
    Err(Malformed::at(file, whole.lines().count() + 1, rest.chars().count() + 1, message))
}

/// Refuses the text of a file that has fewer rows than the manifest says. Without a manifest nothing can be told.
pub(crate) fn check_whole(file: &str, text: &str, open: &mut Open<'_>) -> Result<(), Malformed> {
    let expected = Reader::new(open).ok().and_then(|reader| reader.rows.get(file).copied());
    require_rows(file, text, expected.unwrap_or(0))
}

/// The error has the offset of the fault in the row.
fn parse_row(
    relation: &Relation,
    row: &str,
    take: &mut impl FnMut(&[Datum<'_>]) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let columns = relation.columns;
    let offset =
        |column: usize| row.split('\t').take(column).map(|text| text.len() + 1).sum::<usize>().min(row.len());
    let texts: SmallVec<[&str; 6]> = row.split('\t').collect();
    if texts.len() != columns.len() {
        let (wanted, found) = (columns.len(), texts.len());
        let message = format!("expected the {wanted} columns of {}, and found {found}", relation.signature());
        return Err((offset(wanted), message));
    }
    let mut symbols = SmallVec::<[Cow<'_, str>; 6]>::new();
    for (column, text) in texts.iter().enumerate() {
        let unknown = |at| (offset(column) + at, "unknown escape; a backslash is written `\\\\`".to_owned());
        symbols.push(if columns[column].1 == Symbol {
            unescape(text).map_err(unknown)?
        } else {
            Cow::Borrowed(*text)
        });
    }
    let datum = |(column, text): (usize, _)| match columns[column] {
        (_, Symbol) => Ok(Datum::Symbol(text)),
        (name, _) => str::parse(text).map(Datum::Number).map_err(|_| {
            (offset(column), format!("expected a number for `{name}`, and found `{}`", one_line(text, 30)))
        }),
    };
    let data: SmallVec<[Datum<'_>; 6]> =
        symbols.iter().map(|text| &**text).enumerate().map(datum).collect::<Result<_, _>>()?;
    take(&data).map_err(|(column, message)| (offset(column), message))
}

/// A column of a row as a number below `limit`.
fn below(row: &[Datum<'_>], column: usize, limit: usize) -> Result<u32, Refusal> {
    match row[column] {
        Datum::Number(number) if (0..limit as i64).contains(&number) => Ok(number as u32),
        _ => Err((column, format!("expected a number that is not negative and is less than {limit}"))),
    }
}

/// Reads the programs, with their sources and spans but no relations.
fn read_programs(reader: &mut Reader<'_, '_>) -> Result<Facts, Malformed> {
    let mut members: Vec<Member> = Vec::new();
    reader.table(&PROGRAMS, |row| {
        let [functions, blocks, variables, values] = [0, 1, 2, 3].map(|column| below(row, column, 1 << 29));
        let layout =
            Layout { functions: functions?, blocks: blocks?, variables: variables?, values: values? };
        let base = members.last().map_or(0, |last| last.base + i64::from(last.facts.layout.len()));
        members.push(Member { base, facts: ProgramFacts::new(SourceMap::default(), layout, Vec::new()) });
        Ok(())
    })?;
    reader.table(&SOURCES, |row| {
        let program = below(row, 0, members.len())?;
        if let [_, Datum::Symbol(path), Datum::Symbol(text)] = *row {
            members[program as usize].facts.sources.add(path, text);
        }
        Ok(())
    })?;
    if reader.rows.contains_key(&file_name(&SHIFTS)) {
        reader.table(&SHIFTS, |row| {
            let program = below(row, 0, members.len())?;
            let sources = &mut members[program as usize].facts.sources;
            let file = FileId(below(row, 1, sources.files().len())?);
            let [in_text, in_file] = [2, 3].map(|column| below(row, column, u32::MAX as usize));
            let fits = sources.add_shift(file, Shift { in_text: in_text?, in_file: in_file? });
            fits.then_some(())
                .ok_or_else(|| (2, "this offset is out of order, or not in the text".to_owned()))
        })?;
    }
    let is_whole = |member: &Member| member.facts.spans.len() == member.facts.layout.len() as usize;
    let mut next = 0;
    reader.table(&SPANS, |row| {
        next += members[next..].iter().take_while(|member| is_whole(member)).count();
        let member =
            members.get_mut(next).ok_or_else(|| (0, "there are more spans than nodes".to_owned()))?;
        let facts = &mut member.facts;
        let file = FileId(below(row, 0, facts.sources.files().len())?);
        let text = facts.sources.file(file).text();
        let span = Span { file, start: below(row, 1, text.len() + 1)?, end: below(row, 2, text.len() + 1)? };
        text.get(span.range()).ok_or_else(|| (1, "this is not a range of whole characters".to_owned()))?;
        facts.spans.push(span);
        Ok(())
    })?;
    match members.iter().position(|member| !is_whole(member) || member.facts.sources.files().len() == 0) {
        Some(index) => {
            let message =
                format!("{} and {} do not cover this program", file_name(&SOURCES), file_name(&SPANS));
            Err(Malformed::at(&file_name(&PROGRAMS), index + 1, 1, message))
        }
        None => Ok(Facts { members }),
    }
}

/// The stored relations that the database does not list. It cannot answer what needs one: empty would be a lie.
pub(crate) fn lacking(open: &mut Open<'_>) -> Result<Vec<&'static Relation>, Malformed> {
    let Reader { rows, .. } = Reader::new(open)?;
    let is_lacking = |relation: &&Relation| {
        relation.is_stored() && !is_among(relation, &OF_ROLES) && !rows.contains_key(&file_name(relation))
    };
    Ok(catalogue().iter().copied().filter(is_lacking).collect())
}

/// Reads the relations that are needed, and those about whole files in any case.
pub(crate) fn read(needs: &Needs, open: &mut Open<'_>) -> Result<Facts, Malformed> {
    let mut reader = Reader::new(open)?;
    let mut facts = read_programs(&mut reader)?;
    let mut programs_of: FxHashMap<String, Vec<usize>> = FxHashMap::default();
    for (index, program) in facts.programs().enumerate() {
        for (_, file) in program.sources.files() {
            programs_of.entry(file.path().to_owned()).or_default().push(index);
        }
    }
    let wanted =
        |relation: &Relation| relation.is_stored() && (needs.has(relation) || is_among(relation, &OF_FILES));
    for relation in catalogue().iter().filter(|relation| wanted(relation)) {
        let index = relation.index();
        facts.members.iter_mut().for_each(|member| member.facts.tables[index] = Some(Vec::new()));
        if is_among(relation, &OF_ROLES) && !reader.rows.contains_key(&file_name(relation)) {
            continue;
        }
        let anchor = relation.columns.iter().position(|(_, ty)| ty.is_local()).unwrap_or(0);
        reader.table(relation, |row| {
            let owner;
            let owners = match row[anchor] {
                Datum::Symbol(path) => {
                    programs_of.get(path).ok_or_else(|| (0, "no program has this file".to_owned()))?
                }
                Datum::Number(number) => {
                    owner = [facts
                        .owner(number)
                        .ok_or_else(|| (anchor, format!("{number} is not the number of a node")))?];
                    owner.as_slice()
                }
            };
            owners.iter().try_for_each(|&owner| add_row(&mut facts.members[owner], relation, index, row))
        })?;
    }
    Ok(facts)
}

fn add_row(member: &mut Member, relation: &Relation, index: usize, row: &[Datum<'_>]) -> Result<(), Refusal> {
    for (column, (&(name, ty), &datum)) in relation.columns.iter().zip(row).enumerate() {
        let misfit =
            || (column, format!("`{name}` must be the number of a {} in {}", ty.name(), member.facts.path()));
        let field: Field<'_> = member.field(ty, datum).ok_or_else(misfit)?;
        let cell = member.facts.pool.cell(member.facts.layout, field);
        member.facts.tables[index].get_or_insert_default().push(cell);
    }
    Ok(())
}
