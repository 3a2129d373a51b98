//! From the name of a package or a repository to the table of a manifest that pins it as it is today.

use std::path::Path;
use std::process::Command;

use regex::Regex;

use super::{npm, read, tool};
use crate::corpus::manifest::{is_package, is_repository};
use crate::workspace::reason;

/// A package's name, with a version, a range or a tag. Nothing else may reach npm, which would build a repository.
const WANTED: &str = r"^(?<name>(@\w[\w.-]*/)?\w[\w.-]*)(@[\w^~<>=*][\w.^~<>=*+| -]*)?$";

/// The name of the source, and the lines of its table.
pub(crate) fn pin(wanted: &str) -> Result<(String, String), String> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let is_archive = [".tgz", ".tar.gz", ".tar"].iter().any(|end| wanted.to_ascii_lowercase().ends_with(end));
    if let Some(found) =
        Regex::new(WANTED).expect("the pattern is well formed").captures(wanted).filter(|_| !is_archive)
    {
        let (name, scratch) = (&found["name"], tempfile::tempdir().map_err(|error| reason(&error))?);
        // With a version, npm cannot take the name for a folder.
        let asked = if name == wanted { format!("{name}@latest") } else { wanted.to_owned() };
        let archive = tool::retrying(|| npm::pack(&asked, Path::new("."), scratch.path()))?;
        // npm calls the archive `scope-name-1.2.3.tgz`.
        let (flat, stem) =
            (name.trim_start_matches('@').replace('/', "-"), archive.file_stem().unwrap_or_default());
        let package = stem
            .to_str()
            .and_then(|it| it.strip_prefix(&flat)?.strip_prefix('-'))
            .map(|it| format!("{name}@{it}"));
        let package = package.filter(|it| is_package(it)).ok_or("the registry gave another package")?;
        let lines = format!("npm = {}\nintegrity = {}\n", quoted(&package), quoted(&read(&archive)?.1));
        return Ok((package.replace('/', "+"), lines));
    }

    let (address, reference) = wanted.rsplit_once('#').unwrap_or((wanted, "HEAD"));
    if !is_repository(address) || !address.contains(':') {
        return Err("it is neither a package, as in `express@4`, nor the URL of a repository".to_owned());
    }
    // A tag that has a message comes before the commit that it stands for.
    let names = ["refs/heads/", "refs/tags/", ""].map(|start| format!("{start}{reference}"));
    let names = [format!("{}^{{}}", names[1])].into_iter().chain(names).collect::<Vec<_>>();
    let listed = tool::retrying(|| {
        let mut git = Command::new("git");
        git.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
            .args(["ls-remote", "--", address])
            .args(&names);
        tool::run(&mut git, &[])
    })?;
    let listed = String::from_utf8_lossy(&listed);
    let commit = names
        .iter()
        .find_map(|name| listed.lines().find_map(|line| line.strip_suffix(name)?.strip_suffix('\t')));
    let commit = commit.ok_or_else(|| format!("the repository has no branch or tag `{reference}`"))?;
    let parts =
        Vec::from_iter(address.trim_end_matches('/').trim_end_matches(".git").split(['/', ':', '\\']));
    let name = format!("{}@{commit:.12}", parts[parts.len().saturating_sub(2)..].join("+"));
    Ok((name, format!("git = {}\ncommit = {}\n", quoted(&tool::without_login(address)), quoted(commit))))
}
