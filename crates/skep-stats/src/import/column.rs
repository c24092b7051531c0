//! The description of one column: a row under a header in Hive 2, and a row for each figure elsewhere.

use super::finding::{Column, amount};
use super::line::{Form, Line};
use super::parameters::{ACCURATE, vouches_for};

/// Whether the lines start with `col_name` and `data_type` rows that are not the columns of some table.
pub(super) fn starts_vertical(lines: &[Line]) -> bool {
    let [name, ty, rest @ ..] = lines else { return false };
    let are_columns =
        name.is_column() && rest.first().is_some_and(|next| next.is_column() || next.cell(0).starts_with('#'));
    name.cell(0) == "col_name" && ty.cell(0) == "data_type" && !are_columns
}

/// Whether the lines start with a header that names the figures, and a row of them.
pub(super) fn starts_horizontal(lines: &[Line]) -> bool {
    matches!(lines, [header, row, ..] if header.cell(0).ends_with("col_name") && header.cell(2) == "min" && row.is_column())
}

/// Reads a description that [`starts_vertical`].
pub(super) fn vertical(lines: &mut &[Line]) -> Column {
    let mut column = Column::default();
    while let [line, rest @ ..] = *lines
        && (column.name.is_empty() || line.cell(0) != "col_name")
        && column.set(line.cell(0), line.cell(1))
    {
        *lines = rest;
    }
    column
}

/// Reads a description that [`starts_horizontal`].
pub(super) fn horizontal(lines: &mut &[Line]) -> Result<Column, &'static str> {
    let mut column = Column::default();
    let [header, row, rest @ ..] = *lines else { return Ok(column) };
    if row.form == Form::Spaced {
        return Err("the tabs between these figures have become spaces; redirect the client's output to a file");
    }
    for (key, value) in header.cells.iter().zip(&row.cells) {
        column.set(key.trim_start_matches("# "), value);
    }
    *lines = rest;
    if let Some(line) = rest.first().filter(|line| line.cell(0) == ACCURATE) {
        column.set(ACCURATE, line.cell(1));
        *lines = &rest[1..];
    }
    Ok(column)
}

impl Column {
    /// Takes a figure under the key that `DESCRIBE` or `UPDATE STATISTICS` has for it, and says if the key is one of theirs.
    pub fn set(&mut self, key: &str, value: &str) -> bool {
        let text = || Some(value.to_owned()).filter(|value| !value.is_empty());
        match key {
            "col_name" => self.name = value.trim_matches('`').to_lowercase(),
            "data_type" => self.ty = text(),
            "min" | "lowValue" => self.min = text(),
            "max" | "highValue" => self.max = text(),
            "num_nulls" | "numNulls" => self.nulls = amount(value),
            "distinct_count" | "numDVs" => self.distinct = amount(value),
            "avg_col_len" | "avgColLen" => self.width = amount(value),
            "num_trues" | "numTrues" => self.trues = amount(value),
            "num_falses" | "numFalses" => self.falses = amount(value),
            "histogram" => {
                let quartiles = ["Q1", "Q2", "Q3"].into_iter().map(|label| labelled(value, label).map(str::to_owned));
                self.quartiles = quartiles.collect::<Option<_>>().unwrap_or_default();
            }
            ACCURATE => self.is_stale = !vouches_for(value, &self.name),
            "max_col_len" | "maxColLen" | "comment" | "bitVector" | "bit_vector" | "default" => {}
            _ if key.starts_with("bin_") && value.starts_with("lower_bound") => {
                let labels = if self.bins.is_empty() { &["lower_bound", "upper_bound"][..] } else { &["upper_bound"] };
                self.bins.extend(labels.iter().filter_map(|label| labelled(value, label)?.parse::<f64>().ok()));
            }
            _ => return false,
        }
        true
    }

    /// Whether any figure is known.
    pub fn has_figures(&self) -> bool {
        self.nulls.or(self.distinct).or(self.width).or(self.trues).is_some() || self.min.is_some() || self.max.is_some()
    }

    /// These figures, and the `earlier` ones where it has none: `UPDATE STATISTICS` may set them one at a time.
    pub fn over(self, earlier: Column) -> Column {
        let is_stale = if self.has_figures() { self.is_stale } else { earlier.is_stale };
        Column {
            name: self.name,
            ty: self.ty.or(earlier.ty),
            min: self.min.or(earlier.min),
            max: self.max.or(earlier.max),
            nulls: self.nulls.or(earlier.nulls),
            distinct: self.distinct.or(earlier.distinct),
            width: self.width.or(earlier.width),
            trues: self.trues.or(earlier.trues),
            falses: self.falses.or(earlier.falses),
            quartiles: if self.quartiles.is_empty() { earlier.quartiles } else { self.quartiles },
            bins: if self.bins.is_empty() { earlier.bins } else { self.bins },
            is_stale,
        }
    }
}

/// The value after `label` in `a: 1, b: 2`.
fn labelled<'a>(list: &'a str, label: &str) -> Option<&'a str> {
    list.split(',').find_map(|item| Some(item.trim().strip_prefix(label)?.strip_prefix(':')?.trim()))
}
