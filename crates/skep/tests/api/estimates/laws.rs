//! What holds of every estimate, whatever the statistics.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{ROWS, STRENGTHS, Strength, plan, rows};

/// Sums in another order round differently.
const ROUNDING: f64 = 1.0 + 1e-9;

/// Each table, with its columns and their greatest values.
const TABLES: [(&str, &[(&str, u64)]); 4] = [
    ("sale", &[("day", 36_000), ("item", 2000), ("price", 1000), ("tax", 100)]),
    ("item", &[("id", 2000), ("class", 50), ("category", 10)]),
    ("days", &[("id", 36_000), ("year", 2050), ("month", 12)]),
    ("review", &[("item", 2000), ("stars", 5)]),
];

/// Each joins the next table to those before it.
const CONDITIONS: [&str; 4] = ["TRUE", "sale.item = item.id", "sale.day = days.id", "review.item = item.id"];

fn conjunct(tables: usize) -> impl Strategy<Value = String> {
    (0..tables, 0..12usize, 0.0..1.0f64, 0..9).prop_map(|(table, column, place, form)| {
        let (table, columns) = TABLES[table];
        let [(name, most), (other, _)] = [column, column + 1].map(|at| columns[at % columns.len()]);
        let value = if name == "year" { 1950 + (place * 100.0) as u64 } else { (place * place * most as f64) as u64 };
        let (column, other) = (format!("{table}.{name}"), format!("{table}.{other}"));
        match form {
            0 => format!("{column} = {value}"),
            1 => format!("{column} < {value}"),
            2 => format!("{column} >= {value}"),
            3 => format!("{column} <> {value}"),
            4 => format!("{column} IN ({value}, {}, 1)", value / 2),
            5 => format!("{column} % 3 = {}", value % 3),
            6 => format!("{column} < {other}"),
            7 => format!("({column} <= {value} OR {other} = 2)"),
            _ => format!("{column} BETWEEN {value} AND {}", value + most / 8),
        }
    })
}

/// So many of the tables, and some conjuncts on them.
fn filters(tables: impl Strategy<Value = usize>) -> impl Strategy<Value = (usize, Vec<String>)> {
    tables.prop_flat_map(|tables| (Just(tables), prop::collection::vec(conjunct(tables), 1..5)))
}

fn query(from: &[&str], conjuncts: &[String]) -> String {
    let all: Vec<&str> = CONDITIONS[..from.len()].iter().copied().chain(conjuncts.iter().map(|it| &**it)).collect();
    format!("SELECT 1 FROM {} WHERE {}", from.join(", "), all.join(" AND "))
}

fn reads_a_key(conjunct: &str) -> bool {
    conjunct.split([' ', '(', ')']).any(|word| word.contains('.') && CONDITIONS.iter().any(|on| on.contains(word)))
}

fn from(tables: usize) -> Vec<&'static str> {
    TABLES[..tables].iter().map(|(name, _)| *name).collect()
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn estimates_and_costs_are_finite((tables, conjuncts) in filters(1..5usize), strength in select(&STRENGTHS)) {
        let grouped = format!("{} GROUP BY sale.day, sale.tax HAVING count(*) > 2", query(&from(tables), &conjuncts));
        for node in plan(&grouped, strength).descendants() {
            prop_assert!((0.0..1e20).contains(&node.rows.get()) && (0.0..1e25).contains(&node.cost.get()), "{node:?}");
        }
    }

    #[test]
    fn no_estimate_is_above_a_proven_bound(
        (tables, conjuncts) in filters(1..4usize),
        strength in select(&STRENGTHS[1..]),
        limit in 0..50u32,
    ) {
        // Each join is on a key, so it repeats no sale.
        let joined = query(&from(tables), &conjuncts);
        prop_assert!(rows(&joined, strength) <= ROWS["sale"].len() as f64 * ROUNDING);
        let limited = format!("{joined} LIMIT {limit}");
        prop_assert!(rows(&limited, strength) <= limit.into());
        let one = format!("SELECT 1 FROM item WHERE id = {limit} AND id IN (SELECT item FROM sale WHERE EXISTS ({joined}))");
        prop_assert!(rows(&one, strength) <= 1.0);
    }

    #[test]
    fn an_added_conjunct_raises_no_estimate((tables, conjuncts) in filters(1..5usize), strength in select(&STRENGTHS)) {
        // A test of a join's key is copied to every table that has the key, and changes how their values overlap.
        prop_assume!(tables == 1 || !reads_a_key(&conjuncts[0]));
        // Each pair of samples is matched anew, with an error of its own.
        let slack = if tables > 1 && strength == Strength::Samples { 1.5 } else { ROUNDING };
        let [fewer, more] = [&conjuncts[1..], &conjuncts].map(|conjuncts| rows(&query(&from(tables), conjuncts), strength));
        prop_assert!(more <= fewer * slack, "{fewer} became {more}");
    }

    #[test]
    fn the_order_of_tables_changes_no_estimate(
        (_, conjuncts) in filters(Just(4)),
        shuffled in Just(from(4)).prop_shuffle(),
        strength in select(&STRENGTHS),
    ) {
        let [a, b] = [&from(4), &shuffled].map(|from| rows(&query(from, &conjuncts), strength));
        prop_assert!(a <= b * ROUNDING && b <= a * ROUNDING, "{a} and {b}");
    }
}
