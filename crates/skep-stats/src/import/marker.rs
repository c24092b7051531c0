//! The rows that skep's own queries return. Each starts with a tag, so that it is known in any client's output.

use super::finding::{Column, Fact, Size, amount};
use super::line::Line;

/// The tag, and the table that the descriptions after it are about.
pub(super) const TABLE: &str = "skep:table";

/// The tag, a table, its rows, and for each of some columns a cell for each of [`COUNTED`].
pub(super) const COUNT: &str = "skep:count";

/// The tag, a table, a partition column, one of its values and the rows that have it.
pub(super) const PARTITION: &str = "skep:partition";

/// It ends each row, so that one that is cut short shows.
pub(super) const END: &str = "end";

/// The figures of a counted column, under the keys that `DESCRIBE` has for them.
const COUNTED: [&str; 6] = ["col_name", "num_nulls", "distinct_count", "min", "max", "avg_col_len"];

pub(super) fn is_marker(line: &Line) -> bool {
    // Spark's header repeats the tag, but ends in the last column's alias.
    [TABLE, COUNT, PARTITION].contains(&line.cell(0)) && line.cells.last() != Some(&"skep")
}

/// What the row says of the table in its second cell, or `None` if it is damaged.
pub(super) fn facts(line: &Line) -> Option<Vec<Fact>> {
    match line.cells[..] {
        [TABLE, _, END] => Some(Vec::new()),
        [PARTITION, _, column, value, rows, END] => {
            Some(vec![Fact::Frequency { column: column.to_lowercase(), value: value.to_owned(), rows: amount(rows)? }])
        }
        [COUNT, _, rows, ref columns @ .., END] if columns.len().is_multiple_of(COUNTED.len()) => {
            let size = Fact::Size(Size { rows: Some(amount(rows)?), ..Size::default() });
            Some([size].into_iter().chain(columns.chunks(COUNTED.len()).map(counted)).collect())
        }
        _ => None,
    }
}

fn counted(cells: &[&str]) -> Fact {
    let mut column = Column::default();
    for (key, value) in COUNTED.iter().zip(cells) {
        column.set(key, value);
    }
    Fact::Column(column)
}
