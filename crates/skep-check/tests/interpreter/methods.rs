use rstest::rstest;
use skep_check::{Answer, RunError};
use skep_plan::*;

use crate::{answer, plan, tables};

fn node(operator: impl Into<Operator>, method: Method, inputs: Vec<PhysicalNode>) -> PhysicalNode {
    PhysicalNode::new(operator.into(), method, inputs, Rows::default(), Cost::ZERO)
}

/// Runs the plan's one operator by `method`, over its scans, which are sorted on their first column if `sorts` says so.
fn run(plan: &Plan, method: Method, sorts: bool) -> Result<Answer, RunError> {
    let input = |scan: &Relation| {
        let sort = Sort::default().with_keys(scan.columns().first().map(SortKey::ascending));
        let scan = node(scan.operator().clone(), Method::Direct, Vec::new());
        if sorts { node(sort, Method::Sort, vec![scan]) } else { scan }
    };
    let root = node(plan.root().operator().clone(), method, plan.root().inputs().iter().map(input).collect());
    Answer::of_physical(&PhysicalPlan::new(root, plan.header().clone(), Report::default()), &tables().1)
}

fn first_column(plan: &Plan, input: usize) -> ColumnId {
    plan.root().inputs()[input].columns().first().unwrap()
}

fn order(plan: &Plan) -> Vec<SortKey> {
    vec![SortKey::ascending(first_column(plan, 0))]
}

fn keys(plan: &Plan) -> Vec<JoinKey> {
    let [left, right] = [0, 1].map(|input| plan.header().ids.expr(first_column(plan, input)));
    vec![JoinKey { left, right, null_safe: false }]
}

fn ordered_join() -> Plan {
    plan(|b| b.scan("l")?.join(JoinKind::Left, b.scan("r")?, col("a").eq(col("c")))?.order_by([col("a").ascending()]))
}

#[rstest]
#[case(ordered_join(), |plan: &Plan| Method::MergeJoin(keys(plan)))]
#[case(plan(|b| b.scan("l")?.aggregate([col("a")], [])), |plan: &Plan| Method::StreamAggregate(order(plan)))]
#[case(plan(|b| b.scan("l")?.window([col("a")], [], [Measure::new("count", [])])), |plan: &Plan| Method::Window(order(plan)))]
#[case(plan(|b| b.scan("l")?.order_by([col("a").ascending()])?.limit(0, Some(3))), |_: &Plan| Method::Limit)]
fn some_methods_need_sorted_input(#[case] plan: Plan, #[case] method: fn(&Plan) -> Method) {
    assert_eq!(answer(&plan).unwrap().admits(&run(&plan, method(&plan), true).unwrap()), Ok(()));
    let unsorted = run(&plan, method(&plan), false);
    assert!(matches!(unsorted, Err(RunError::Contract { reason: "its input is not sorted", .. })));
}

#[test]
fn a_hash_join_loses_its_input_order() {
    let plan = ordered_join();
    assert!(answer(&plan).unwrap().admits(&run(&plan, Method::HashJoin(keys(&plan)), true).unwrap()).is_err());
}

#[test]
fn a_filter_tests_every_conjunct() {
    let plan = plan(|b| b.scan("l")?.filter(col("a").gt(0).and(col("b").gt(0))));
    let skep_plan::Operator::Filter(filter) = plan.root().operator() else { panic!("{plan}") };
    let reversed: Vec<_> = filter.predicate.conjuncts().iter().rev().cloned().collect();
    assert_eq!(answer(&plan).unwrap().admits(&run(&plan, Method::Filter(reversed.clone()), false).unwrap()), Ok(()));
    let message = run(&plan, Method::Filter(reversed[1..].to_vec()), false).unwrap_err().to_string();
    assert_eq!(message, "Filter breaks its contract: its tests are not the conjuncts of the predicate");
}

#[test]
fn a_key_is_a_conjunct() {
    let plan = plan(|b| b.scan("l")?.join(JoinKind::Inner, b.scan("r")?, col("a").eq(col("c")).or(col("b").gt(0))));
    let message = run(&plan, Method::HashJoin(keys(&plan)), false).unwrap_err().to_string();
    assert_eq!(message, "HashJoin breaks its contract: a key is no conjunct of the condition");
}
