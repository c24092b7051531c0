//! The described tables as Hive's DDL.

use super::Keys;
use super::dossier::Dossiers;
use super::finding::{Constraint, ConstraintKind, Definition};
use super::name::{Name, quoted};

/// The tables, and then their keys, so that a foreign key comes after its parent.
pub(super) fn catalog(tables: &Dossiers, keys: Keys) -> String {
    let (mut statements, mut constraints) = (Vec::new(), Vec::new());
    for (name, dossier) in tables.iter() {
        match &dossier.definition {
            Some(definition) => {
                statements.push(create_table(name, definition, keys));
                constraints.extend(definition.constraints.iter().map(|constraint| (name, constraint)));
            }
            None => statements.extend(dossier.statement.clone()),
        }
    }
    constraints.sort_by_key(|(_, constraint)| constraint.kind == ConstraintKind::Foreign);
    statements.extend(constraints.into_iter().filter_map(|(name, it)| add_constraint(name, it, tables, keys)));
    statements.into_iter().map(|statement| statement + ";\n").collect::<Vec<_>>().join("\n")
}

fn create_table(name: &Name, table: &Definition, keys: Keys) -> String {
    let declare = |(column, ty): &(String, String)| {
        let requires = |it: &Constraint| it.kind == ConstraintKind::NotNull && it.columns.contains(column);
        let is_required = keys == Keys::Trusted && table.constraints.iter().any(requires);
        format!("{} {ty}{}", quoted(column), if is_required { " NOT NULL" } else { "" })
    };
    let columns = table.columns.iter().filter(|(column, _)| !table.partitioned_by.contains(column));
    let mut ddl =
        format!("CREATE TABLE {} (\n  {})", name.quoted(), columns.map(declare).collect::<Vec<_>>().join(",\n  "));
    if !table.partitioned_by.is_empty() {
        let find = |name: &String| table.columns.iter().find(|(column, _)| column == name);
        ddl += &format!("\nPARTITIONED BY {}", list(table.partitioned_by.iter().filter_map(find).map(declare)));
    }
    if let Some(buckets) = table.buckets.filter(|_| !table.bucketed_by.is_empty()) {
        ddl += &format!("\nCLUSTERED BY {}", names(&table.bucketed_by));
        if !table.sorted_by.is_empty() {
            let keys = table.sorted_by.iter().map(|(column, direction)| format!("{} {direction}", quoted(column)));
            ddl += &format!(" SORTED BY {}", list(keys));
        }
        ddl += &format!(" INTO {buckets} BUCKETS");
    }
    ddl
}

/// `None` for NOT NULL, which goes with its column, and for a reference to a table that is not in the catalog.
fn add_constraint(table: &Name, constraint: &Constraint, tables: &Dossiers, keys: Keys) -> Option<String> {
    let columns = names(Some(&constraint.columns).filter(|columns| !columns.is_empty())?);
    let body = match constraint.kind {
        ConstraintKind::Primary => format!("PRIMARY KEY {columns}"),
        ConstraintKind::Unique => format!("UNIQUE {columns}"),
        ConstraintKind::Foreign => {
            let (parent, _) = constraint.parents.first()?;
            tables.get(parent)?.definition.as_ref()?;
            let referred = list(constraint.parents.iter().map(|(_, column)| quoted(column)));
            format!("FOREIGN KEY {columns} REFERENCES {} {referred}", parent.quoted())
        }
        ConstraintKind::NotNull => return None,
    };
    let rely = if keys == Keys::Trusted { "RELY" } else { "NORELY" };
    Some(format!(
        "ALTER TABLE {} ADD CONSTRAINT {}\n  {body} DISABLE NOVALIDATE {rely}",
        table.quoted(),
        quoted(&constraint.name)
    ))
}

fn names(columns: &[String]) -> String {
    list(columns.iter().map(|column| quoted(column)))
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("({})", items.collect::<Vec<_>>().join(", "))
}
