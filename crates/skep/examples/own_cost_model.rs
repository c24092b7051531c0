//! A cost model of your own, for an engine whose hash tables cannot spill.
//!
//! A model prices one operator's `Work` at a time. The search and the join enumerator both ask it, so it steers the
//! order of joins as well as their methods.

use skep::{
    Cost, CostModel, Dialect, Engine, Optimizer, PhysicalOperators, PhysicalPlan, SingleMachine, Size, Statistics, Work,
};

/// The usual costs, except that a hash table has to fit in memory.
struct NoSpilling {
    usual: SingleMachine,
    memory_bytes: f64,
}

impl CostModel for NoSpilling {
    fn cost(&self, work: &Work) -> Cost {
        let hash_table = match *work {
            Work::HashJoin { build, .. } => build,
            Work::HashAggregate { output, .. } => output,
            _ => Size::new(0.0, 0.0),
        };
        // A steep price, unlike `Cost::MAX`, still ranks the plans when none of them fits.
        self.usual.cost(work) * if hash_table.bytes() > self.memory_bytes { 1000.0 } else { 1.0 }
    }
}

fn joins(plan: &PhysicalPlan) -> Vec<&str> {
    plan.root.descendants().map(|node| node.op_name()).filter(|name| name.ends_with("Join")).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = skep::sql::catalog(
        "CREATE TABLE depot (id INT PRIMARY KEY, town TEXT);
         CREATE TABLE parcel (id INT PRIMARY KEY, grams INT);
         CREATE TABLE stop (parcel INT NOT NULL, depot INT NOT NULL)",
    )?;
    let statistics = Statistics::from_json(
        r#"{"version": 1, "tables": {"depot": {"rows": 40}, "parcel": {"rows": 5000000},
            "stop": {"rows": 20000000, "columns": {"parcel": {"distinct": 5000000}, "depot": {"distinct": 40}}}}}"#,
    )?;
    let engine = Engine::custom("small", Dialect::DuckDb, PhysicalOperators::ALL);
    let query = "SELECT town, grams FROM stop s JOIN parcel p ON p.id = s.parcel JOIN depot d ON d.id = s.depot";
    let plan = skep::sql::plan(query, &catalog, engine)?;

    let usual = skep::optimize(&plan, &statistics)?;
    let model = NoSpilling { usual: SingleMachine::default(), memory_bytes: 1e6 };
    let frugal = Optimizer::new().with_cost_model(model).optimize(&plan, &statistics)?;
    println!("With the usual costs:\n{usual}\n\nIn a megabyte:\n{frugal}");

    // The depots still fit in a hash table. The parcels do not, so they are sorted and merged.
    assert_eq!(joins(&usual), ["HashJoin", "HashJoin"]);
    assert!(joins(&frugal).contains(&"MergeJoin") && joins(&frugal).contains(&"HashJoin"));
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
