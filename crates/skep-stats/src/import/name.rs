//! The names of tables.

use std::fmt;
use std::path::Path;

/// A table's name in lower case, as the metastore has it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Name {
    pub table: String,
    pub database: Option<String>,
}

impl Name {
    /// `table`, `database.table` or `catalog.database.table`.
    pub fn parse(dotted: &str) -> Name {
        let mut parts = dotted.rsplit('.').map(|part| part.trim_matches('`').to_lowercase());
        Name { table: parts.next().unwrap_or_default(), database: parts.next() }
    }

    /// The table whose files are in this folder, if the folder could be named after one.
    pub fn of_location(location: &str) -> Option<Name> {
        let folder = location.trim_end_matches('/').rsplit('/').next()?;
        is_identifier(folder).then(|| Name::parse(folder))
    }

    /// The last word of a file's name, after any `column` is taken off: `describe-orders-id.txt` is about `orders`.
    pub fn of_file(path: &Path, column: Option<&str>) -> Option<Name> {
        let stem = path.file_stem()?.to_str()?.to_lowercase();
        let without_column = column.and_then(|column| stem.strip_suffix(column)?.strip_suffix(['-', '.', '_', ' ']));
        let word = without_column.unwrap_or(&stem).rsplit(['-', ' ']).next()?;
        word.split('.').all(is_identifier).then(|| Name::parse(word))
    }

    /// The same name, in `database` unless it has its own.
    pub fn within(self, database: Option<&str>) -> Name {
        Name { database: self.database.or(database.map(str::to_lowercase)), ..self }
    }

    /// Its database, unless that goes without saying.
    pub fn qualifier(&self) -> Option<&str> {
        self.database.as_deref().filter(|database| *database != "default")
    }

    /// The name as SQL.
    pub fn quoted(&self) -> String {
        self.qualifier().into_iter().chain([&*self.table]).map(quoted).collect::<Vec<_>>().join(".")
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.database.iter().try_for_each(|database| write!(f, "{database}."))?;
        f.write_str(&self.table)
    }
}

pub(super) fn quoted(identifier: &str) -> String {
    format!("`{}`", identifier.replace('`', "``"))
}

fn is_identifier(word: &str) -> bool {
    word.contains(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || c == '_')
}
