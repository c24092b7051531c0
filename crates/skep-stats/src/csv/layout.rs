//! Where the table is among a file's first rows, and what its columns are called.

use std::collections::BTreeSet;

use skep_plan::{DataType, Table, TableColumn};

use super::column::is_missing;
use super::dialect::{Dialect, Row, usual_width};
use super::infer::is_typed;

/// The rows among which a header is looked for.
const HEADER_ROWS: usize = 50;

/// The shape of the table in a file.
pub(super) struct Layout<'a> {
    pub header: Option<&'a Row>,
    pub data: Vec<&'a Row>,
    /// The columns' names, no two alike. A declared column has the catalog's spelling.
    pub names: Vec<String>,
    /// The most fields that a row may have. Those beyond the columns come of a trailing delimiter, and are blank.
    pub width: usize,
}

/// A row that has no place in the table.
pub(super) struct Mismatch {
    pub line: u64,
    pub message: String,
}

impl<'a> Layout<'a> {
    pub fn of(rows: &'a [Row], dialect: Dialect, declared: Option<&Table>) -> Result<Layout<'a>, Mismatch> {
        let usual = usual_width(rows);
        let header = match declared {
            _ if dialect.is_hive() && declared.is_none() => None,
            Some(table) => declared_header(rows, usual, table),
            None => apparent_header(rows, usual),
        };
        let comments = rows.iter().take_while(|row| row.is_comment() && row.cells.len() != usual).count();
        let below = &rows[header.map_or(comments, |index| index + 1)..];
        let header = header.map(|index| &rows[index]);
        let data: Vec<&Row> =
            below.iter().filter(|row| !header.is_some_and(|header| header.recurs_as(&row.bytes))).collect();
        let is_unused = |index: usize| data.iter().all(|row| row.cells.get(index).is_none_or(|c| c.trim().is_empty()));
        let names = match (header, declared) {
            (Some(header), _) => {
                let is_column = |index: &usize| !header.cells[*index].trim().is_empty() || !is_unused(*index);
                let count = (0..header.cells.len()).rfind(is_column).map_or(0, |last| last + 1);
                distinct_names(&header.cells[..count], declared)
            }
            (None, Some(table)) => {
                data.first().map_or(Ok(()), |first| check_positional(first, table))?;
                table.columns.iter().map(|column| column.name.to_string()).collect()
            }
            (None, None) if rows.is_empty() => Vec::new(),
            (None, None) => {
                let trailing = dialect.delimiter == b'|' && usual > 1 && is_unused(usual - 1);
                distinct_names(&vec![String::new(); usual - usize::from(trailing)], None)
            }
        };
        let width = if (names.len()..usual).all(is_unused) { usual.max(names.len()) } else { names.len() };
        if declared.is_none() {
            check_margins(&data)?;
        }
        Ok(Layout { header, data, names, width })
    }
}

/// The first row that mostly names the table's columns, if only titles are above it.
fn declared_header(rows: &[Row], width: usize, table: &Table) -> Option<usize> {
    let is_header = |row: &Row| {
        let named = row.filled().filter(|cell| declared_column(table, cell).is_some()).count();
        let columns = width.min(table.columns.len());
        named * 2 > columns || (named > 0 && named * 2 == columns && row.cells.len() >= width && row.is_words())
    };
    let index = rows.iter().take(HEADER_ROWS).position(is_header)?;
    let is_title = |row: &Row| {
        (width == 1 && index < 3) || row.is_comment() || row.cells.len() != width || row.filled().count() < width
    };
    rows[..index].iter().all(is_title).then_some(index)
}

/// The first row that spans the table, or else the first that is no comment, if it holds nothing but words.
fn apparent_header(rows: &[Row], width: usize) -> Option<usize> {
    let spans = |row: &Row| {
        let is_remark = row.is_comment() && (width == 1 || row.cells[0].starts_with("# "));
        let is_lone = row.filled().count() * 2 <= width && !row.cells[0].trim().is_empty();
        // A trailing delimiter may be on the header alone, or on the data alone.
        let is_wide =
            row.cells.len() >= width || (row.cells.len() + 1 == width && width > 2 && !ends_filled(rows, width));
        is_wide && !is_lone && !is_remark
    };
    let is_words = |index: &usize| rows[*index].is_words();
    let first = || rows.iter().position(|row| !row.is_comment()).filter(is_words);
    let spanning = rows.iter().take(HEADER_ROWS).position(spans);
    // A row of names above typed data is the header even if it is too short, so that the rows below are reported.
    let above = || spanning?.checked_sub(1).filter(is_words).filter(|index| rows[*index].filled().count() > 1);
    spanning.filter(is_words).or_else(above).or_else(first)
}

/// Whether some row has a value in the last of `width` fields.
fn ends_filled(rows: &[Row], width: usize) -> bool {
    rows.iter().any(|row| row.cells.get(width - 1).is_some_and(|cell| !cell.trim().is_empty()))
}

/// Refuses a first row that has words wherever the table has numbers or dates: it is a header with other names.
fn check_positional(first: &Row, table: &Table) -> Result<(), Mismatch> {
    let wants_type = |ty: &DataType| ty.is_numeric() || matches!(ty, DataType::Date | DataType::Timestamp);
    let mut typed = first.cells.iter().zip(&table.columns).filter(|(_, column)| wants_type(&column.ty)).peekable();
    if typed.peek().is_none() || typed.any(|(cell, _)| is_missing(cell.trim()) || is_typed(cell.trim())) {
        return Ok(());
    }
    let names: Vec<&str> = table.columns.iter().map(|column| &*column.name).collect();
    let message = format!(
        "this row is neither data nor a header for the table {}, whose columns are {}",
        table.name,
        names.join(", ")
    );
    Err(Mismatch { line: first.at.line, message })
}

/// Refuses a row of units or of totals, which would count as data and turn columns of numbers into text.
fn check_margins(data: &[&Row]) -> Result<(), Mismatch> {
    let [first, _, .., last] = data else { return Ok(()) };
    let is_total = |cell: &str| {
        matches!(cell.trim_end_matches(':').to_lowercase().as_str(), "total" | "totals" | "grand total" | "sum")
    };
    let (row, kind) = if first.cells.len() > 1 && first.is_words() && spoils_a_column(first, &data[1..]) {
        (first, "units or a second header")
    } else if last.filled().next().is_some_and(is_total) && spoils_a_column(last, &data[..data.len() - 1]) {
        (last, "totals")
    } else {
        return Ok(());
    };
    let message = format!("this row looks like {kind}, not data; remove it, or declare the table with --catalog");
    Err(Mismatch { line: row.at.line, message })
}

/// Whether `row` has a word in a column where the others have only numbers or dates.
fn spoils_a_column(row: &Row, others: &[&Row]) -> bool {
    fn value(row: &Row, index: usize) -> Option<&str> {
        row.cells.get(index).map(|cell| cell.trim()).filter(|text| !is_missing(text))
    }
    (0..row.cells.len()).filter(|index| value(row, *index).is_some_and(|text| !is_typed(text))).any(|index| {
        let mut values = others.iter().filter_map(|other| value(other, index)).peekable();
        values.peek().is_some() && values.all(is_typed)
    })
}

/// The column that a header's cell names: exactly, or else apart from case, spaces and punctuation.
fn declared_column<'t>(table: &'t Table, cell: &str) -> Option<&'t TableColumn> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    let exact = table.position(cell).map(|position| &table.columns[position]);
    exact.or_else(|| table.columns.iter().find(|column| letters(&column.name).eq(letters(cell))))
}

/// A blank name becomes `column3`, and a repeated one `name_1`, as in DuckDB.
fn distinct_names(cells: &[String], declared: Option<&Table>) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let name = |(index, cell): (usize, &String)| {
        let base = match declared.and_then(|table| declared_column(table, cell.trim())) {
            Some(column) => column.name.to_string(),
            None if cell.trim().is_empty() => format!("column{index}"),
            None => cell.trim().to_owned(),
        };
        let (mut name, mut repeats) = (base.clone(), 0);
        while !taken.insert(name.to_lowercase()) {
            repeats += 1;
            name = format!("{base}_{repeats}");
        }
        name
    };
    cells.iter().enumerate().map(name).collect()
}
