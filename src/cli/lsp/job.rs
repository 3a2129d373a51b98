//! A command on the whole project, in a process of its own: it can be stopped at once, and cannot take the server with it.

use std::ffi::OsString;
use std::io::{self, Read, Seek};
use std::process::{Child, Command, Stdio};

use serde::de::DeserializeOwned;
use tempfile::{NamedTempFile, TempPath};

use super::document::Documents;

/// It is stopped when it is dropped.
pub(super) struct Job {
    child: Child,
    errors: std::fs::File,
    _unsaved: TempPath,
}

impl Job {
    /// Runs ssalog on the documents as they are now. `done` is given its standard output, on another thread.
    pub fn start(
        command: &[&str],
        paths: &[OsString],
        documents: &Documents,
        done: impl FnOnce(String) + Send + 'static,
    ) -> io::Result<Job> {
        let texts = documents
            .iter()
            .filter_map(|(path, it)| Some((path.to_str()?.to_owned(), it.text.as_str().into())));
        let (unsaved, errors) = (NamedTempFile::new()?.into_temp_path(), tempfile::tempfile()?);
        std::fs::write(&unsaved, serde_json::Value::Object(texts.collect()).to_string())?;
        let mut child = Command::new(std::env::current_exe()?)
            .args(command)
            .args(["--format", "json", "--unsaved"])
            .arg(&unsaved)
            .arg("--")
            .args(paths)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(errors.try_clone()?)
            .spawn()?;
        let output = child.stdout.take().expect("it is piped");
        std::thread::spawn(move || done(io::read_to_string(output).unwrap_or_default()));
        Ok(Job { child, errors, _unsaved: unsaved })
    }

    /// Reads the output. If the command gave none, the error is what it said.
    pub fn finish<T: DeserializeOwned>(mut self, output: &str) -> Result<T, String> {
        serde_json::from_str(output).map_err(|_| {
            let (status, mut said) = (self.child.wait(), String::new());
            _ = self.errors.rewind().and_then(|()| self.errors.read_to_string(&mut said));
            match said.find("error: ") {
                Some(at) => said[at..].trim_end().to_owned(),
                None => format!(
                    "the analysis ended with {}",
                    status.map_or_else(|it| it.to_string(), |it| it.to_string())
                ),
            }
        })
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
