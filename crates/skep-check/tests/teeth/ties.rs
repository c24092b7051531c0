//! Where SQL leaves a choice, any is right, and nothing else is.

use rstest::rstest;
use skep::{Aggregate, Graph, Matched, OrSkip, Rule, Sort, SortKey, Window};

use crate::{DIFFER, audited, caught};

/// An order that settles every tie the other way from the interpreter.
fn tie_broken(g: &Graph, keys: &[SortKey], input: skep::Class) -> Vec<SortKey> {
    let others = g.columns(input).iter().filter(|column| keys.iter().all(|key| key.column != *column));
    keys.iter().copied().chain(others.map(SortKey::descending)).collect()
}

#[rstest]
#[case("SELECT id FROM t ORDER BY a LIMIT 1")]
#[case("SELECT sum(id) FROM (SELECT id FROM t LIMIT 2 OFFSET 1) q WHERE id > 1")]
#[case("SELECT u.id FROM u JOIN (SELECT * FROM (SELECT id, a FROM t LIMIT 3) p LIMIT 1) q ON q.id = u.t_id")]
fn a_limit_may_keep_any_of_the_tied_rows(#[case] query: &str) {
    let rule = Rule::explore("BreakTies", "").on(|g: &mut Graph, sort: Matched<Sort>| {
        Ok(g.add(sort.with_keys(tie_broken(g, &sort.keys, sort.input())), [sort.input()]))
    });
    audited(&rule, query).unwrap();
}

#[test]
fn a_limit_that_cuts_a_tie_still_has_its_order() {
    let rule = Rule::explore("ForgetOrder", "").on(|g: &mut Graph, sort: Matched<Sort>| {
        Ok(g.add(sort.with_keys(tie_broken(g, &[], sort.input())), [sort.input()]))
    });
    caught(rule, "SELECT id FROM t ORDER BY a LIMIT 1", DIFFER);
}

fn reordering_windows(kept_keys: usize) -> Rule {
    Rule::explore("Reorder", "").on(move |g: &mut Graph, window: Matched<Window>| {
        let order = tie_broken(g, &window.order[..kept_keys], window.input());
        Ok(g.add(Window { order, ..Window::clone(&window) }, [window.input()]))
    })
}

#[test]
fn a_window_may_number_peers_in_any_order_but_no_others() {
    let query = "SELECT id, row_number() OVER (ORDER BY a) FROM t";
    audited(&reordering_windows(1), query).unwrap();
    caught(reordering_windows(0), query, DIFFER);
}

#[test]
fn either_zero_may_stand_for_its_group() {
    let rule = Rule::explore("MinForMax", "").on(|g: &mut Graph, aggregate: Matched<Aggregate>| {
        let mut swapped = Aggregate::clone(&aggregate);
        swapped.calls.first_mut().or_skip("there is no call")?.function = skep::AggregateFunction::Min;
        Ok(g.add(swapped, [aggregate.input()]))
    });
    audited(&rule, "SELECT CAST(max(f) AS VARCHAR) FROM t WHERE f = 0").unwrap();
    caught(rule, "SELECT max(f) FROM t", DIFFER);
}
