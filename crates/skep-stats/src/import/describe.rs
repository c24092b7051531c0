//! The description of a table or a partition, as Hive and Spark print it.

use super::column;
use super::finding::{Constraint, ConstraintKind, Definition, Partition, Size, amount};
use super::line::{Form, Line};
use super::marker;
use super::name::Name;
use super::parameters::{ACCURATE, Parameters};

/// What a description says.
#[derive(Debug, Default)]
pub(super) struct Description {
    /// The name that the description itself gives. Hive's of a table has none, unless in a constraint.
    pub name: Option<Name>,
    pub database: Option<String>,
    pub location: Option<String>,
    pub definition: Definition,
    pub partition: Partition,
    /// Whether it goes beyond the columns, as that of a plain `DESCRIBE` does not.
    pub is_detailed: bool,
    pub is_view: bool,
    parameters: Parameters,
    /// The rows on Spark's `Statistics` line.
    rows: Option<f64>,
    section: Section,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Section {
    #[default]
    Columns,
    PartitionColumns,
    /// One that lists columns for some other purpose, such as Spark's `# Metadata Columns`.
    OtherColumns,
    Details,
    Constraints(ConstraintKind),
    Other,
}

/// Spark's keys whose value is the user's own word, and so may look like a type.
const FREE_KEYS: [&str; 6] = ["Catalog", "Database", "Table", "Name", "Owner", "Comment"];

/// Reads the description whose first column is the first line, up to whatever starts another output.
pub(super) fn read(lines: &mut &[Line]) -> Description {
    let mut description = Description::default();
    while let [line, rest @ ..] = *lines
        && !description.ends_before(lines)
    {
        description.take(line);
        *lines = rest;
    }
    description
}

impl Description {
    pub fn size(&self) -> Size {
        self.rows.map_or_else(|| self.parameters.size(), |rows| Size { rows: Some(rows), ..Size::default() })
    }

    fn ends_before(&self, lines: &[Line]) -> bool {
        let line = &lines[0];
        if self.definition.columns.is_empty() {
            return false;
        }
        let is_past_columns =
            !matches!(self.section, Section::Columns | Section::PartitionColumns | Section::OtherColumns);
        let is_header = line.cell(0).ends_with("col_name") && line.cell(1) == "data_type";
        let is_statement =
            ["ALTER TABLE", "CREATE ", "alter table", "create "].iter().any(|it| line.text.starts_with(it));
        line.form == Form::Echo
            || marker::is_marker(line)
            || is_statement && !line.is_column()
            || column::starts_vertical(lines)
            || is_header && (is_past_columns || self.section == Section::Columns)
            || is_past_columns && line.is_column() && !FREE_KEYS.contains(&line.cell(0))
    }

    fn take(&mut self, line: &Line) {
        let key = line.cell(0);
        if let Some(title) = key.strip_prefix("# ") {
            self.enter(title);
        } else if key.starts_with("Detailed ") && key.ends_with(" Information") {
            self.enter(key);
            self.take_object(&line.cells[1..].join(" "));
        } else {
            match self.section {
                Section::Columns | Section::PartitionColumns => self.take_column(line),
                Section::Details if key.is_empty() => self.parameters.set(line.cell(1), line.cell(2)),
                Section::Details => self.take_detail(key.trim_end_matches(':'), line.cell(1)),
                Section::Constraints(kind) => {
                    // A value follows its key's colon, in the same cell or in those after it.
                    let row = line.cells.join("\t").replace(":\t", ":");
                    if let Some(columns) = row.strip_prefix("Column Names:") {
                        return self.take_constraint(kind, "Column Name", &columns.replace('\t', ","));
                    }
                    let pairs = row.split('\t').filter_map(|cell| cell.split_once(':'));
                    pairs.for_each(|(key, value)| self.take_constraint(kind, key, value.trim()));
                }
                Section::OtherColumns | Section::Other => {}
            }
        }
    }

    fn enter(&mut self, title: &str) {
        self.is_detailed |= title.starts_with("Detailed ");
        self.section = match title {
            "col_name" => self.section,
            "Partition Information" => Section::PartitionColumns,
            "Detailed Table Information" | "Detailed Partition Information" | "Storage Information" => Section::Details,
            "Primary Key" => Section::Constraints(ConstraintKind::Primary),
            "Unique Constraints" => Section::Constraints(ConstraintKind::Unique),
            "Foreign Keys" => Section::Constraints(ConstraintKind::Foreign),
            "Not Null Constraints" => Section::Constraints(ConstraintKind::NotNull),
            _ if !self.is_detailed || title == "Column Default Values" => Section::OtherColumns,
            _ => Section::Other,
        };
    }

    fn take_column(&mut self, line: &Line) {
        // A type that is new to skep is still a column's; a log line has no cells.
        if !line.is_column() && (line.form == Form::Spaced || line.cell(0).is_empty() || line.cell(1).is_empty()) {
            return;
        }
        let name = line.cell(0).trim_matches('`');
        if self.definition.type_of(name).is_none() {
            self.definition.columns.push((name.to_owned(), line.cell(1).to_owned()));
        }
        if self.section == Section::PartitionColumns {
            self.definition.partitioned_by.push(name.to_owned());
        }
    }

    fn take_detail(&mut self, key: &str, value: &str) {
        match key {
            "Database" => self.database = Some(value.to_owned()),
            "Table" | "Name" => self.name = Some(Name::parse(value)),
            "Location" => self.location = Some(value.to_owned()),
            "Type" | "Table Type" => self.is_view = matches!(value, "VIEW" | "VIRTUAL_VIEW"),
            "Statistics" | "Partition Statistics" => {
                self.rows = value.strip_suffix(" rows").and_then(|rest| amount(rest.rsplit(' ').next()?));
            }
            "Partition Value" => {
                let columns = self.definition.partitioned_by.iter().map(|column| column.to_lowercase());
                self.partition = columns.zip(items(value).map(str::to_owned)).collect();
            }
            "Partition Values" => {
                let pairs = items(value).filter_map(|item| item.split_once('='));
                self.partition = pairs.map(|(column, value)| (column.to_lowercase(), value.to_owned())).collect();
            }
            "Num Buckets" => self.definition.buckets = value.parse().ok().filter(|count| *count > 0),
            "Bucket Columns" => self.definition.bucketed_by = items(value).map(str::to_owned).collect(),
            "Sort Columns" => self.definition.sorted_by = sort_columns(value),
            // A parameter whose empty first cell was trimmed away.
            _ => self.parameters.set(key, value),
        }
    }

    /// Hive's `DESCRIBE EXTENDED` prints the metastore's object: `Table(tableName:t, .., parameters:{numRows=1, ..}, ..)`.
    fn take_object(&mut self, object: &str) {
        let fields = [
            ("tableName:", ',', "Table"),
            ("dbName:", ',', "Database"),
            ("tableType:", ',', "Table Type"),
            ("numBuckets:", ',', "Num Buckets"),
            ("bucketCols:", ']', "Bucket Columns"),
            ("sortCols:", ']', "Sort Columns"),
            ("Partition(values:", ']', "Partition Value"),
        ];
        let between = |start: &str, ends: &[char]| object.split_once(start)?.1.split(ends).next();
        for (field, end, key) in fields {
            between(field, &[end]).into_iter().for_each(|value| self.take_detail(key, value.trim_end_matches(')')));
        }
        for key in ["numRows", "totalSize", "rawDataSize", "numPartitions", "spark.sql.statistics.numRows"] {
            let value = [' ', '{'].iter().find_map(|before| between(&format!("{before}{key}="), &[',', '}']));
            value.into_iter().for_each(|value| self.parameters.set(key, value));
        }
        between(&format!("{ACCURATE}="), &[' ', ')']).into_iter().for_each(|value| {
            self.parameters.set(ACCURATE, value.trim_end_matches([',', '}']));
        });
    }

    fn take_constraint(&mut self, kind: ConstraintKind, key: &str, value: &str) {
        let constraints = &mut self.definition.constraints;
        match (key, constraints.last_mut()) {
            ("Table", _) => self.name = Some(Name::parse(value)),
            ("Constraint Name", _) => {
                constraints.push(Constraint { kind, name: value.to_owned(), columns: Vec::new(), parents: Vec::new() });
            }
            ("Column Name", Some(last)) => last.columns.extend(items(value).map(str::to_owned)),
            ("Parent Column Name", Some(last)) => {
                last.parents
                    .extend(value.rsplit_once('.').map(|(table, column)| (Name::parse(table), column.to_owned())));
            }
            _ => {}
        }
    }
}

/// The items of `[a, b]`.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let items = list.trim_matches(['[', ']']).split(',').map(|item| item.trim().trim_matches('`'));
    items.filter(|item| !item.is_empty())
}

/// Hive's `[Order(col:a, order:1)]`, or Spark's `[a]`.
fn sort_columns(list: &str) -> Vec<(String, &'static str)> {
    if !list.contains("Order(") {
        return items(list).map(|column| (column.to_owned(), "ASC")).collect();
    }
    let orders = list.split("Order(col:").filter_map(|order| order.split_once(", order:"));
    orders.map(|(column, order)| (column.to_owned(), if order.starts_with('1') { "ASC" } else { "DESC" })).collect()
}
