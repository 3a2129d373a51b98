//! The page of `ssalog explore`: one HTML file with its style, its script and its data inside.
//!
//! The script and the style are in `web/`, where `types.js` describes the data. Each program's data is an element
//! of its own, in the form of [`packing`], which the script reads only when that program is opened.
//!
//! Invariant: users' text reaches the page only as Base64, and the page's policy lets nothing run
//! but its own script, and nothing be fetched.

mod contents;
mod dependences;
mod diagrams;
mod index;
mod labels;
mod meanings;
mod packing;
mod program;
mod refinements;
mod values;

use base64::Engine;
use sha2::{Digest, Sha256};

use super::finding::{Finding, Rule};

pub(crate) use index::Scope;
pub(crate) use program::Chapter;

const BODY: &str = include_str!("../../../web/body.html");

const STYLES: [&str; 8] = [
    include_str!("../../../web/style/theme.css"),
    include_str!("../../../web/style/controls.css"),
    include_str!("../../../web/style/frame.css"),
    include_str!("../../../web/style/code.css"),
    include_str!("../../../web/style/diagram.css"),
    include_str!("../../../web/style/inspector.css"),
    include_str!("../../../web/style/findings.css"),
    include_str!("../../../web/style/dialogs.css"),
];

/// Each module comes after those that it imports.
const MODULES: [&str; 26] = [
    include_str!("../../../web/script/dom.js"),
    include_str!("../../../web/script/syntax.js"),
    include_str!("../../../web/script/text.js"),
    include_str!("../../../web/script/slicing.js"),
    include_str!("../../../web/script/program.js"),
    include_str!("../../../web/script/unpack.js"),
    include_str!("../../../web/script/library.js"),
    include_str!("../../../web/script/place.js"),
    include_str!("../../../web/script/selection.js"),
    include_str!("../../../web/script/navigation.js"),
    include_str!("../../../web/script/rows.js"),
    include_str!("../../../web/script/source.js"),
    include_str!("../../../web/script/listing.js"),
    include_str!("../../../web/script/canvas.js"),
    include_str!("../../../web/script/calls.js"),
    include_str!("../../../web/script/graphs.js"),
    include_str!("../../../web/script/findings.js"),
    include_str!("../../../web/script/routes.js"),
    include_str!("../../../web/script/widgets.js"),
    include_str!("../../../web/script/functions.js"),
    include_str!("../../../web/script/inspector.js"),
    include_str!("../../../web/script/search.js"),
    include_str!("../../../web/script/moves.js"),
    include_str!("../../../web/script/frame.js"),
    include_str!("../../../web/script/keys.js"),
    include_str!("../../../web/script/main.js"),
];

/// The whole page. `rules` are those that ran, and `findings` theirs.
pub(crate) fn page(chapters: &[Chapter], rules: &[Rule], findings: &[Finding], scope: Scope) -> String {
    // A browser hashes the text with its line ends normalised, as `lines` does.
    let join = |files: &[&str]| -> String {
        let lines = files.iter().flat_map(|file| file.lines());
        lines.filter(|line| !line.starts_with("import ")).flat_map(|line| [line, "\n"]).collect()
    };
    let (style, script) = (join(&STYLES), join(&MODULES));
    let hash = |text: &str| base64::prelude::BASE64_STANDARD.encode(Sha256::digest(text));
    let policy = format!(
        "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; img-src data:; base-uri 'none'; \
         form-action 'none'; require-trusted-types-for 'script'",
        hash(&script),
        hash(&style)
    );
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>ssalog</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>{style}</style>\n</head>\n<body aria-busy=\"true\">\n{BODY}"
    );
    let mut embed = |id: &str, packed: &str| {
        page.extend(["<script type=\"application/octet-stream\" id=\"", id, "\">", packed, "</script>\n"]);
    };
    embed("index", &packing::pack(&index::Index::new(chapters, rules, findings, scope)));
    embed("no-program", &packing::pack(&program::Data::default()));
    for (number, chapter) in chapters.iter().enumerate() {
        chapter.packed.iter().for_each(|packed| embed(&format!("program-{number}"), packed));
    }
    page.extend(["<script type=\"module\">", &script, "</script>\n</body>\n</html>\n"]);
    page
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_script_and_the_style_stay_inside_their_elements() {
        for text in MODULES.iter().chain(&STYLES).map(|text| text.to_lowercase()) {
            assert!(!["</script", "</style", "<!--"].iter().any(|markup| text.contains(markup)));
            assert!(text.lines().all(|line| !line.starts_with("import ") || line.ends_with(".js';")));
        }
    }
}
