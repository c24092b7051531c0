//! A temporary folder of data files.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use skep_plan::{Catalog, ColumnStatistics, Table, TableStatistics};
use skep_stats::{Analysis, Analyzer, Error};
use tempfile::TempDir;

const ROWS_A_GROUP: usize = 10_000;

pub struct Folder(TempDir);

/// The values of a column as Parquet stores them.
pub enum Stored {
    Int32(Vec<Option<i32>>),
    Int64(Vec<Option<i64>>),
    Double(Vec<Option<f64>>),
    Bytes(Vec<Option<Vec<u8>>>),
    Fixed(Vec<Option<Vec<u8>>>),
}

/// A field in the syntax of Parquet's schemas, without its `optional`, and its values.
pub type Field = (String, Stored);

pub fn integers(name: &str, values: impl IntoIterator<Item = impl Into<Option<i64>>>) -> Field {
    (format!("int64 {name}"), Stored::Int64(values.into_iter().map(Into::into).collect()))
}

pub fn strings(name: &str, values: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> Field {
    (format!("binary {name} (STRING)"), Stored::Bytes(values.into_iter().map(|text| Some(text.into())).collect()))
}

impl Folder {
    pub fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    /// The path of a file in it, whose folders are made.
    pub fn path(&self, name: &str) -> PathBuf {
        let path = self.0.path().join("data").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn text(self, name: &str, text: &str) -> Folder {
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn writer(&self, name: &str, fields: &str) -> SerializedFileWriter<File> {
        let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
        SerializedFileWriter::new(File::create(self.path(name)).unwrap(), schema, Arc::default()).unwrap()
    }

    pub fn parquet(self, name: &str, fields: &[Field]) -> Folder {
        let schema: String = fields.iter().map(|(field, _)| format!("optional {field};")).collect();
        let mut writer = self.writer(name, &schema);
        for start in (0..fields[0].1.len()).step_by(ROWS_A_GROUP) {
            let mut group = writer.next_row_group().unwrap();
            fields.iter().for_each(|(_, values)| values.write(start, group.next_column().unwrap().unwrap()));
            group.close().unwrap();
        }
        writer.close().unwrap();
        self
    }

    pub fn analyze_with(&self, analyzer: &Analyzer) -> Result<Analysis, Error> {
        analyzer.analyze(&[self.path("")])
    }

    pub fn analyze_as(&self, tables: impl IntoIterator<Item = Table>) -> Result<Analysis, Error> {
        let mut catalog = Catalog::new();
        tables.into_iter().for_each(|table| catalog.add_table(table));
        let mut analyzer = Analyzer::new();
        analyzer.catalog = catalog;
        self.analyze_with(&analyzer)
    }

    pub fn analyze(&self) -> Analysis {
        self.analyze_as([]).unwrap()
    }
}

impl Stored {
    fn len(&self) -> usize {
        match self {
            Stored::Int32(values) => values.len(),
            Stored::Int64(values) => values.len(),
            Stored::Double(values) => values.len(),
            Stored::Bytes(values) | Stored::Fixed(values) => values.len(),
        }
    }

    fn write(&self, start: usize, mut column: SerializedColumnWriter) {
        fn write<T: DataType, V: Clone>(column: &mut SerializedColumnWriter, rows: &[Option<V>], make: fn(V) -> T::T) {
            let rows = &rows[..rows.len().min(ROWS_A_GROUP)];
            let levels: Vec<i16> = rows.iter().map(|row| row.is_some().into()).collect();
            let values: Vec<_> = rows.iter().flatten().cloned().map(make).collect();
            column.typed::<T>().write_batch(&values, Some(&levels), None).unwrap();
        }
        match self {
            Stored::Int32(rows) => write::<Int32Type, _>(&mut column, &rows[start..], |value| value),
            Stored::Int64(rows) => write::<Int64Type, _>(&mut column, &rows[start..], |value| value),
            Stored::Double(rows) => write::<DoubleType, _>(&mut column, &rows[start..], |value| value),
            Stored::Bytes(rows) => write::<ByteArrayType, _>(&mut column, &rows[start..], ByteArray::from),
            Stored::Fixed(rows) => write::<FixedLenByteArrayType, _>(&mut column, &rows[start..], Into::into),
        }
        column.close().unwrap();
    }
}

pub fn table<'a>(analysis: &'a Analysis, name: &str) -> &'a TableStatistics {
    analysis.statistics.table(&Table::new(name)).unwrap()
}

/// The statistics of `table.column`.
pub fn column<'a>(analysis: &'a Analysis, name: &str) -> &'a ColumnStatistics {
    let (owner, name) = name.split_once('.').unwrap();
    table(analysis, owner).column(name).unwrap()
}

/// The common values of `table.column`, as `value:rows`.
pub fn common(analysis: &Analysis, name: &str) -> String {
    let entry = |(value, rows): &(skep_plan::Datum, f64)| match value {
        skep_plan::Datum::Number(place) => format!("{place}:{rows}"),
        skep_plan::Datum::Text(text) => format!("{text}:{rows}"),
    };
    column(analysis, name).common.counts().iter().map(entry).collect::<Vec<_>>().join(" ")
}

/// The sampled rows of `table.column`, which holds numbers and no NULL.
pub fn sampled(analysis: &Analysis, name: &str) -> Vec<f64> {
    let sample = column(analysis, name).sample.as_ref().unwrap();
    sample.codes().iter().map(|&code| sample.values()[usize::from(code)].place().unwrap()).collect()
}
