use skep_plan::*;

/// Gives each operator a tenth of its input's rows.
fn physical(plan: &Plan, stop: Stop) -> PhysicalPlan {
    fn node(relation: &Relation) -> PhysicalNode {
        let inputs: Vec<_> = relation.inputs().iter().map(node).collect();
        let rows = inputs.first().map_or(20_000.0, |input| input.rows.get() / 10.0);
        let cost = inputs.iter().map(|input| input.cost).sum::<Cost>() + Cost::new(rows);
        let method = match relation.operator() {
            Operator::Sort(_) => Method::TopN,
            Operator::Join(_) => Method::NestedLoopJoin,
            _ => Method::Direct,
        };
        PhysicalNode::new(relation.operator().clone(), method, inputs, Rows::new(rows), cost)
    }
    let mut report = Report::default();
    (report.written_cost, report.stop) = (Cost::new(1_234_567.0), stop);
    PhysicalPlan::new(node(plan.root()), plan.header().clone(), report)
}

#[test]
fn figures_stand_in_columns() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let b = PlanBuilder::new(&catalog, Engine::DuckDb);
    let joined = b.scan("student")?.filter(col("age").eq(18))?.join(JoinKind::Semi, b.scan("student")?, true)?;
    let plan = joined.order_by([col("name").ascending()])?.limit(0, Some(1000))?.build()?;
    let expected = "\
TopN [student#1.name] fetch=1000                    rows=20     cost=42,220
└─ NestedLoopJoin (semi)                            rows=200    cost=42,200
   ├─ Filter student#1.age = 18                     rows=2,000  cost=22,000
   │  └─ Scan student AS student#1 [id, name, age]  rows=20,000 cost=20,000
   └─ Scan student AS student#2 [id, name, age]     rows=20,000 cost=20,000
Result: [student#1.id, student#1.name, student#1.age] order by [student#1.name]
Cost: 42,220 as chosen, 1,234,567 as written";
    assert_eq!(physical(&plan, Stop::Saturated).to_string(), expected);
    assert!(physical(&plan, Stop::Budget).to_string().ends_with("as written (exploring stopped at its budget)"));
    Ok(())
}

#[test]
fn a_long_expression_wraps_and_loses_nothing() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let predicate = (0..40).fold(col("name").eq(&*"é".repeat(200)), |others, age| others.and(col("age").ne(age)));
    let plan = PlanBuilder::new(&catalog, Engine::DuckDb).scan("student")?.filter(predicate)?.build()?;
    let text = physical(&plan, Stop::Saturated).to_string();
    let columns: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("rows=")?.0.chars().count())).collect();
    assert!(matches!(columns[..], [first, second] if first == second), "{text}");
    assert!(text.lines().all(|line| line.chars().count() <= 120), "{text}");
    assert_eq!((text.matches("age <> ").count(), text.matches('é').count()), (40, 200));
    Ok(())
}
