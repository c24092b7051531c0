//! Inner joins of up to seven tables, for comparing ways to order them.

use super::{Case, Choices, Purpose};

/// Each edge has columns of its own, so that no condition follows from the others.
pub(super) fn case(choices: &Choices) -> Case {
    let count = 3 + choices.below(5);
    let mut edges: Vec<[usize; 2]> = (1..count).map(|table| [choices.below(table), table]).collect();
    edges.extend(choices.several([0, 2], 30, || [choices.below(count), choices.below(count)]));
    edges.retain(|[a, b]| a < b);
    edges.sort_unstable();
    edges.dedup();

    let each =
        |separator: &str, text: &dyn Fn(usize) -> String| (0..count).map(text).collect::<Vec<_>>().join(separator);
    let figures = |table| {
        let rows = 10_usize.pow(1 + choices.below(6) as u32) * (1 + choices.below(9));
        let column = |at| format!(r#""k{at}": {{"distinct": {}}}"#, rows / choices.pick(&[1, 2, 10]));
        format!(r#""t{table}": {{"rows": {rows}, "columns": {{{}}}}}"#, each(", ", &column))
    };
    let join = |table| {
        let on = edges.iter().filter(|[_, b]| *b == table).map(|[a, b]| format!("t{a}.k{b} = t{b}.k{a}"));
        if table == 0 { "t0".to_owned() } else { format!("t{table} ON {}", on.collect::<Vec<_>>().join(" AND ")) }
    };
    Case {
        catalog: each("\n", &|table| format!("CREATE TABLE t{table} ({});", each(", ", &|at| format!("k{at} INT")))),
        statistics: format!(r#"{{"tables": {{{}}}}}"#, each(",\n  ", &figures)),
        data: Vec::new(),
        query: format!("SELECT t0.k0 FROM {}", each(" JOIN ", &join)),
        purpose: Purpose::JoinOrder,
        seed: choices.below(2) as u64,
    }
}
