//! Which delimiter and which quoting a file uses, judged from its head.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use skep_plan::Table;

use super::encoding::Charset;
use super::infer::is_typed;
use super::record::{Flaw, Position, Records, Splitter};

/// The delimiter of Hive's text files.
const HIVE: u8 = 1;
/// The delimiter of a file with one column: a byte that text does not have.
const UNDELIMITED: u8 = 0;
/// The likeliest comes last, since that one wins a tie.
const DELIMITERS: [u8; 5] = [b',', b'|', b';', b'\t', HIVE];
/// The rows that a delimiter is judged by.
const TRIAL_ROWS: usize = 200;

/// How a file sets its fields apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Dialect {
    pub delimiter: u8,
    pub quoting: Quoting,
}

/// How a quoted field holds a quote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Quoting {
    Doubled,
    Backslash,
    /// No field is quoted, and a quote is a character like any other.
    Never,
}

impl Quoting {
    pub fn escape(self) -> Option<u8> {
        (self == Quoting::Backslash).then_some(b'\\')
    }
}

impl Dialect {
    pub fn is_hive(self) -> bool {
        self.delimiter == HIVE
    }
}

/// A row of the head.
#[derive(Clone, Debug)]
pub(super) struct Row {
    pub at: Position,
    pub bytes: Vec<u8>,
    pub cells: Vec<String>,
}

impl Row {
    /// The cells that are not blank, without their padding.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// Whether every cell could be the name of a column.
    pub fn is_words(&self) -> bool {
        !self.filled().any(|cell| is_typed(cell) || cell == "\\N")
    }

    /// Whether a record repeats this header, as where files were joined end to end.
    pub fn recurs_as(&self, record: &[u8]) -> bool {
        // In a file of one column, a value may well equal the column's name.
        self.cells.len() > 1 && self.bytes == record
    }

    pub fn is_comment(&self) -> bool {
        self.cells[0].starts_with('#')
    }
}

/// The number of fields that most rows have, not counting rows of one. The earliest wins a tie.
pub(super) fn usual_width(rows: &[Row]) -> usize {
    let mut tally = BTreeMap::new();
    for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.cells.len() > 1) {
        tally.entry(row.cells.len()).or_insert((0, Reverse(index))).0 += if row.is_comment() { 1 } else { TRIAL_ROWS };
    }
    tally.into_iter().max_by_key(|(_, count)| *count).map_or(1, |(width, _)| width)
}

/// The first whole lines of a file.
pub(super) struct Head<'a> {
    text: &'a [u8],
    start: Position,
    charset: Charset,
    /// The delimiter that Excel's `sep=` line names.
    announced: Option<u8>,
}

impl<'a> Head<'a> {
    pub fn new(text: &'a [u8], charset: Charset) -> Head<'a> {
        let (announced, length) = match text {
            [b's', b'e', b'p', b'=', delimiter, b'\r', b'\n', ..] => (Some(*delimiter), 7),
            [b's', b'e', b'p', b'=', delimiter, b'\r' | b'\n', ..] => (Some(*delimiter), 6),
            _ => (None, 0),
        };
        let start = if length == 0 { Position::START } else { Position { offset: length as u64, line: 2 } };
        let announced = announced.filter(|byte| byte.is_ascii() && !b"\"\r\n".contains(byte));
        Head { text: &text[length..], start, charset, announced }
    }

    /// Where the rows start.
    pub fn start(&self) -> Position {
        self.start
    }

    /// At most `limit` rows, up to the first flaw.
    pub fn rows(&self, dialect: Dialect, limit: usize) -> Vec<Row> {
        let mut records = Records::new(self.text, dialect, self.start);
        let mut splitter = Splitter::new(dialect, self.charset);
        let next = || {
            let record = records.next().ok()??;
            let cells = splitter.split(record.bytes).ok()?.map(str::to_owned).collect();
            Some(Row { at: record.at, bytes: record.bytes.to_vec(), cells })
        };
        std::iter::from_fn(next).take(limit).collect()
    }

    pub fn dialect(&self, declared: Option<&Table>) -> Dialect {
        let scored = DELIMITERS.into_iter().filter(|delimiter| self.text.contains(delimiter)).filter_map(|delimiter| {
            let dialect = self.dialect_with(delimiter);
            Some((Fit::of(&self.rows(dialect, TRIAL_ROWS), delimiter, declared)?, dialect))
        });
        match self.announced {
            Some(delimiter) => self.dialect_with(delimiter),
            None => scored.max_by_key(|(fit, _)| *fit).map_or_else(|| self.dialect_with(UNDELIMITED), |best| best.1),
        }
    }

    /// Standard quoting, unless the head breaks its rules and keeps those of another.
    fn dialect_with(&self, delimiter: u8) -> Dialect {
        let quotings: &[Quoting] = match delimiter {
            HIVE => &[Quoting::Never],
            b'\t' | b'|' => &[Quoting::Doubled, Quoting::Backslash, Quoting::Never],
            _ => &[Quoting::Doubled, Quoting::Backslash],
        };
        let mut dialects = quotings.iter().map(|&quoting| Dialect { delimiter, quoting });
        dialects.find(|dialect| !self.has_stray_quote(*dialect)).unwrap_or(Dialect { delimiter, quoting: quotings[0] })
    }

    fn has_stray_quote(&self, dialect: Dialect) -> bool {
        let mut records = Records::new(self.text, dialect, self.start);
        loop {
            match records.next() {
                Ok(Some(_)) => {}
                end => return matches!(end, Err(Flaw::StrayQuote)),
            }
        }
    }
}

/// How well a delimiter makes a table of the head. The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    rows_of_one_width: usize,
    has_declared_width: bool,
    /// The share of cells that are numbers or dates, which tells `1,5;2,5` from `1,a;b,2`.
    percent_typed: usize,
}

impl Fit {
    /// Gives `None` if the delimiter is more likely a part of some values in a file of one column.
    fn of(rows: &[Row], delimiter: u8, declared: Option<&Table>) -> Option<Fit> {
        let width = usual_width(rows);
        let fits = |row: &&Row| row.cells.len() == width;
        let count = rows.iter().filter(fits).count();
        let first = rows.iter().find(|row| !row.is_comment())?;
        let below_titles = count > 1 && rows.iter().skip_while(|row| !fits(row)).all(|row| fits(&row));
        let is_table = first.cells.len() > 1 || count * 2 > rows.len() || below_titles;
        let is_number = |row: &Row| str::from_utf8(&row.bytes).is_ok_and(is_typed);
        let one_column = match declared {
            Some(table) => table.columns.len() == 1,
            None => delimiter == b',' && rows.iter().skip_while(|row| row.at != first.at).skip(1).all(is_number),
        };
        if width == 1 || !is_table || (one_column && first.cells.len() == 1) {
            return None;
        }
        let typed = rows.iter().filter(fits).flat_map(Row::filled).filter(|cell| is_typed(cell)).count();
        Some(Fit {
            rows_of_one_width: count,
            has_declared_width: declared.is_some_and(|table| table.columns.len() == width),
            percent_typed: typed * 100 / (count * width),
        })
    }
}
