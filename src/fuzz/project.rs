//! The readers of the files that lie beside the code: manifests, lock files and the cache.

use super::{Sample, fuzz};
use crate::corpus::manifest::Manifest;
use crate::workspace::{Cache, Key};

fn is_accepted(manifest: &str, folder: &std::path::Path) -> bool {
    let parsed = Manifest::parse(manifest, folder);
    parsed.map_err(|it| assert!(manifest.get(it.span.range()).is_some(), "a bad span\n{it:?}")).is_ok()
}

#[test]
fn manifests() {
    let (mut samples, folder) = (Sample::files(&["tests/fixtures"], &["toml"]), tempfile::tempdir().unwrap());
    samples.retain(|it| it.text.contains("[source."));
    fuzz("manifests", 300, &samples, |_, text| is_accepted(text, folder.path()));
}

#[test]
fn lock_files() {
    let folder = tempfile::tempdir().unwrap();
    let project = r#"{ "dependencies": { "@s/a": "^1" }, "devDependencies": { "alias": "npm:b@^2" } }"#;
    std::fs::write(folder.path().join("package.json"), project).unwrap();
    fuzz("lock-files", 1000, &Sample::files(&["corpus/lockfiles"], &["lock"]), |_, text| {
        std::fs::write(folder.path().join("lock"), text).unwrap();
        is_accepted("version = 1\n[source.all]\nlockfile = 'lock'", folder.path())
    });
}

/// An entry gives what was put there, or nothing.
#[test]
fn cache() {
    let (folder, key) = (tempfile::tempdir().unwrap(), Key::default());
    let (cache, value) =
        (Cache::open(folder.path()).unwrap(), serde_json::json!([{ "line": 1, "rule": "é" }, 2]));
    cache.put(&key, &value);
    let entry = folder.path().join("results").read_dir().unwrap().next().unwrap().unwrap().path();
    fuzz("cache", 500, &[Sample::new("entry", &std::fs::read_to_string(&entry).unwrap())], |_, text| {
        std::fs::write(&entry, text).unwrap();
        cache.get(&key).inspect(|read: &serde_json::Value| assert_eq!(*read, value)).is_some()
    });
}
