//! Which files are sources, and in which language.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::frontend::js::{self, Format};
use crate::frontend::shebang;
use crate::source::{Language, Replacing, Text};
use crate::workspace::files::{display_path, is_lfs_pointer, read_limited, regular_file};

/// The bytes of a file that tell its kind.
const HEAD: u64 = 1024;
/// A page that is larger is taken to hold a script.
const LARGEST_PAGE: u64 = 256 << 20;
/// The lengths of a packet of MPEG video, and where in each its mark stands.
const VIDEO_PACKETS: [(usize, usize); 2] = [(188, 0), (192, 4)];
const VIDEO_MARK: u8 = 0x47;
/// A line of the page that `explore` writes.
const OWN_PAGE: &str = "\n<title>ssalog</title>\n<link rel=\"icon\" href=\"data:,\">\n";

impl Language {
    /// The extensions that [`Language::of`] knows, for messages.
    pub(super) const EXTENSIONS: &str =
        ".yak, .js, .mjs, .cjs, .jsx, .ts, .mts, .cts, .tsx, .vue, .svelte or .astro";

    /// By the extension alone. A page is not among these: whoever imports one gets a string.
    pub fn of(path: &Path) -> Option<Language> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "yak" => Some(Language::Yak),
            "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "vue" | "svelte" | "astro" => {
                Some(Language::JavaScript)
            }
            _ => None,
        }
    }

    /// That of a file in a folder, if it is a source. One that cannot be read counts, so that this is reported.
    pub fn of_found(path: &Path) -> Option<Language> {
        let name = path.file_name()?.to_string_lossy();
        if is_litter(path) {
            return None;
        }
        // The end of `serve-1.2` is no extension.
        let is_version = |end: &&std::ffi::OsStr| end.as_encoded_bytes().iter().all(u8::is_ascii_digit);
        let Some(extension) = path.extension().filter(|end| !is_version(end)) else {
            return by_shebang(&start_of(path, HEAD)?);
        };
        if Format::of(&name) == Some(Format::Html) {
            return start_of(path, LARGEST_PAGE)
                .is_none_or(|page| is_page_of_code(&page))
                .then_some(Language::JavaScript);
        }
        let is_other = |head: Vec<u8>| is_video(&head) || is_translation(&head);
        let may_be_other = extension.eq_ignore_ascii_case("ts") || extension.eq_ignore_ascii_case("mts");
        Language::of(path).filter(|_| !(may_be_other && start_of(path, HEAD).is_some_and(is_other)))
    }

    /// That of a file which is named. It is JavaScript unless its extension or its first line says otherwise.
    pub(crate) fn of_named(path: &Path) -> Language {
        Language::of(path).or_else(|| by_shebang(&start_of(path, HEAD)?)).unwrap_or(Language::JavaScript)
    }

    /// That of a text which is not on disk, with a message if nothing tells it.
    pub(super) fn of_text(path: &str, text: &str) -> Result<Language, String> {
        let by_content =
            || Format::of(path).map(|_| Language::JavaScript).or_else(|| by_shebang(text.as_bytes()));
        Language::of(Path::new(path)).or_else(by_content).ok_or_else(|| {
            let (path, known) = (display_path(Path::new(path)), Language::EXTENSIONS);
            format!("cannot analyse {path}: unsupported extension; source files end in .html, {known}")
        })
    }
}

/// Reads a source file of any size. The error is a whole message.
pub(crate) fn read_source(path: &Path) -> Result<Text, String> {
    read_limited(path, Language::of_named(path), u64::MAX)
        .map_err(|error| format!("cannot read {}: {error}", display_path(path)))
}

/// The lock files of Emacs, LibreOffice and Office, and the files in which macOS keeps attributes.
pub(super) fn is_litter(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".#", ".~lock.", "~$", "._"].iter().any(|prefix| name.starts_with(prefix))
}

fn start_of(path: &Path, most: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(regular_file(path).ok()?.len().min(most) as usize);
    File::open(path).ok()?.take(most).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn by_shebang(head: &[u8]) -> Option<Language> {
    match shebang(&Text::decode(head, Replacing::Sequence)).next()? {
        "yak" => Some(Language::Yak),
        program => js::is_runtime(program).then_some(Language::JavaScript),
    }
}

fn is_page_of_code(page: &[u8]) -> bool {
    let text = Text::decode(page, Replacing::Sequence);
    page.len() as u64 == LARGEST_PAGE
        || is_lfs_pointer(page)
        || (!text[..text.floor_char_boundary(HEAD as usize)].contains(OWN_PAGE)
            && Format::Html.has_code(&text))
}

/// Qt's translations are XML.
fn is_translation(head: &[u8]) -> bool {
    let text = Text::decode(head, Replacing::Sequence);
    ["<?xml", "<!DOCTYPE TS", "<TS version", "<TS>\n"]
        .iter()
        .any(|start| text.trim_start().starts_with(start))
}

/// An MPEG transport stream is binary, and each of its packets has the mark.
fn is_video(head: &[u8]) -> bool {
    let is_marked = |&(length, at): &(usize, usize)| {
        head.len() > at && head[at..].iter().step_by(length).all(|&byte| byte == VIDEO_MARK)
    };
    VIDEO_PACKETS.iter().any(is_marked) && head.iter().any(|&byte| byte == 0 || byte == 0xFF)
}
