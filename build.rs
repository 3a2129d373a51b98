//! Embeds the shipped checks and the rule library, so that a file added to either folder needs no code.

use std::path::{Path, PathBuf};

fn main() -> std::io::Result<()> {
    let variable = |name| PathBuf::from(std::env::var_os(name).expect("cargo sets this variable"));
    let rules = variable("CARGO_MANIFEST_DIR").join("rules");
    println!("cargo::rerun-if-changed={}", if rules.exists() { "rules" } else { "build.rs" });
    for folder in ["checks", "lib"] {
        std::fs::write(variable("OUT_DIR").join(format!("{folder}.rs")), table(&rules.join(folder))?)?;
    }
    Ok(())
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
