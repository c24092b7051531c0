//! One column of a row group, decoded a batch at a time.

use std::fs::File;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::DataType;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::types::{Meaning, is_nested};
use crate::batch::Cells;
use crate::convert::MICROS_PER_DAY;

pub(super) struct ColumnStream {
    reader: ColumnReader,
    meaning: Meaning,
    levels: Levels,
}

/// Parquet's record of which values are missing, and of where each row of a nested field begins.
struct Levels {
    shape: Shape,
    definition: Vec<i16>,
    repetition: Vec<i16>,
}

#[derive(Clone, Copy)]
enum Shape {
    Flat,
    /// A row whose definition level is below `present` is NULL.
    Nested {
        present: i16,
    },
}

impl ColumnStream {
    pub fn open(file: &Arc<File>, group: &RowGroupMetaData, leaf: usize) -> Result<ColumnStream> {
        let (chunk, field) = (group.column(leaf), group.schema_descr().get_column_root(leaf));
        if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
            return Err(ParquetError::NYI("Brotli or LZO compression; use Snappy, gzip, Zstandard or LZ4".into()));
        }
        let pages = SerializedPageReader::new(file.clone(), chunk, usize::try_from(group.num_rows())?, None)?;
        let shape = if is_nested(field) { Shape::Nested { present: field.is_optional().into() } } else { Shape::Flat };
        Ok(ColumnStream {
            reader: get_column_reader(chunk.column_descr_ptr(), Box::new(pages)),
            meaning: Meaning::of(chunk.column_descr().self_type()),
            levels: Levels { shape, definition: Vec::new(), repetition: Vec::new() },
        })
    }

    /// Adds the next rows to `cells`.
    pub fn read(&mut self, rows: usize, cells: &mut Cells) -> Result<()> {
        use ColumnReader::*;
        let (levels, meaning) = (&mut self.levels, self.meaning);
        match &mut self.reader {
            BoolColumnReader(reader) => {
                levels.read(reader, rows, cells, |cells, &value| cells.push_integer(value.into()))
            }
            Int32ColumnReader(reader) => levels.read(reader, rows, cells, |cells, &value| match meaning {
                Meaning::Unsigned => cells.push_integer(value.cast_unsigned().into()),
                _ => push_integer(cells, value.into(), meaning),
            }),
            Int64ColumnReader(reader) => levels.read(reader, rows, cells, |cells, &n| push_integer(cells, n, meaning)),
            Int96ColumnReader(reader) => levels
                .read(reader, rows, cells, |cells, time| cells.push_number(time.to_micros() as f64 / MICROS_PER_DAY)),
            FloatColumnReader(reader) => levels.read(reader, rows, cells, |cells, &x| cells.push_number(x.into())),
            DoubleColumnReader(reader) => levels.read(reader, rows, cells, |cells, &x| cells.push_number(x)),
            ByteArrayColumnReader(reader) => {
                levels.read(reader, rows, cells, |cells, value| push_bytes(cells, value.data(), meaning))
            }
            FixedLenByteArrayColumnReader(reader) => {
                levels.read(reader, rows, cells, |cells, value| push_bytes(cells, value.data(), meaning))
            }
        }
    }
}

impl Levels {
    fn read<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        rows: usize,
        cells: &mut Cells,
        push: impl Fn(&mut Cells, &T::T),
    ) -> Result<()> {
        let mut values = Vec::with_capacity(rows);
        self.definition.clear();
        self.repetition.clear();
        let (rows, _, levels) =
            reader.read_records(rows, Some(&mut self.definition), Some(&mut self.repetition), &mut values)?;
        match self.shape {
            Shape::Flat if values.len() == rows => values.iter().for_each(|value| push(cells, value)),
            Shape::Flat => {
                let mut values = values.iter();
                for &level in &self.definition {
                    match (level > 0).then(|| values.next()).flatten() {
                        Some(value) => push(cells, value),
                        None => cells.push_null(),
                    }
                }
            }
            Shape::Nested { present } => {
                let level = |levels: &[i16], position: usize| levels.get(position).copied().unwrap_or(0);
                for start in (0..levels).filter(|&position| level(&self.repetition, position) == 0) {
                    if level(&self.definition, start) < present { cells.push_null() } else { cells.push_text(&[]) }
                }
            }
        }
        Ok(())
    }
}

#[inline]
fn push_integer(cells: &mut Cells, stored: i64, meaning: Meaning) {
    let infinity = || f64::INFINITY.copysign(stored as f64);
    match meaning {
        Meaning::Date if stored.unsigned_abs() >= i32::MAX as u64 => cells.push_number(infinity()),
        Meaning::Timestamp(_) if stored.unsigned_abs() >= i64::MAX as u64 => cells.push_number(infinity()),
        Meaning::Itself | Meaning::Date | Meaning::Decimal(1.0) => cells.push_integer(stored.into()),
        Meaning::Unsigned => cells.push_integer(stored.cast_unsigned().into()),
        Meaning::Timestamp(divisor) | Meaning::Decimal(divisor) => cells.push_number(stored as f64 / divisor),
    }
}

#[inline]
fn push_bytes(cells: &mut Cells, bytes: &[u8], meaning: Meaning) {
    let Meaning::Decimal(divisor) = meaning else { return cells.push_text(bytes) };
    // Two's complement, with the highest byte first. What does not fit 128 bits is only scale.
    let (high, low) = bytes.split_at(bytes.len().min(16));
    let sign = high.first().map_or(0, |&byte| i128::from(byte.cast_signed() >> 7));
    let units = high.iter().fold(sign, |units, &byte| units << 8 | i128::from(byte));
    if divisor == 1.0 && low.is_empty() {
        cells.push_integer(units);
    } else {
        cells.push_number(low.iter().fold(units as f64, |units, &byte| units * 256.0 + f64::from(byte)) / divisor);
    }
}
