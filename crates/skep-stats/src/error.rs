//! Why data cannot be analyzed.

use std::fmt;
use std::path::{Path, PathBuf};

/// A file or folder that cannot be analyzed, and the reason.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map_or(String::new(), |line| format!(":{line}")))]
#[non_exhaustive]
pub struct Error {
    /// The file or folder.
    pub path: PathBuf,
    /// The line of a text file, counted from 1.
    pub line: Option<u64>,
    /// What is wrong with it.
    pub message: String,
}

impl Error {
    pub(crate) fn new(path: &Path, message: impl fmt::Display) -> Error {
        Error { path: path.to_owned(), line: None, message: message.to_string() }
    }

    pub(crate) fn at_line(self, line: u64) -> Error {
        Error { line: Some(line), ..self }
    }
}
