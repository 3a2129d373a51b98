//! Embeds the shipped checks, the rule library and the models, so that a file added to these folders needs no code.
//! It also takes a digest of the engine's source, by which a baseline tells one build from another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use toml::de::{DeTable, DeValue};

fn main() -> std::io::Result<()> {
    let variable = |name| PathBuf::from(std::env::var_os(name).expect("cargo sets this variable"));
    let rules = variable("CARGO_MANIFEST_DIR").join("rules");
    println!("cargo::rerun-if-changed=rules");
    println!("cargo::rerun-if-changed=src");
    let engine = [rules.with_file_name("src"), rules.join("core"), rules.join("models")];
    let engine = engine.iter().try_fold(FNV_OFFSET, |state, folder| digest(state, folder))?;
    println!("cargo::rustc-env=SSALOG_ENGINE={engine:08x}");
    for folder in ["checks", "lib"] {
        std::fs::write(variable("OUT_DIR").join(format!("{folder}.rs")), table(&rules.join(folder))?)?;
    }
    let languages: std::io::Result<String> =
        sorted(&rules.join("models"))?.iter().map(|it| models(it)).collect();
    std::fs::write(variable("OUT_DIR").join("models.rs"), format!("&[{}]", languages?))
}

/// What a folder holds, without hidden files.
fn sorted(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

fn files(folder: &Path, extension: &str) -> std::io::Result<Vec<PathBuf>> {
    Ok(sorted(folder)?
        .into_iter()
        .filter(|path| path.extension().is_some_and(|it| it == extension))
        .collect())
}

const FNV_OFFSET: u32 = 0x811C_9DC5;
const FNV_PRIME: u32 = 0x0100_0193;

/// FNV-1a over the sources at or under a path, whatever their line ends.
fn digest(state: u32, path: &Path) -> std::io::Result<u32> {
    if path.is_dir() {
        return sorted(path)?.iter().try_fold(state, |state, entry| digest(state, entry));
    }
    if !path.is_file() || path.extension().is_none_or(|extension| extension != "rs" && extension != "toml") {
        return Ok(state);
    }
    let bytes = std::fs::read(path)?.into_iter().filter(|&byte| byte != b'\r');
    Ok(bytes.fold(state, |state, byte| (state ^ u32::from(byte)).wrapping_mul(FNV_PRIME)))
}

/// A slice expression with the name and text of each `.dl` file, in order. It holds no absolute path, since another
/// copy of the source may share the target folder.
fn table(folder: &Path) -> std::io::Result<String> {
    let name = |path: &Path| path.file_name().unwrap_or_default().display().to_string();
    let entry = |path: PathBuf| {
        let inside = format!("/rules/{}/{}", name(folder), name(&path));
        format!("({:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {inside:?}))),", name(&path))
    };
    Ok(format!("&[{}]", String::from_iter(files(folder, "dl")?.into_iter().map(entry))))
}

/// The `Embedded` of `src/models/shipped.rs` for one language's folder.
fn models(folder: &Path) -> std::io::Result<String> {
    let mut groups: BTreeMap<(&str, String), BTreeMap<String, String>> = BTreeMap::new();
    let (mut self_modifying, mut entry_points, mut marks) = (Vec::new(), Vec::new(), String::new());
    let mut ties = String::new();
    for path in files(folder, "toml")? {
        let text = std::fs::read_to_string(&path)?;
        let malformed = |error| std::io::Error::other(format!("{}: {error}", path.display()));
        let document = DeTable::parse(&text).map_err(malformed)?.into_inner();
        let part = |key: &str| document.get(key).map(|value| value.get_ref());
        let lists = |section: &str| {
            let entries = part(section).and_then(DeValue::as_table).into_iter().flatten();
            entries.map(|(key, value)| {
                let items = value.get_ref().as_array().into_iter().flatten();
                (key.get_ref(), Vec::from_iter(items.filter_map(|it| it.get_ref().as_str())))
            })
        };
        let hooks = part("entry_points").and_then(DeValue::as_array).into_iter().flatten();
        entry_points.extend(hooks.filter_map(|name| Some(name.get_ref().as_str()?.to_owned())));
        for section in [
            "types",
            "sources",
            "sinks",
            "sanitizers",
            "guards",
            "senders",
            "receivers",
            "operations",
            "flows",
        ] {
            marks.extend(lists(section).map(|(key, texts)| format!("({section:?}, {key:?}, &{texts:?}),")));
        }
        for tie in ["Aliases", "Patches"] {
            for (from, names) in lists(&tie.to_lowercase()) {
                ties.extend(names.iter().map(|to| format!("(Tie::{tie}, {from:?}, {to:?}),")));
            }
        }
        for section in ["Functions", "Values", "Methods", "Fields"] {
            for (key, value) in
                part(&section.to_lowercase()).and_then(DeValue::as_table).into_iter().flatten()
            {
                let qualified: &str = key.get_ref();
                let (owner, name) = qualified.rsplit_once('.').unwrap_or(("", qualified));
                let entry = text[key.span().start..value.span().end].to_owned();
                groups.entry((section, owner.to_owned())).or_default().insert(name.to_owned(), entry);
                if value.get_ref().get("effect").and_then(|it| it.get_ref().as_str()) == Some("modifies-self")
                {
                    self_modifying.push(qualified.to_owned());
                }
            }
        }
    }
    let groups = String::from_iter(groups.into_iter().map(|((section, owner), entries)| {
        format!(
            "Group {{ section: Section::{section}, owner: {owner:?}, entries: &{:?} }},",
            Vec::from_iter(entries)
        )
    }));
    let language = folder.file_name().unwrap_or_default();
    Ok(format!(
        "Embedded {{ language: {language:?}, groups: &[{groups}], self_modifying: &{self_modifying:?}, \
         entry_points: &{entry_points:?}, marks: &[{marks}], ties: &[{ties}] }},"
    ))
}
