//! A text from memory imports only other inputs, never a file that nobody named.

use std::path::Path;

use super::specifier::Rules;
use crate::source::normal;
use crate::workspace::discover::{Found, Input};
use crate::workspace::files::display_path;

pub(super) fn among_inputs<'a>(found: &'a Found, from: &str, specifier: &str) -> Option<&'a Input> {
    let path = normal(&Path::new(from).with_file_name(specifier));
    let (index, path) = (display_path(&path.join("index")), display_path(&path));
    let is_folder = matches!(specifier.rsplit('/').next(), Some("" | "." | ".."));
    let mut candidates = Vec::new();
    for rules in Rules::of(from) {
        if !is_folder {
            for (written, endings) in rules.aliases() {
                let stem = path.strip_suffix(&written);
                candidates.extend(endings.iter().filter_map(|ending| Some(format!("{}{ending}", stem?))));
            }
            candidates.push(path.clone());
            candidates.extend(rules.endings().iter().map(|ending| format!("{path}{ending}")));
        }
        candidates.extend(rules.endings().iter().map(|ending| format!("{index}{ending}")));
    }
    candidates.iter().find_map(|path| found.input(path))
}
