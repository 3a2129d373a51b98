//! A package's archive, through `npm pack` and the settings of the project that asks for it.
//!
//! Invariant: the project's `.npmrc` is read where it lies and never copied, and npm's log is thrown away.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use regex::{Captures, Regex};

use super::tool::run;
use crate::workspace::{read_text, reason};

const SETTINGS: &str = ".npmrc";

/// How the names of the settings that hold a credential end, in lower case.
const CREDENTIALS: [&str; 3] = ["_authtoken", "_auth", "_password"];

/// `folder` is that of the manifest.
pub(super) fn pack(package: &str, folder: &Path, scratch: &Path) -> Result<PathBuf, String> {
    let project = project(folder).or_else(|| project(&std::env::current_dir().ok()?));
    let mut npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    npm.args(["pack", "--ignore-scripts", "--loglevel=error"])
        .env("npm_config_logs_dir", scratch.join("logs"));
    match &project {
        // Paths in the settings, such as `cafile`, start at the working directory.
        Some(project) => npm.current_dir(project).arg("--pack-destination").arg(scratch),
        None => npm.current_dir(scratch).arg("--pack-destination=."),
    };
    // npm would pass over a folder that is no package, for one above it.
    if let Some(project) = project.as_ref().filter(|it| !is_package(it) && it.ancestors().any(is_package)) {
        npm.arg("--prefix").arg(project);
    }
    run(npm.args(["--", package]), &credentials(project.as_deref()))?;
    let mut files =
        fs::read_dir(scratch).map_err(|error| reason(&error))?.flatten().map(|entry| entry.path());
    let archive = files.find(|file| file.extension().is_some_and(|extension| extension == "tgz"));
    archive.ok_or_else(|| "`npm pack` wrote no archive".to_owned())
}

/// Whether npm takes the folder for the root of a project.
fn is_package(folder: &Path) -> bool {
    folder.join("package.json").is_file() || folder.join("node_modules").is_dir()
}

/// The nearest folder with settings, among this one and the package and repository that it is in.
fn project(start: &Path) -> Option<PathBuf> {
    let (start, home) = (start.canonicalize().ok()?, std::env::home_dir());
    for folder in start.ancestors() {
        let is_repository = folder.join(".git").exists();
        // The settings in the home folder are the user's, which npm reads anyway.
        if (folder == start || is_repository || is_package(folder))
            && folder.join(SETTINGS).is_file()
            && Some(folder) != home.as_deref()
        {
            return Some(folder.to_owned());
        }
        if is_repository {
            break;
        }
    }
    None
}

/// The tokens and passwords that npm may send. A registry may quote one in an error.
fn credentials(project: Option<&Path>) -> Vec<String> {
    let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    let mut settings: Vec<(String, String)> =
        std::env::vars_os().map(|(name, value)| (text(name).to_ascii_lowercase(), text(value))).collect();
    settings.retain(|(name, _)| name.starts_with("npm_config_"));
    let named =
        settings.iter().filter(|(name, _)| name == "npm_config_userconfig").map(|(_, path)| path.into());
    let folders = project.map(Path::to_owned).into_iter().chain(std::env::home_dir());
    let files: Vec<PathBuf> = folders.map(|folder| folder.join(SETTINGS)).chain(named).collect();
    let variable = Regex::new(r"\$\{([^}?]*)\??\}").expect("the pattern is well formed");
    for file in files.iter().filter_map(|file| read_text(file).ok()) {
        for (name, value) in file.lines().filter_map(|line| line.split_once('=')) {
            let value = value.split([';', '#']).next().unwrap_or_default().trim().trim_matches(['"', '\'']);
            let value =
                variable.replace_all(value, |it: &Captures<'_>| std::env::var(&it[1]).unwrap_or_default());
            settings.push((name.trim().to_ascii_lowercase(), value.into_owned()));
        }
    }
    settings.retain(|(name, value)| !value.is_empty() && CREDENTIALS.iter().any(|end| name.ends_with(end)));
    settings.into_iter().map(|(_, value)| value).collect()
}
