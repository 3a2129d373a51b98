//! A baseline as text: one fact a line, sorted. docs/corpus.md describes it.
//!
//! Invariant: reading what was written gives the same baseline, but for what is left out on purpose: the
//! messages of fetched files, the remarks, and the efforts of anything but a shard. A baseline is written in
//! the earliest version that can hold it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use super::baseline::{Baseline, Effort, FileRecord, Message, Recorded, Scope, Status, Tally};
use super::{hash, wholeness};
use crate::report::json;
use crate::source::{did_you_mean, one_line, printable};

/// The first line is this, and the version.
const TITLE: &str = "ssalog baseline, version ";
/// Version 2 adds the digest that ends a shard, the digests of texts among findings, and statuses of undone work.
const VERSION: u32 = 2;

const KEYS: [&str; 12] = [
    "scope", "root", "engine", "setting", "rule", "total", "time", "file", "program", "finding", "relation",
    "end",
];

/// How much of a bad word an error quotes.
const QUOTED: usize = 60;

fn quoted(text: &str) -> String {
    json::compact(&text.into())
}

/// The text, in quotes if it would not be read back as one word.
fn word(text: &str) -> Cow<'_, str> {
    let is_plain = !text.is_empty()
        && !text.contains(|c: char| c.is_whitespace() || c == '"')
        && matches!(printable(text), Cow::Borrowed(_));
    if is_plain { text.into() } else { quoted(text).into() }
}

/// The lines that count, each with its number and without its indentation.
fn significant(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// Adds a line to the digest of the lines before it.
fn chain(digest: u64, line: &str) -> u64 {
    digest.rotate_left(1).wrapping_mul(31).wrapping_add(hash(line))
}

impl Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let body = fmt::from_fn(|out| self.write_body(out)).to_string();
        write!(out, "{body}\nend")?;
        if let Scope::Shard(..) = self.scope {
            write!(out, " {:016x}", significant(&body).fold(0, |digest, (_, line)| chain(digest, line)))?;
        }
        writeln!(out)
    }
}

impl Baseline {
    fn version(&self) -> u32 {
        let mut statuses = self.results.files.values().map(|file| file.status);
        let needs_second = match self.scope {
            Scope::Shard(..) => true,
            Scope::Findings => statuses.any(|status| status != Status::OK),
            Scope::Corpus => statuses.any(Status::is_undone),
        };
        if needs_second { 2 } else { 1 }
    }

    /// All but the last line.
    fn write_body(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Baseline { scope, root, provenance, results } = self;
        writeln!(out, "{TITLE}{}", self.version())?;
        match scope {
            Scope::Corpus => writeln!(out, "scope corpus")?,
            Scope::Shard(shard, corpus) => writeln!(out, "scope shard {shard} {corpus:016x}")?,
            Scope::Findings => writeln!(out, "scope findings")?,
        }
        if let Some(levels) = *root {
            let path = if levels == 0 { ".".to_owned() } else { vec![".."; levels].join("/") };
            writeln!(out, "root {path}")?;
        }
        if *scope != Scope::Findings {
            writeln!(out, "engine {}", word(&provenance.engine))?;
        }
        for (name, value) in &provenance.settings {
            writeln!(out, "setting {} {}", word(name), word(value))?;
        }
        for (id, digest) in &provenance.rules {
            writeln!(out, "rule {} {digest:08x}", word(id))?;
        }
        for (name, Tally { rows, digest }) in &results.totals {
            writeln!(out, "total {} {rows} {digest:08x}", word(name))?;
        }
        for (program, effort) in results.efforts.iter().filter(|_| matches!(scope, Scope::Shard(..))) {
            let failure = effort.failure.as_ref().map(|why| format!(" {}", quoted(why))).unwrap_or_default();
            writeln!(out, "time {} {}{failure}", word(program), effort.milliseconds)?;
        }
        for (path, file) in &results.files {
            write!(out, "\nfile {}", word(path))?;
            if *scope != Scope::Findings || file.status != Status::OK {
                write!(out, " {} {:016x}", file.status.name(), file.input)?;
            }
            writeln!(out)?;
            write_details(out, path, file)?;
        }
        Ok(())
    }
}

fn write_details(out: &mut fmt::Formatter<'_>, path: &str, file: &FileRecord) -> fmt::Result {
    if file.programs.iter().any(|program| program != path) {
        file.programs.iter().try_for_each(|program| writeln!(out, "  program {}", word(program)))?;
    }
    for Recorded { rule, identity, neighbours: [above, below], region, message } in &file.findings {
        let region = region.map_or("-".to_owned(), |[a, b, c, d]| format!("{a}:{b}-{c}:{d}"));
        let message = match message {
            Message::Text(text) if !file.is_foreign => quoted(text),
            _ => format!("{:08x}", message.digest()),
        };
        writeln!(out, "  finding {} {identity:08x} {above:04x}{below:04x} {region} {message}", word(rule))?;
    }
    for (name, Tally { rows, digest }) in &file.relations {
        writeln!(out, "  relation {} {rows} {digest:08x}", word(name))?;
    }
    Ok(())
}

/// Why a text is not a baseline that can be used.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Unusable {
    /// It does not begin like one, or is of a later version.
    Foreign(String),
    /// The line, and what is wrong there.
    Damaged(usize, String),
}

pub(crate) fn parse(text: &str) -> Result<Baseline, Unusable> {
    if text.trim().is_empty() {
        return Err(Unusable::Damaged(1, "the file is empty".to_owned()));
    }
    let mut lines = significant(text);
    let (mut last, title) = lines.next().unwrap_or_default();
    let version = match title.strip_prefix(TITLE).map(str::parse::<u32>) {
        Some(Ok(version @ 1..=VERSION)) => version,
        Some(Ok(version)) => {
            return Err(Unusable::Foreign(format!(
                "it is of version {version}, and this ssalog reads versions 1 to {VERSION}; upgrade ssalog"
            )));
        }
        _ if title.starts_with(TITLE) && title.contains('\r') => {
            return Err(Unusable::Damaged(last, "the lines end in a bare CR, not in LF or CRLF".to_owned()));
        }
        _ => return Err(Unusable::Foreign(format!("it does not begin with `{TITLE}1`, or a later one"))),
    };
    let mut reader = Reader { version, digest: chain(0, title), ..Reader::default() };
    for (number, line) in lines {
        last = number;
        reader.line(line).map_err(|message| Unusable::Damaged(number, message))?;
    }
    reader.finish().map_err(|message| Unusable::Damaged(last, message))
}

/// What is left of a line.
struct Words<'a>(&'a str);

impl Words<'_> {
    fn is_quoted(&self) -> bool {
        self.0.starts_with('"')
    }

    fn text(&mut self, what: &str) -> Result<String, String> {
        let (text, length) = if self.is_quoted() {
            let mut strings = serde_json::Deserializer::from_str(self.0).into_iter::<String>();
            let text = strings.next().and_then(Result::ok);
            (text.ok_or_else(|| format!("{what} is not a well-formed string"))?, strings.byte_offset())
        } else {
            let text = self.0.split_whitespace().next().ok_or_else(|| format!("{what} is missing"))?;
            (text.to_owned(), text.len())
        };
        self.0 = self.0[length..].trim_start();
        Ok(text)
    }

    fn read<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, String> {
        let text = self.text(what)?;
        read(&text).ok_or_else(|| format!("`{}` is not {what}", one_line(&text, QUOTED)))
    }

    fn parsed<T: FromStr>(&mut self, what: &str) -> Result<T, String> {
        self.read(what, |text| text.parse().ok())
    }

    fn digest<T: TryFrom<u64>>(&mut self) -> Result<T, String> {
        let digits = 2 * size_of::<T>();
        self.read(&format!("a digest of {digits} hexadecimal digits"), |text| {
            let is_whole = text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit());
            u64::from_str_radix(text, 16).ok().filter(|_| is_whole)?.try_into().ok()
        })
    }

    fn tally(&mut self) -> Result<(String, Tally), String> {
        let relation = self.text("a relation")?;
        Ok((relation, Tally { rows: self.parsed("a number of rows")?, digest: self.digest()? }))
    }

    fn finding(&mut self) -> Result<Recorded, String> {
        let (rule, identity, neighbours): (_, _, u32) =
            (self.text("a rule")?, self.digest()?, self.digest()?);
        let region = self.read("a place such as 3:1-3:9", |text| match text {
            "-" => Some(None),
            _ => region(text).map(Some),
        })?;
        let message = match self.is_quoted() {
            true => Message::Text(self.text("the message")?),
            false => Message::Withheld(self.digest()?),
        };
        let neighbours = [(neighbours >> 16) as u16, neighbours as u16];
        Ok(Recorded { rule, identity, neighbours, region, message })
    }
}

fn levels(text: &str) -> Option<usize> {
    if text == "." {
        Some(0)
    } else {
        text.split('/').try_fold(0, |levels, part| (part == "..").then_some(levels + 1))
    }
}

fn region(text: &str) -> Option<[u32; 4]> {
    let (start, end) = text.split_once('-')?;
    let ((a, b), (c, d)) = (start.split_once(':')?, end.split_once(':')?);
    let [a, b, c, d] = [a, b, c, d].map(|number| number.parse().ok().filter(|&number| number > 0));
    Some([a?, b?, c?, d?]).filter(|[a, b, c, d]| (a, b) <= (c, d))
}

fn insert<T>(map: &mut BTreeMap<String, T>, (name, value): (String, T)) -> Result<(), String> {
    let repeated = format!("`{}` is listed twice", one_line(&name, QUOTED));
    map.insert(name, value).map_or(Ok(()), |_| Err(repeated))
}

#[derive(Default)]
struct Reader {
    version: u32,
    /// Of the lines so far.
    digest: u64,
    baseline: Baseline,
    has_scope: bool,
    /// The file that the indented lines are about.
    file: Option<String>,
    has_ended: bool,
}

impl Reader {
    fn line(&mut self, line: &str) -> Result<(), String> {
        if ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
            return Err("a merge conflict was left here".to_owned());
        }
        let mut words = Words(line);
        let key = words.text("a key")?;
        if !KEYS.contains(&&*key) {
            let help = did_you_mean(&key, KEYS).map(|help| format!("; {help}")).unwrap_or_default();
            return Err(format!("unknown key `{}`{help}", one_line(&key, QUOTED)));
        }
        if self.has_ended {
            return Err("there is more after `end`".to_owned());
        }
        if self.has_scope == (key == "scope") {
            return Err("`scope` must stand once, after the first line".to_owned());
        }
        self.entry(&key, &mut words)?;
        self.digest = chain(self.digest, line);
        match words.0 {
            "" => Ok(()),
            rest => Err(format!("`{}` is left over at the end of the line", one_line(rest, QUOTED))),
        }
    }

    fn entry(&mut self, key: &str, words: &mut Words<'_>) -> Result<(), String> {
        let Baseline { scope, root, provenance, results } = &mut self.baseline;
        let file = self.file.as_ref().and_then(|path| results.files.get_mut(path));
        match (key, file) {
            ("scope", _) => {
                self.has_scope = true;
                *scope = match &*words.text("the scope")? {
                    "corpus" => Scope::Corpus,
                    "findings" => Scope::Findings,
                    "shard" => Scope::Shard(words.parsed("a shard such as 1/4")?, words.digest()?),
                    other => return Err(format!("unknown scope `{}`", one_line(other, QUOTED))),
                };
            }
            ("root", _) if root.is_some() => return Err("`root` is listed twice".to_owned()),
            ("root", _) => *root = Some(words.read("`.` or a path such as ../..", levels)?),
            ("engine", _) if !provenance.engine.is_empty() => {
                return Err("`engine` is listed twice".to_owned());
            }
            ("engine", _) => provenance.engine = words.text("the version")?,
            ("setting", _) => {
                insert(&mut provenance.settings, (words.text("a name")?, words.text("a value")?))?
            }
            ("rule", _) => insert(&mut provenance.rules, (words.text("a rule")?, words.digest()?))?,
            ("total", _) => insert(&mut results.totals, words.tally()?)?,
            ("time", _) => {
                let (program, milliseconds) =
                    (words.text("a path")?, words.parsed("a number of milliseconds")?);
                let failure = words.is_quoted().then(|| words.text("the failure")).transpose()?;
                insert(&mut results.efforts, (program, Effort { milliseconds, failure }))?;
            }
            ("file", _) => {
                let (path, mut file) = (words.text("a path")?, FileRecord::default());
                if *scope != Scope::Findings || self.version > 1 && !words.0.is_empty() {
                    (file.status, file.input) = (words.read("a status", Status::named)?, words.digest()?);
                }
                self.file = Some(path.clone());
                insert(&mut results.files, (path, file))?;
            }
            ("program", Some(file)) => _ = file.programs.insert(words.text("a path")?),
            ("finding", Some(file)) => file.findings.push(words.finding()?),
            ("relation", Some(file)) => insert(&mut file.relations, words.tally()?)?,
            ("end", _) => {
                self.has_ended = true;
                if matches!(scope, Scope::Shard(..))
                    && self.version > 1
                    && words.digest::<u64>()? != self.digest
                {
                    return Err(
                        "lines are missing or were changed since the shard was written; run it again"
                            .to_owned(),
                    );
                }
            }
            _ => return Err(format!("`{key}` stands before any `file`")),
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Baseline, String> {
        if !self.has_ended {
            return Err("the file was cut short: its last line is not `end`".to_owned());
        }
        if self.baseline.scope != Scope::Findings && self.baseline.provenance.engine.is_empty() {
            return Err("the line `engine` is missing".to_owned());
        }
        for (path, file) in &mut self.baseline.results.files {
            file.tidy();
            if file.programs.is_empty() {
                file.programs.insert(path.clone());
            }
            // Version 1 has one status for a file over a limit and for a rule that was cut short.
            if self.version == 1
                && file.status == Status::LIMITED
                && file.findings.iter().any(Recorded::is_cut_short)
            {
                file.status = Status::CutShort;
            }
        }
        wholeness::check(&self.baseline)?;
        Ok(self.baseline)
    }
}

#[cfg(test)]
mod tests {
    use pretty_assertions::assert_eq;

    use super::*;

    const VERSION_1: &str = include_str!("../../tests/fixtures/version-1/small.baseline");

    fn damage(text: &str) -> String {
        match parse(text) {
            Err(Unusable::Damaged(_, message)) => message,
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn version_1_is_read_and_written_unchanged() {
        let baseline = parse(VERSION_1).unwrap();
        assert_eq!(baseline.to_string(), VERSION_1.replace("\r\n", "\n"));
        assert_eq!(baseline.results.files["broken.yak"].status, Status::SYNTAX_ERROR);
        assert_eq!(baseline.results.files["my lib.yak"].programs.len(), 2);
    }

    #[test]
    fn any_text_survives() {
        for text in ["", " ", "a b", "\"", "a\"", "#", "\\", "é\u{202E}\x1b", "\r\n", "\u{A0}", "end", "-"] {
            let mut baseline = parse(VERSION_1).unwrap();
            let mut file = baseline.results.files["my lib.yak"].clone();
            file.programs.insert(text.to_owned());
            file.relations.clear();
            file.findings[0].rule = text.to_owned();
            file.findings[0].message = Message::Text(text.to_owned());
            baseline.results.files.insert(text.to_owned(), file);
            assert_eq!(parse(&baseline.to_string()).unwrap(), baseline);
        }
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_refused() {
        let whole = VERSION_1.trim_end();
        for length in (0..whole.len()).filter(|&length| whole.is_char_boundary(length)) {
            assert!(parse(&whole[..length]).is_err(), "{length}");
        }
    }

    #[test]
    fn damage_is_named() {
        for (old, new, message) in [
            ("  finding", "  findng", "did you mean `finding`?"),
            ("syntax-error ", "broken ", "`broken` is not a status"),
            ("\nfile broken.yak", "\n<<<<<<< HEAD\nfile broken.yak", "merge conflict"),
            ("file broken.yak", "file main.yak", "`main.yak` is listed twice"),
            ("scope corpus", "scope corpus too", "`too` is left over"),
            ("scope corpus", "scope corpus\nroot /", "is not `.` or a path"),
            ("scope corpus", "", "`scope` must stand once"),
            ("scope corpus", "scope corpus\nprogram a", "before any `file`"),
            (" 2:1-", " 0:1-", "is not a place"),
            ("\nend", "\nend\nend", "more after `end`"),
        ] {
            let found = damage(&VERSION_1.replacen(old, new, 1));
            assert!(found.contains(message), "{found}");
        }
    }
}
