//! Holds the tree against docs/architecture.md, and the links of the manual against the tree.

use std::fs;
use std::path::{Path, PathBuf};

use pretty_assertions::assert_eq;
use regex::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// They are compiled only for tests, and may use every module.
const TEST_MODULES: [&str; 2] = ["fuzz", "testing"];

/// Crates that only one part of `src/` may name.
const CONFINED: [(&str, &str); 4] =
    [("clap", "cli"), ("egg", "analysis/values"), ("oxc", "frontend/js"), ("dugong", "report/layout")];
/// It uses oxc's parser of regular expressions, and nothing else of oxc.
const PATTERNS: &str = "analysis/backtracking/syntax.rs";

/// The files under a folder that have an extension, with paths from the folder.
fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let folder = Path::new(ROOT).join(folder);
    let paths = ignore::Walk::new(&folder).map(|entry| entry.unwrap().into_path());
    let read =
        |path: PathBuf| (path.strip_prefix(&folder).unwrap().into(), fs::read_to_string(&path).unwrap());
    paths.filter(|path| path.extension().is_some_and(|end| end == extension)).map(read).collect()
}

fn captures<'t>(pattern: &Regex, text: &'t str) -> Vec<&'t str> {
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// The modules in the first column of the code map, from the top.
fn code_map() -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|row| !row.starts_with("| `src/` |")).skip(2);
    let cells = rows.map_while(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split(',')).map(|name| name.trim().trim_matches('`').to_owned()).collect()
}

/// Each file of `src/` that is part of the product, with its module and without its tests.
fn product() -> Vec<(String, PathBuf, String)> {
    let tests = Regex::new(r"(?m)^#\[cfg\(test\)\]\s+mod \w+ \{").unwrap();
    let mut found = Vec::new();
    for (path, text) in files("src", "rs") {
        let parts: Vec<String> =
            path.with_extension("").iter().map(|part| part.display().to_string()).collect();
        let module = parts[0].as_str();
        if !TEST_MODULES.contains(&module)
            && !["lib", "main"].contains(&module)
            && !parts.contains(&"tests".into())
        {
            found.push((module.to_owned(), path, tests.split(&text).next().unwrap().to_owned()));
        }
    }
    found
}

#[test]
fn a_module_imports_only_from_those_above_it() {
    let (order, import) = (code_map(), Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap());
    let head = Regex::new(r"(?:^|^\{|,)\s*([a-z_]+)").unwrap();
    let rank = |module: &str| order.iter().position(|listed| listed == module);
    let (mut wrong, mut imports) = (Vec::new(), 0);
    for (module, path, text) in product() {
        let own = rank(&module).unwrap_or_else(|| panic!("the code map lacks `{module}`"));
        for used in captures(&import, &text).into_iter().flat_map(|list| captures(&head, list)) {
            imports += 1;
            if rank(used).is_some_and(|rank| rank > own) {
                wrong.push(format!("{} uses {used}", path.display()));
            }
        }
    }
    assert!(imports > 500, "only {imports} imports were recognised");
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn some_crates_stay_behind_one_module() {
    let product = product();
    for (name, home) in CONFINED {
        let pattern = Regex::new(&format!(r"\b{name}::")).unwrap();
        let users = product.iter().filter(|(.., text)| pattern.is_match(text)).map(|(_, path, _)| path);
        let (inside, outside): (Vec<_>, Vec<_>) =
            users.partition(|path| path.starts_with(home) || (name == "oxc" && path.ends_with(PATTERNS)));
        assert!(!inside.is_empty() && outside.is_empty(), "{name} belongs in {home}, not in {outside:?}");
    }
}

#[test]
fn no_analysis_asks_for_the_language() {
    let named = Regex::new(r"\bsource::[^;]*\bLanguage\b").unwrap();
    assert!(product().iter().any(|(.., text)| named.is_match(text)));
    let asks = |(module, _, text): &(String, _, String)| module == "analysis" && named.is_match(text);
    assert_eq!(Vec::from_iter(product().into_iter().filter(asks).map(|it| it.1)), Vec::<PathBuf>::new());
}

#[test]
fn every_file_opens_with_its_purpose() {
    let all = [("src", "rs"), ("rules", "rs"), ("rules", "dl")].map(|(folder, end)| files(folder, end));
    let bare: Vec<_> =
        all.iter().flatten().filter(|(_, text)| !text.starts_with("//")).map(|file| &file.0).collect();
    assert!(bare.is_empty(), "{bare:?}");
}

/// A page without its code, which may look like links and headings.
fn prose(page: &str) -> String {
    page.split("```").step_by(2).collect()
}

/// The fragments by which GitHub names a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading
            .trim_start_matches('#')
            .trim()
            .chars()
            .filter(|&c| c.is_alphanumeric() || " -_".contains(c));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    prose(page).lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn the_links_of_the_manual_lead_somewhere() {
    let link = Regex::new(r"`[^`\n]*`|\]\(([^)\s]+)\)").unwrap();
    let pages = files("docs", "md").into_iter().map(|(name, _)| Path::new("docs").join(name));
    let (mut dead, mut links) = (Vec::new(), 0);
    for name in pages.chain(["README.md".into()]) {
        let page = Path::new(ROOT).join(&name);
        let text = prose(&fs::read_to_string(&page).unwrap());
        let targets = link.captures_iter(&text).filter_map(|found| Some(found.get(1)?.as_str()));
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, fragment) = target.split_once('#').unwrap_or((target, ""));
            let path = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let has_fragment = || anchors(&fs::read_to_string(&path).unwrap()).contains(&fragment.into());
            links += 1;
            if !(path.exists() && (fragment.is_empty() || has_fragment())) {
                dead.push(format!("{}: {target}", name.display()));
            }
        }
    }
    assert!(links > 100, "only {links} links were recognised");
    assert_eq!(dead, [""; 0]);
}
