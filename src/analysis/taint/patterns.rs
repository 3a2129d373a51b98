//! What a regular expression says of the texts that it matches, and of those that it does not.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::code::Code;
use super::safety::Safety;
use super::texts::after_url_prefix;
use crate::ir::{Container, Op, ValueId};
use crate::models::marks::{Hazard, Labels, Operation, Punctuation};

pub(super) struct Pattern {
    pub text: String,
    pub flags: String,
    /// `None` if it has look-around or a backreference.
    parsed: Option<Hir>,
}

impl Code<'_> {
    /// The pattern that a value is. A plain text is taken for one only if `is_source`, and otherwise stands for itself.
    pub fn pattern(&self, value: ValueId, is_source: bool) -> Option<Pattern> {
        let made = self.members.resolve(value);
        let text = |value: ValueId| Some(self.stored_constant(value)?.text().into_owned());
        if let Some(operands) = self.operation(made, Operation::Compiles) {
            let flags = operands.get(1).map_or(Some(String::new()), |&flags| text(flags))?;
            return Some(Pattern::new(&text(*operands.first()?)?, &flags));
        }
        let Op::New(Container::Pattern(literal)) = self.program.values[made].op else {
            let text = text(value)?;
            return Some(Pattern::new(&if is_source { text } else { regex_syntax::escape(&text) }, ""));
        };
        let literal = self.program.constants[literal].text();
        literal.strip_prefix('/')?.rsplit_once('/').map(|(text, flags)| Pattern::new(text, flags))
    }
}

/// Those of a class, or `None` if it has others than ASCII's.
fn bytes(class: &Class) -> Option<Vec<u8>> {
    let class = match class {
        Class::Bytes(class) => class.clone(),
        Class::Unicode(class) => class.to_byte_class()?,
    };
    Some(class.iter().flat_map(|range| range.start()..=range.end()).collect())
}

/// Those that a match may hold.
fn all_bytes(whole: &Hir) -> Option<Vec<u8>> {
    let (mut held, mut pending) = (Vec::new(), vec![whole]);
    while let Some(part) = pending.pop() {
        match part.kind() {
            HirKind::Literal(literal) => held.extend(&literal.0),
            HirKind::Class(class) => held.extend(bytes(class)?),
            other => pending.extend(other.subs()),
        }
    }
    Some(held)
}

/// A JavaScript pattern as the parser reads it. One byte stands for every character beyond ASCII.
fn respelt(text: &str) -> String {
    const OTHER: &str = r"\xFF";
    let (mut spelt, mut rest, mut is_in_class) = (String::new(), text, false);
    while let Some(first) = rest.chars().next() {
        let code = rest.strip_prefix(r"\u").and_then(|it| u32::from_str_radix(it.get(..4)?, 16).ok());
        let escaped = rest[first.len_utf8()..].chars().next().filter(|_| first == '\\');
        // The letters, digits and marks of all scripts have no punctuation among them.
        let letters = rest.strip_prefix(r"\p{").filter(|it| it.starts_with(['L', 'N', 'M']));
        if let Some((_, after)) = letters.and_then(|it| it.split_once('}')).filter(|it| it.0.len() <= 2) {
            spelt += if is_in_class { "a-z" } else { "[a-z]" };
            rest = after;
            continue;
        }
        let length = if code.is_some() { 6 } else { first.len_utf8() + escaped.map_or(0, char::len_utf8) };
        match (code, escaped.unwrap_or(first)) {
            (Some(code @ ..128), _) => spelt += &format!(r"\x{code:02X}"),
            (Some(_), _) | (_, '\u{80}'..) => spelt += OTHER,
            (_, mark @ ('<' | '>')) => spelt.push(mark),
            (_, mark @ ('[' | '&' | '~')) if is_in_class => spelt.extend(['\\', mark]),
            _ => spelt += &rest[..length],
        }
        is_in_class = (is_in_class || first == '[') && first != ']';
        rest = &rest[length..];
    }
    spelt
}

impl Pattern {
    pub fn new(text: &str, flags: &str) -> Pattern {
        let parsed =
            regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(&respelt(text)).ok();
        Pattern { text: text.to_owned(), flags: flags.to_owned(), parsed }
    }

    pub fn is_global(&self) -> bool {
        self.flags.contains('g')
    }

    /// All that a match may hold besides letters and digits.
    pub fn held(&self) -> Option<Punctuation> {
        let held = all_bytes(self.parsed.as_ref()?)?;
        held.is_ascii().then(|| Punctuation::of(held))
    }

    fn is_anchored(&self, look: Look) -> bool {
        let has = |parsed: &Hir| match look {
            Look::Start => parsed.properties().look_set_prefix().contains(look),
            _ => parsed.properties().look_set_suffix().contains(look),
        };
        !self.flags.contains('m') && self.parsed.as_ref().is_some_and(has)
    }

    /// That of a text in which it finds a match.
    pub fn if_matched(&self) -> Safety {
        // One slash, with no second after it.
        let refused = self.text.strip_prefix(r"^\/(?!").and_then(|rest| rest.split_once(')'));
        if let Some((next, _)) = refused.filter(|(next, rest)| next.contains('/') && !rest.contains('|')) {
            let local = after_url_prefix("/a");
            return if next.contains(r"\\") { local } else { Safety::DOUBT.within(local) };
        }
        // What must or must not follow only narrows what the rest matches.
        if let Some(rest) = self.without_look_ahead() {
            return rest.if_matched();
        }
        let Some(parsed) = self.parsed.as_ref().filter(|_| self.is_anchored(Look::Start)) else {
            return Safety::NONE;
        };
        let prefixes = regex_syntax::hir::literal::Extractor::new().extract(parsed);
        let prefixes =
            prefixes.literals().into_iter().flatten().map(|it| String::from_utf8_lossy(it.as_bytes()));
        // A word alone may be the start of a scheme.
        let judge = |prefix: &str| if prefix.contains('/') { after_url_prefix(prefix) } else { Safety::NONE };
        let start = prefixes.map(|it| judge(&it)).reduce(Safety::or).unwrap_or_default();
        start
            .and(self.held().filter(|_| self.is_anchored(Look::End)).map_or(Safety::NONE, Safety::limited_to))
    }

    /// If it starts with a look-ahead that has no group inside.
    fn without_look_ahead(&self) -> Option<Pattern> {
        let (inside, rest) = self.text.strip_prefix("^(?")?.strip_prefix(['!', '='])?.split_once(')')?;
        let is_whole =
            !inside.contains('(') && !inside.ends_with('\\') && !rest.starts_with(['*', '+', '?', '{']);
        is_whole.then(|| Pattern::new(&format!("^{rest}"), &self.flags))
    }

    /// That of its matches and their groups.
    pub fn of_matches(&self) -> Safety {
        self.if_matched().and(Safety::without(self.held().map_or(Labels::NONE, Labels::limited_to)))
    }

    /// That of what one of its groups captures.
    pub fn of_group(&self, index: u32) -> Safety {
        let mut pending = Vec::from_iter(&self.parsed);
        while let Some(part) = pending.pop() {
            if matches!(part.kind(), HirKind::Capture(it) if it.index == index) {
                let held = all_bytes(part).map(|it| Punctuation::of(it.into_iter().filter(u8::is_ascii)));
                // Whether spaces and quotes do harm depends on where the text is put.
                let held = held.filter(|it| it.0 & Punctuation::of(*b" '\"").0 == 0);
                // Several groups may be joined into a path, and each may be `..`.
                let has_dots = held.is_some_and(|it| Punctuation::of([b'.']).is_within(it));
                let kept = if has_dots { Labels::of_paths() } else { Labels::NONE };
                return Safety::without(held.map_or(Labels::NONE, Labels::limited_to) & !kept);
            }
            pending.extend(part.kind().subs());
        }
        Safety::NONE
    }

    /// The characters that are a match by themselves, wherever they stand.
    pub fn found(&self) -> Punctuation {
        let (mut found, mut pending) = (Vec::new(), Vec::from_iter(&self.parsed));
        while let Some(part) = pending.pop() {
            match part.kind() {
                HirKind::Literal(literal) if literal.0.len() == 1 => found.extend(&literal.0),
                HirKind::Class(class) => found.extend(bytes(class).unwrap_or_default()),
                HirKind::Repetition(it) if it.min <= 1 => pending.push(&it.sub),
                HirKind::Capture(_) | HirKind::Alternation(_) => pending.extend(part.kind().subs()),
                _ => {}
            }
        }
        Punctuation::of(found)
    }

    /// That of a text with every match removed or escaped. Removing each `../` is not enough: `....//` leaves one.
    pub fn if_replaced(&self) -> Safety {
        let (found, all) = (self.found(), Punctuation::of(0..128));
        let loses_dots = Punctuation::of([b'.']).is_within(found)
            || [r"\.\.", r"\.\.+", r"\.{2,}", r"\.{2}", r"(\.\.)", "[.][.]"].contains(&&*self.text);
        // An escape of each bracket leaves no group or class to repeat, and one of `</` lets no script end.
        let loses_groups = Punctuation::of(*b"([+").is_within(found);
        let special = [
            (loses_dots, Hazard::Path),
            (
                self.text.starts_with('^') && self.text.contains('/') && self.text.ends_with(['+', '*']),
                Hazard::Absolute,
            ),
            (loses_groups, Hazard::Pattern),
            (self.text == r"<\/", Hazard::Html),
        ];
        let special = Labels::of(special.into_iter().filter(|it| it.0).map(|it| it.1));
        Safety::without(Labels::limited_to(Punctuation(all.0 & !found.0)) | special)
    }

    /// Whether it repeats only characters of which replacing each match of the other with one character leaves no run.
    pub fn has_no_run_after(&self, other: &Pattern) -> bool {
        let members = |part: &Hir| match part.kind() {
            HirKind::Class(class) => bytes(class),
            HirKind::Literal(literal) if literal.0.len() == 1 => Some(literal.0.to_vec()),
            _ => None,
        };
        let collapsed = match other.parsed.as_ref().map(Hir::kind) {
            Some(HirKind::Repetition(it)) if (1..=2).contains(&it.min) && it.max.is_none() && it.greedy => {
                members(&it.sub)
            }
            _ => None,
        };
        let (Some(mut collapsed), Some(parsed)) = (collapsed, &self.parsed) else { return false };
        // Case may be ignored, or changed in between. Beyond ASCII, only all characters or all spaces are told apart.
        let has_all_others = (0x80..=0xFF).all(|it| collapsed.contains(&it));
        collapsed.retain(|it| !it.is_ascii_alphabetic() && (it.is_ascii() || has_all_others));
        if other.flags.contains('y')
            || (self.text.contains(r"\s") && !has_all_others && !other.text.contains(r"\s"))
        {
            return false;
        }
        let mut pending = vec![parsed];
        while let Some(part) = pending.pop() {
            if let HirKind::Repetition(it) = part.kind()
                && it.max.is_none()
                && !members(&it.sub).is_some_and(|own| own.iter().all(|it| collapsed.contains(it)))
            {
                return false;
            }
            pending.extend(part.kind().subs());
        }
        true
    }

    /// Whether it matches all the `../` that a path starts with.
    pub fn takes_parents(&self) -> bool {
        self.text.starts_with(r"^(") && self.text.contains(r"\.\.") && self.text.ends_with(")+")
    }

    pub fn seeks_parent(&self) -> bool {
        [r"\.\.", r"\.{2", "[.][.]"].iter().any(|dots| self.text.contains(dots))
    }

    /// That of a text in which it finds no match.
    pub fn if_unmatched(&self) -> Safety {
        let is_at_start =
            self.is_anchored(Look::Start) && !self.text.contains(".*") && !self.text.contains(".+");
        let seeks_class = ["constructor", "prototype"].iter().any(|key| self.text.contains(key));
        let seeks = [
            (self.seeks_parent() && !is_at_start, Hazard::Path),
            (self.text.contains("__proto__"), Hazard::Key),
            (seeks_class, Hazard::Constructor),
        ];
        let sought = Safety::against(seeks.into_iter().filter(|it| it.0).map(|it| it.1));
        self.if_replaced().and(Safety::lacking(self.found())).and(sought)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_pattern_that_is_anchored_throughout_limits_a_text() {
        let punctuation = |text| Pattern::new(text, "").if_matched().punctuation.map(Punctuation::text);
        assert_eq!(punctuation(r"^[\w.-]+$").as_deref(), Some("-._"));
        assert_eq!(punctuation(r"^(?!-)[\w-]+$").as_deref(), Some("-_"));
        assert_eq!(punctuation(r"^(\d+|all)$").as_deref(), Some(""));
        assert_eq!(punctuation(r"^[A-z]+$").as_deref(), Some("[\\]^_`"));
        for open in ["[a-z]+$", "^[a-z]+", "^a|b$", "^.*$", "^[^;]+$", "(?m)^a+$", r"^\S+$", "^(?=a).+$"] {
            assert_eq!(punctuation(open), None, "{open}");
        }
    }

    #[test]
    fn a_character_is_found_only_if_it_matches_alone() {
        let found = |text| Pattern::new(text, "g").found().text();
        assert_eq!([r"[<>]+", r"(<|&)", r"<b", r"^<", r"\/{2}"].map(found), ["<>", "&<", "", "", ""]);
        assert_eq!([r"[.[\]\\]", r"[\u002F\u201C-\u201Fé&&]", r"\<"].map(found), [".[\\]", "&/", "<"]);
    }
}
