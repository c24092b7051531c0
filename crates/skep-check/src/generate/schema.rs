//! Tables with keys, rows that obey them, and statistics that need not.

use super::Choices;
use super::types::Type;

pub(super) struct Table {
    pub name: String,
    pub columns: Vec<Field>,
    /// The first is the one that foreign keys refer to.
    keys: Vec<Vec<usize>>,
    constraints: Vec<String>,
    /// For each foreign key, its columns and the position of its parent among the tables.
    references: Vec<(Vec<usize>, usize)>,
    pub rows: Vec<Vec<&'static str>>,
}

#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    pub ty: Type,
    pub link: Option<Link>,
    declared: &'static str,
    not_null: bool,
}

/// A column of some key. The columns that refer to it have the same link, which tells a query where to join.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link {
    pub table: usize,
    pub part: usize,
}

/// A few tables, each of at most `rows` rows, which may refer to those before it.
pub(super) fn tables(choices: &Choices, most: usize, rows: usize) -> Vec<Table> {
    let mut tables = Vec::new();
    choices.several([1, most], 70, || {
        let mut table = Table::new(choices, &tables);
        table.fill(choices, &tables, rows);
        tables.push(table);
    });
    tables
}

impl Table {
    fn new(choices: &Choices, earlier: &[Table]) -> Table {
        let name = format!("t{}", earlier.len());
        let mut table =
            Table { name, columns: vec![], keys: vec![], constraints: vec![], references: vec![], rows: vec![] };
        table.add_column(choices, Type::Int);
        choices.several([0, 4], 60, || table.add_column(choices, Type::any(choices)));
        choices.maybe(75, || table.add_key(choices, earlier.len(), 0));
        choices.maybe(25, || table.add_key(choices, earlier.len(), choices.below(table.columns.len())));
        choices.several([0, 2], 50, || choices.any(0..earlier.len()).map(|at| table.refer(choices, earlier, at)));
        table
    }

    fn add_column(&mut self, choices: &Choices, ty: Type) {
        let (name, declared) = (self.next_name(), ty.declared(choices));
        self.columns.push(Field { name, ty, link: None, declared, not_null: choices.chance(25) });
    }

    fn next_name(&self) -> String {
        char::from(b'a' + self.columns.len() as u8).to_string()
    }

    fn add_key(&mut self, choices: &Choices, table: usize, first: usize) {
        let key: Vec<usize> = (first..self.columns.len()).take(1 + usize::from(choices.chance(25))).collect();
        if self.keys.contains(&key) {
            return;
        }
        let is_primary = self.keys.is_empty() && choices.chance(70);
        for (part, at) in key.iter().enumerate().filter(|_| self.keys.is_empty()) {
            self.columns[*at].link = Some(Link { table, part });
            self.columns[*at].not_null |= is_primary;
        }
        self.constraints.push(format!("{} ({})", if is_primary { "PRIMARY KEY" } else { "UNIQUE" }, self.names(&key)));
        self.keys.push(key);
    }

    fn refer(&mut self, choices: &Choices, earlier: &[Table], at: usize) {
        let parent = &earlier[at];
        let Some(key) = parent.keys.first() else { return };
        let own: Vec<usize> = (self.columns.len()..).take(key.len()).collect();
        for theirs in key {
            let (name, not_null) = (self.next_name(), choices.chance(50));
            self.columns.push(Field { name, not_null, ..parent.columns[*theirs].clone() });
        }
        let (ours, theirs) = (self.names(&own), parent.names(key));
        self.constraints.push(format!("FOREIGN KEY ({ours}) REFERENCES {} ({theirs})", parent.name));
        self.references.push((own, at));
    }

    fn names(&self, positions: &[usize]) -> String {
        positions.iter().map(|at| self.columns[*at].name.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn fill(&mut self, choices: &Choices, earlier: &[Table], most: usize) {
        choices.maybe(95, || {
            choices.several([0, most], 80, || {
                let repeated = choices.any(&self.rows).filter(|_| choices.chance(15)).cloned();
                let row = repeated.unwrap_or_else(|| self.row(choices, earlier));
                if self.admits(&row) {
                    self.rows.push(row);
                }
            })
        });
    }

    fn row(&self, choices: &Choices, earlier: &[Table]) -> Vec<&'static str> {
        let value = |field: &Field| match field.ty.datum(field.declared, choices) {
            _ if choices.chance(20) && !field.not_null => "NULL",
            datum => datum,
        };
        let mut row: Vec<&str> = self.columns.iter().map(value).collect();
        for (own, parent) in &self.references {
            // A NULL exempts the row, and the other columns of its foreign key may then hold anything.
            if own.iter().all(|at| row[*at] != "NULL") {
                let parent = &earlier[*parent];
                let found = choices.any(&parent.rows);
                for (ours, theirs) in own.iter().zip(&parent.keys[0]) {
                    row[*ours] = found.map_or("NULL", |found| found[*theirs]);
                }
            }
        }
        row
    }

    fn admits(&self, row: &[&str]) -> bool {
        let equal = |a: &str, b: &str| a != "NULL" && a.replace("-0.0", "0.0") == b.replace("-0.0", "0.0");
        let repeats = |key: &Vec<usize>| self.rows.iter().any(|other| key.iter().all(|at| equal(row[*at], other[*at])));
        let lacks = |(field, value): (&Field, &&str)| field.not_null && *value == "NULL";
        !self.keys.iter().any(repeats) && !self.columns.iter().zip(row).any(lacks)
    }

    pub fn ddl(&self) -> String {
        let column = |it: &Field| format!("{} {}{}", it.name, it.declared, if it.not_null { " NOT NULL" } else { "" });
        let parts: Vec<String> = self.columns.iter().map(column).chain(self.constraints.clone()).collect();
        format!("CREATE TABLE {} ({});", self.name, parts.join(", "))
    }
}

/// A statistics file that has nothing to do with the data. Its figures may be missing, or contradict each other.
pub(super) fn statistics(choices: &Choices, tables: &[Table]) -> String {
    const COUNTS: &[&str] = &["1000", "10", "3", "100", "50000", "1000000", "1", "0", "1e12"];
    const COMMON: &[&str] = &["[[1, 900], [2, 50]]", r#"[["a", 1e12]]"#, r#"[[0, 1], ["", 2]]"#];
    const SAMPLES: &[&str] = &[
        r#"{"values": [0, 1, 2], "codes": "0123"}"#,
        r#"{"values": ["", "a"], "codes": "1102"}"#,
        r#"{"values": [-1e300], "codes": "0000"}"#,
        r#"{"values": [], "codes": "0"}"#,
    ];
    let figure = |name: &str, values: &[&str]| choices.maybe(60, || format!(r#""{name}": {}"#, choices.pick(values)));
    let column = |field: &Field| {
        let mut figures = vec![figure("distinct", COUNTS), figure("nulls", COUNTS), figure("width", &["4", "900"])];
        if field.ty == Type::Int {
            figures.extend([figure("min", &["0", "2", "-100"]), figure("max", &["1000", "1", "0"])]);
        }
        figures.extend([figure("common", COMMON), figure("sample", SAMPLES)]);
        format!(r#""{}": {{{}}}"#, field.name, figures.into_iter().flatten().collect::<Vec<_>>().join(", "))
    };
    let table = |table: &Table| {
        let columns: Vec<String> = table.columns.iter().filter_map(|it| choices.maybe(40, || column(it))).collect();
        format!(r#""{}": {{"rows": {}, "columns": {{{}}}}}"#, table.name, choices.pick(COUNTS), columns.join(", "))
    };
    let tables: Vec<String> = tables.iter().filter_map(|it| choices.maybe(90, || table(it))).collect();
    format!(r#"{{"tables": {{{}}}}}"#, tables.join(",\n  "))
}
