//! What switching off each family of exploring rules does to estimated cost and to planning time.

mod families;

use std::error::Error;
use std::time::{Duration, Instant};

use families::FAMILIES;
use skep::{Engine, Optimizer, Plan, Statistics};

const CATALOG: &str = include_str!("../../../../fixtures/example/catalog.sql");
const STATISTICS: &str = include_str!("../../../../fixtures/example/stats.json");
const WORKLOAD: &str = include_str!("../../../../fixtures/example/workload.sql");

/// The fastest of so many runs counts, since noise only ever adds time.
const RUNS: usize = if cfg!(debug_assertions) { 1 } else { 20 };

/// Costs that differ by less than this factor are the same but for rounding.
const ROUNDING: f64 = 1.0 + 1e-6;

struct Query {
    /// Where it starts in the workload.
    line: usize,
    plan: Plan,
}

/// How one optimizer did on the workload.
struct Outcome {
    costs: Vec<f64>,
    time: Duration,
}

fn measure(optimizer: &Optimizer, queries: &[Query], statistics: &Statistics) -> Result<Outcome, skep::Error> {
    let mut outcome = Outcome { costs: Vec::new(), time: Duration::ZERO };
    for query in queries {
        let (mut cost, mut fastest) = (0.0, Duration::MAX);
        for _ in 0..RUNS {
            let start = Instant::now();
            cost = optimizer.optimize(&query.plan, statistics)?.root.cost.get();
            fastest = fastest.min(start.elapsed());
        }
        outcome.costs.push(cost);
        outcome.time += fastest;
    }
    Ok(outcome)
}

fn print_row(name: &str, outcome: &Outcome, all_on: &Outcome, queries: &[Query]) {
    let ratios: Vec<f64> = outcome.costs.iter().zip(&all_on.costs).map(|(off, on)| off / on).collect();
    let geomean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let dearer = ratios.iter().zip(queries).filter(|(ratio, _)| **ratio > ROUNDING);
    let count = dearer.clone().count();
    let worst = dearer.max_by(|a, b| a.0.total_cmp(b.0));
    let worst = worst.map_or("-".to_owned(), |(ratio, query)| format!("{ratio:.2}x (line {})", query.line));
    let (millis, time) = (outcome.time.as_secs_f64() * 1e3, outcome.time.div_duration_f64(all_on.time));
    println!("| {name:<34} | {geomean:>12.2}x | {worst:>22} | {count:>14} | {millis:>8.1} ms | {time:>5.2}x |");
}

fn main() -> Result<(), Box<dyn Error>> {
    let (catalog, statistics) = (skep::sql::catalog(CATALOG)?, Statistics::from_json(STATISTICS)?);
    let mut queries = Vec::new();
    for statement in skep::sql::statements(WORKLOAD) {
        queries.push(Query { line: statement.line(), plan: statement.parse(&Engine::DuckDb)?.bind(&catalog)? });
    }

    println!("The {} queries of fixtures/example/workload.sql. Ratios are to every rule on.\n", queries.len());
    println!(
        "| Switched off                       | Cost, geomean |            Cost, worst | Dearer queries |    Planning |  Ratio |
|------------------------------------|--------------:|-----------------------:|---------------:|------------:|-------:|"
    );
    let all_on = measure(&Optimizer::new(), &queries, &statistics)?;
    print_row("nothing", &all_on, &all_on, &queries);
    let every_rule: Vec<&str> = FAMILIES.iter().flat_map(|(_, rules)| *rules).copied().collect();
    for (name, rules) in FAMILIES.iter().copied().chain([("every family", &every_rule[..])]) {
        print_row(name, &measure(&Optimizer::new().disable(rules)?, &queries, &statistics)?, &all_on, &queries);
    }
    Ok(())
}
