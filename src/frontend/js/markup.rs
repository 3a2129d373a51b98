//! Finds the scripts in HTML, and in the components of Vue, Svelte and Astro, with html5gum's tokenizer.
//!
//! As in a browser, the tokenizer is told which elements hold raw text. Nothing else of the markup is parsed.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, State, Token, Tokenizer};
use oxc::span::SourceType;
use rustc_hash::FxHashSet;

use super::dialect::{JAVASCRIPT, extension, named};

/// A kind of file that holds scripts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Vue,
    Svelte,
    Astro,
}

/// Whose top-level variables a script sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sharing {
    /// Only its own.
    Private,
    /// Those of the page's other classic scripts.
    Classic,
    /// Those of the component's other script: it is the one that runs once, or the one for each instance.
    Module,
    Instance,
}

/// A script as the markup has it.
pub(super) struct Element {
    pub range: Range<usize>,
    /// The error is the name of a language that has no front end.
    pub dialect: Result<SourceType, String>,
    pub sharing: Sharing,
    /// The file that holds the code instead.
    pub source: Option<String>,
}

impl Format {
    pub fn of(path: &str) -> Option<Format> {
        match extension(path).as_str() {
            "html" | "htm" => Some(Format::Html),
            "vue" => Some(Format::Vue),
            "svelte" => Some(Format::Svelte),
            "astro" => Some(Format::Astro),
            _ => None,
        }
    }

    /// Whether the text holds any code of its own: a script, or a handler beside a script that it loads.
    pub fn has_code(self, text: &str) -> bool {
        let elements = self.elements(text);
        let has_handler = |tag: &StartTag<()>| tag.attributes.keys().any(|name| name.starts_with(b"on"));
        elements.iter().any(|it| it.source.is_none() && !text[it.range.clone()].trim().is_empty())
            || (elements.iter().any(|it| it.source.is_some()) && has_tag(text, has_handler))
    }

    /// Whether its template is in another file.
    pub(super) fn has_external_template(self, text: &str) -> bool {
        self == Format::Vue
            && has_tag(text, |tag| &tag.name[..] == b"template" && tag.attributes.contains_key(&b"src"[..]))
    }

    /// The scripts that are code, and not data or templates, in order.
    pub(super) fn elements(self, text: &str) -> Vec<Element> {
        let front = front_matter(text).filter(|_| self == Format::Astro);
        let base = front.as_ref().map_or(0, |range| range.end);
        let mut found = Vec::from_iter(front.map(|range| Element {
            range,
            dialect: Ok(SourceType::ts().with_module(true)),
            sharing: Sharing::Private,
            source: None,
        }));
        let emitter = DefaultEmitter::<usize>::new_with_span();
        let mut tokens = Tokenizer::new_with_emitter(&text[base..], emitter);
        // The script that is open, and how many elements that change the rules are.
        let (mut open, mut depth) = (None::<Element>, 0_usize);
        while let Some(Ok(token)) = tokens.next() {
            match token {
                Token::StartTag(tag) => {
                    let before = text[..base + tag.span.start].chars().next_back();
                    let is_script = &tag.name[..] == b"script";
                    // A `<` in an expression can hide an end tag, so a script that starts a line is taken as a block.
                    if self == Format::Vue && is_script && before == Some('\n') {
                        depth = 0;
                    }
                    let is_quoted = self != Format::Html && matches!(before, Some('`' | '"' | '\''));
                    let is_empty = tag.self_closing && (self != Format::Html || depth > 0);
                    if is_script && !is_quoted {
                        let start = base + tag.span.end;
                        open = self.element(&tag, start..if is_empty { start } else { text.len() }, depth);
                    }
                    if is_empty || is_quoted {
                        found.extend(open.take());
                    } else if let Some(state) = self.content(&tag, depth) {
                        tokens.set_state(state);
                    } else {
                        depth += usize::from(&tag.name[..] == self.container());
                    }
                }
                Token::EndTag(tag) => {
                    let end = base + tag.span.start;
                    found.extend(open.take().map(|it| Element { range: it.range.start..end, ..it }));
                    depth = depth.saturating_sub(usize::from(&tag.name[..] == self.container()));
                }
                _ => {}
            }
        }
        found.extend(open);
        found
    }

    /// The element inside which tags are read otherwise.
    fn container(self) -> &'static [u8] {
        match self {
            Format::Html | Format::Astro => b"svg",
            Format::Vue => b"template",
            Format::Svelte => b"svelte:head",
        }
    }

    /// How the content of an element is read, unless as markup.
    fn content(self, tag: &StartTag<usize>, depth: usize) -> Option<State> {
        match &tag.name[..] {
            b"template" if self == Format::Vue => {
                attribute(tag, "lang").filter(|lang| depth == 0 && lang != "html").map(|_| State::RawText)
            }
            _ if self == Format::Vue && depth == 0 => Some(State::RawText),
            b"script" if self == Format::Html => Some(State::ScriptData),
            b"script" | b"style" => Some(State::RawText),
            // In a component, `<Title>` and `<TextArea>` are other components.
            b"textarea" | b"title" if self == Format::Html => Some(State::RcData),
            b"iframe" | b"noembed" | b"noframes" | b"noscript" | b"xmp" if self == Format::Html => {
                Some(State::RawText)
            }
            b"plaintext" if self == Format::Html => Some(State::PlainText),
            _ => None,
        }
    }

    /// The script that a tag opens, if it is code that runs.
    fn element(self, tag: &StartTag<usize>, range: Range<usize>, depth: usize) -> Option<Element> {
        let word = |name| attribute(tag, name).map(|value| value.trim().to_ascii_lowercase());
        let (kind, has) = (word("type").unwrap_or_default(), |name| attribute(tag, name).is_some());
        let sharing = match self {
            Format::Vue if depth > 0 => return None,
            Format::Vue if has("setup") => Sharing::Instance,
            Format::Vue => Sharing::Module,
            Format::Svelte if depth == 0 && (has("module") || has("context")) => Sharing::Module,
            Format::Svelte if depth == 0 && !has("src") => Sharing::Instance,
            Format::Astro if tag.attributes.is_empty() => Sharing::Private,
            _ if kind == "module" => Sharing::Private,
            _ => Sharing::Classic,
        };
        let subtype = kind.split(';').next().unwrap_or_default().trim();
        let subtype =
            ["text/", "application/"].iter().find_map(|it| subtype.strip_prefix(it)).unwrap_or(subtype);
        let language =
            match subtype.trim_start_matches("x-").trim_end_matches(|c| matches!(c, '.' | '0'..='9')) {
                "typescript" | "ts" => "ts".to_owned(),
                "" if self == Format::Astro && tag.attributes.is_empty() => "ts".to_owned(),
                "" | "module" | "javascript" | "ecmascript" | "jscript" | "livescript" | "babel" | "jsx" => {
                    word("lang")
                        .filter(|lang| self != Format::Html && !lang.is_empty())
                        .unwrap_or("js".to_owned())
                }
                _ => return None,
            };
        let dialect = match language.as_str() {
            "javascript" | "babel" => Ok(JAVASCRIPT),
            "typescript" => Ok(SourceType::ts()),
            other => named(other).ok_or(language),
        };
        let dialect = dialect.map(|it| it.with_module(sharing != Sharing::Classic));
        Some(Element { range, dialect, sharing, source: attribute(tag, "src") })
    }
}

/// Text that only looks like a tag, as in a script's string, may count.
fn has_tag(text: &str, is_wanted: impl Fn(&StartTag<()>) -> bool) -> bool {
    Tokenizer::new(text).any(|token| matches!(token, Ok(Token::StartTag(tag)) if is_wanted(&tag)))
}

fn attribute(tag: &StartTag<usize>, name: &str) -> Option<String> {
    tag.attributes.get(name.as_bytes()).map(|value| String::from_utf8_lossy(value).into_owned())
}

/// The code between Astro's two fences. Only comments may stand before the first.
fn front_matter(text: &str) -> Option<Range<usize>> {
    let mut rest = text.trim_start();
    while let Some((_, after)) = rest.strip_prefix("<!--").and_then(|comment| comment.split_once("-->")) {
        rest = after.trim_start();
    }
    let code = rest.strip_prefix("---")?;
    let mut fences = code.match_indices("---").map(|(at, _)| at);
    let starts_line = |&at: &usize| code[..at].trim_end_matches([' ', '\t']).ends_with('\n');
    let length = fences.clone().find(starts_line).or_else(|| fences.next()).unwrap_or(code.len());
    let start = text.len() - code.len();
    Some(start..start + length)
}

/// Adds the names that a stretch of markup may mention: each word, `name` for Svelte's `$name`, and `myTag` and
/// `MyTag` for Vue's `my-tag`.
pub(super) fn add_names(markup: &str, names: &mut FxHashSet<Box<str>>) {
    let capital = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let runs = markup.split(|c: char| c != '-' && !oxc::syntax::identifier::is_identifier_part(c));
    for run in runs.collect::<FxHashSet<_>>() {
        let mut words = run.split('-');
        names.extend(words.clone().flat_map(|word| [word.into(), word.trim_start_matches('$').into()]));
        let camel = words.next().unwrap_or_default().to_owned() + &words.map(capital).collect::<String>();
        names.extend([capital(&camel).into(), camel.into()]);
    }
}
