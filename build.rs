//! Embeds the shipped checks and the rule library, so that a file added to either folder needs no code.
//! It also takes a digest of the engine's source, by which a baseline tells one build from another.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    let variable = |name| PathBuf::from(std::env::var_os(name).expect("cargo sets this variable"));
    let rules = variable("CARGO_MANIFEST_DIR").join("rules");
    println!("cargo::rerun-if-changed={}", if rules.exists() { "rules" } else { "build.rs" });
    println!("cargo::rerun-if-changed=src");
    let engine = [rules.with_file_name("src"), rules.join("core"), rules.join("models")];
    let engine = engine.iter().try_fold(FNV_OFFSET, |state, folder| digest(state, folder))?;
    println!("cargo::rustc-env=SSALOG_ENGINE={engine:08x}");
    for folder in ["checks", "lib"] {
        std::fs::write(variable("OUT_DIR").join(format!("{folder}.rs")), table(&rules.join(folder))?)?;
    }
    Ok(())
}

const FNV_OFFSET: u32 = 0x811C_9DC5;
const FNV_PRIME: u32 = 0x0100_0193;

/// FNV-1a over the sources at or under a path, whatever their line ends.
fn digest(state: u32, path: &Path) -> std::io::Result<u32> {
    if path.is_dir() {
        let mut entries =
            path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
        entries.sort();
        return entries.iter().try_fold(state, |state, entry| digest(state, entry));
    }
    if !path.is_file() || path.extension().is_none_or(|extension| extension != "rs" && extension != "toml") {
        return Ok(state);
    }
    let bytes = std::fs::read(path)?.into_iter().filter(|&byte| byte != b'\r');
    Ok(bytes.fold(state, |state, byte| (state ^ u32::from(byte)).wrapping_mul(FNV_PRIME)))
}

/// A slice expression with the name and text of each `.dl` file, in order.
fn table(folder: &Path) -> std::io::Result<String> {
    let mut entries = Vec::new();
    if folder.exists() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "dl") {
                entries.push(format!("({:?}, include_str!({:?})),", entry.file_name(), entry.path()));
            }
        }
    }
    entries.sort();
    Ok(format!("&[{}]", entries.concat()))
}
