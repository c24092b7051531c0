//! The user's files.

use std::path::{Path, PathBuf};
use std::{fs, io};

use skep::{Catalog, sql};

use crate::diagnostic::Diagnostic;

/// The text of a file, or of standard input.
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads a file, where `-` is standard input.
    pub fn read(path: &Path) -> Result<Source, Diagnostic> {
        let (name, text) = if is_stdin(path) {
            ("<stdin>".to_owned(), io::read_to_string(io::stdin()))
        } else {
            (path.display().to_string(), fs::read_to_string(path))
        };
        match text {
            // A byte-order mark would count as a column of the first line.
            Ok(text) => Ok(Source { name, text: text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text) }),
            Err(error) => Err(Diagnostic::new(format!("cannot read {name}: {error}"))),
        }
    }

    /// The byte at a line and a character, both counted from 1, or the nearest that the text has.
    pub fn offset(&self, line: usize, column: usize) -> usize {
        let start: usize = self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        let row = self.text[start..].lines().next().unwrap_or_default();
        start + row.char_indices().nth(column.saturating_sub(1)).map_or(row.len(), |(offset, _)| offset)
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// The catalog that files of DDL make, applied in order.
pub fn read_catalog(paths: &[PathBuf], reader: sql::CatalogReader) -> Result<Catalog, Diagnostic> {
    let mut catalog = Catalog::new();
    for path in paths {
        let source = Source::read(path)?;
        reader.extend(&mut catalog, &source.text).map_err(|error| Diagnostic::in_sql(&source, &error))?;
    }
    Ok(catalog)
}
