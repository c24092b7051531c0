//! Which files make which tables.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use skep_plan::{Catalog, Table};

use crate::{Error, source};

const EXTENSIONS: [&str; 9] = ["parquet", "parq", "pq", "csv", "tsv", "psv", "tbl", "dat", "txt"];

/// What Hive writes for NULL in the name of a partition folder.
const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The files of one table.
pub(crate) struct Location {
    pub name: String,
    pub path: PathBuf,
    /// In order of path.
    pub files: Vec<DataFile>,
}

pub(crate) struct DataFile {
    pub path: PathBuf,
    /// The key and the value of each `key=value` folder above it.
    pub partition: Vec<(String, Option<String>)>,
}

/// The tables at some paths, in order of name.
pub(crate) fn tables(paths: &[&Path], catalog: &Catalog, warnings: &mut Vec<String>) -> Result<Vec<Location>, Error> {
    let mut finder = Finder { catalog, warnings };
    let mut tables = Vec::new();
    for path in paths {
        let found = finder.tables_at(path)?;
        if found.is_empty() {
            return Err(Error::new(path, "there is no Parquet or CSV file in this folder"));
        }
        tables.extend(found);
    }
    tables.sort_by_cached_key(|table| table.name.to_lowercase());
    match tables.windows(2).find(|pair| pair[0].name.to_lowercase() == pair[1].name.to_lowercase()) {
        Some([first, second]) => {
            let message = format!("{} is also the table `{}`", first.path.display(), first.name);
            Err(Error::new(&second.path, message))
        }
        _ => Ok(tables),
    }
}

/// The files in or beneath a folder that an analysis of it reads, in order of path.
pub fn data_files(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let table =
        Finder { catalog: &Catalog::new(), warnings: &mut Vec::new() }.table(folder, vec![folder.to_owned()])?;
    Ok(table.into_iter().flat_map(|table| table.files).map(|file| file.path).collect())
}

/// The catalog's tables that a file or folder of this name may hold: `orders`, or `sales.orders`.
pub(crate) fn declared<'a>(catalog: &'a Catalog, name: &str) -> Vec<&'a Arc<Table>> {
    let Some((schema, own)) = name.rsplit_once('.').filter(|_| catalog.tables_named(name).is_empty()) else {
        return catalog.tables_named(name).iter().collect();
    };
    let in_schema = |table: &&Arc<Table>| table.schema.last().is_some_and(|last| last.eq_ignore_ascii_case(schema));
    catalog.tables_named(own).iter().filter(in_schema).collect()
}

struct Finder<'a> {
    catalog: &'a Catalog,
    warnings: &'a mut Vec<String>,
}

impl Finder<'_> {
    fn tables_at(&mut self, path: &Path) -> Result<Vec<Location>, Error> {
        let is_folder = fs::metadata(path).map_err(|error| Error::new(path, error))?.is_dir();
        let entries = if is_folder { self.entries(path)? } else { vec![path.to_owned()] };
        if is_folder && self.are_parts(path, &entries) {
            return Ok(self.table(path, entries)?.into_iter().collect());
        }
        let mut tables = Vec::new();
        for entry in entries {
            if entry.is_dir() && self.is_schema(&entry) {
                tables.extend(self.tables_at(&entry)?);
            } else if let Some(mut table) = self.table(&entry, vec![entry.clone()])? {
                let qualified = format!("{}.{}", table_name(path), table.name);
                if is_folder && !declared(self.catalog, &qualified).is_empty() {
                    table.name = qualified;
                }
                tables.push(table);
            }
        }
        Ok(tables)
    }

    /// Whether a folder is named as a schema of the catalog, and as none of its tables.
    fn is_schema(&self, folder: &Path) -> bool {
        let name = table_name(folder);
        let mut schemas = self.catalog.tables().filter_map(|table| table.schema.last());
        schemas.any(|schema| schema.eq_ignore_ascii_case(&name)) && declared(self.catalog, &name).is_empty()
    }

    /// Whether a folder's entries are the parts of one table, rather than a table each.
    fn are_parts(&self, folder: &Path, entries: &[PathBuf]) -> bool {
        let is_declared = |path: &Path| !declared(self.catalog, &table_name(path)).is_empty();
        if entries.iter().any(|entry| entry.is_dir() && partition(entry).is_some()) {
            true
        } else if entries.iter().any(|entry| is_declared(entry)) {
            false
        } else if is_declared(folder) {
            true
        } else if entries.iter().any(|entry| entry.is_dir()) {
            false
        } else {
            let table = table_name(folder);
            entries.iter().all(|entry| is_named_as_part(&table_name(entry), &table)) || have_same_columns(entries)
        }
    }

    /// The table at `path`, which is made of all files at or beneath `pending`, unless there are none.
    fn table(&mut self, path: &Path, mut pending: Vec<PathBuf>) -> Result<Option<Location>, Error> {
        let mut files = Vec::new();
        while let Some(entry) = pending.pop() {
            if entry.is_dir() {
                pending.extend(self.entries(&entry)?);
            } else {
                let folders = entry.strip_prefix(path).ok().and_then(Path::parent).into_iter().flatten();
                let partition = folders.filter_map(|folder| partition(Path::new(folder))).collect();
                files.push(DataFile { path: entry, partition });
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((!files.is_empty()).then(|| Location { name: table_name(path), path: path.to_owned(), files }))
    }

    /// The folders and data files in a folder, in order of name.
    fn entries(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<PathBuf> = listed.map_err(|error| Error::new(folder, error))?;
        entries.sort();
        entries.retain(|entry| !is_bookkeeping(entry));
        entries.retain(|entry| {
            let plain = without_gzip(entry);
            let is_data =
                entry.is_dir() || plain.extension().is_none() || has_extension(&plain) || source::is_parquet(entry);
            if !is_data {
                self.warnings.push(format!("skipped {}, which is neither Parquet nor CSV", entry.display()));
            }
            is_data
        });
        Ok(entries)
    }
}

/// Hidden files, checksums, markers like `_SUCCESS`, and the empty file that Hive leaves for a task without rows.
fn is_bookkeeping(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_empty = || fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() == 0);
    name.starts_with('.')
        || name.ends_with(".crc")
        || (name.starts_with('_') && !name.contains('='))
        || (path.extension().is_none() && is_empty())
}

fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// `orders.csv` for `orders.csv.gz`.
fn without_gzip(path: &Path) -> PathBuf {
    let is_gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    if is_gzip { path.with_extension("") } else { path.to_owned() }
}

fn table_name(path: &Path) -> String {
    // `.` and `..` have no name of their own.
    let named = if path.file_name().is_none() { path.canonicalize().ok() } else { None };
    let path = named.as_deref().unwrap_or(path);
    let plain = without_gzip(path);
    let name = if has_extension(&plain) || path.is_file() { plain.file_stem() } else { path.file_name() };
    let name = name.unwrap_or_default().to_string_lossy();
    [".snappy", ".zstd", ".gz", ".lz4"].iter().find_map(|codec| name.strip_suffix(codec)).unwrap_or(&name).to_owned()
}

fn partition(folder: &Path) -> Option<(String, Option<String>)> {
    let name = folder.file_name()?.to_string_lossy();
    let (key, value) = name.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(key), (value != NULL_PARTITION).then(|| decode(value))))
}

/// `000000_0`, `part-00000-…`, `data_0`, `data`, or `orders.1` in the folder `orders`.
fn is_named_as_part(name: &str, table: &str) -> bool {
    let is_numbered = |rest: &str| rest.trim_start_matches(['-', '_', '.']).starts_with(|c: char| c.is_ascii_digit());
    let prefixes = ["", "part", "part-r", "part-m", "data", "chunk", table];
    name == "data" || prefixes.iter().any(|prefix| name.strip_prefix(prefix).is_some_and(is_numbered))
}

fn have_same_columns(files: &[PathBuf]) -> bool {
    let names = |path: &PathBuf| {
        let source = source::open(path, None).ok()?;
        Some(source.fields().iter().map(|field| field.name.to_lowercase()).collect::<Vec<_>>())
    };
    // A file that cannot be opened has no say here, and is reported when its turn comes.
    let mut columns = files.iter().filter_map(names);
    files.len() > 1 && columns.next().is_some_and(|first| columns.all(|other| other == first))
}
