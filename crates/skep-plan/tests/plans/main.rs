//! Building, validating and printing plans, and reading statistics.

mod builder;
mod cbo;
mod statistics;
mod text;
mod validate;

use skep_plan::{Catalog, DataType, Table};

fn catalog() -> Catalog {
    let mut catalog = Catalog::new();
    let with_id = |name| Table::new(name).required_column("id", DataType::Int).key([0]);
    catalog.add_table(with_id("student").column("name", DataType::Text).column("age", DataType::Int));
    catalog.add_table(with_id("exam").column("student", DataType::BigInt).column("mark", DataType::Double));
    catalog
}
