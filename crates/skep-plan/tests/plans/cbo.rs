use skep_plan::*;

/// The layout, without its heading and with less of what is the same in every plan.
fn cbo(draft: Draft) -> Result<String, PlanError> {
    let text = draft.build()?.to_cbo().replace(", algorithm=[none], cost=[not available]", "");
    Ok(text.strip_prefix("CBO PLAN:").unwrap_or_default().to_owned())
}

#[test]
fn positions_count_through_both_inputs_of_a_join() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let b = PlanBuilder::new(&catalog, Engine::DuckDb);
    let students = b.scan("student")?.filter(col("name").eq("x"))?;
    let joined = b.scan_as("exam", "e")?.join(JoinKind::RightAnti, students, col("age").eq(col("e.id")))?;
    let expected = "
HiveSortLimit(sort0=[$2], dir0=[DESC-nulls-last], offset=[1], fetch=[5])
  HiveProject(id=[$0], name=[$1], age=[$2])
    HiveAntiJoin(condition=[=($2, $3)], joinType=[anti])
      HiveFilter(condition=[=($1, _UTF-16LE'x')])
        HiveTableScan(table=[[default, student]], table:alias=[student])
      HiveTableScan(table=[[default, exam]], table:alias=[e])";
    assert_eq!(cbo(joined.order_by([col("age").descending()])?.limit(1, Some(5))?)?, expected);
    Ok(())
}

#[test]
fn grouping_sets_and_windows() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let students = PlanBuilder::new(&catalog, Engine::DuckDb).scan("student")?;
    let count = Measure::new("count", [col("id")]).distinct().named("n");
    let grouped = students.aggregate_sets([col("age"), col("name")], Grouping::rollup(&["age", "name"]), [count])?;
    let ranked = grouped.window([col("age")], [col("n").descending()], [Measure::new("rank", []).named("r")])?;
    let expected = "
HiveProject(age=[$1], name=[$0], n=[$2], r=[rank() OVER (PARTITION BY $1 ORDER BY $2 DESC NULLS LAST)])
  HiveAggregate(group=[{1, 2}], groups=[[{1, 2}, {2}, {}]], agg#0=[count(DISTINCT $0)])
    HiveTableScan(table=[[default, student]], table:alias=[student])";
    assert_eq!(cbo(ranked)?, expected);
    Ok(())
}

#[test]
fn the_first_reader_of_a_cte_shows_its_plan() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let b = PlanBuilder::new(&catalog, Engine::DuckDb);
    let both = b.with("c", b.values(&["v"], [[lit(1)], [lit(2)]])?, |b| {
        b.read("c", "x")?.combine_all(SetKind::Union, [b.read("c", "y")?])
    })?;
    let expected = "
HiveProject(v=[$0])
  HiveUnion(all=[true])
    HiveProject(v=[$0])
      HiveTableSpool(table=[[cte, c]])
        HiveValues(tuples=[[{ 1 }, { 2 }]])
    HiveProject(v=[$0])
      HiveTableScan(table=[[cte, c]], table:alias=[y])";
    assert_eq!(cbo(both)?, expected);
    Ok(())
}

#[test]
fn a_subquery_names_the_outer_columns() -> Result<(), PlanError> {
    let catalog = crate::catalog();
    let students = PlanBuilder::new(&catalog, Engine::DuckDb).scan("student")?;
    let text = cbo(students.apply(JoinKind::Semi, |b| b.scan("exam")?.filter(col("age").is_null()))?)?;
    assert!(text.contains("joinType=[semi], requiredColumns=[{2}])"), "{text}");
    assert!(text.contains("HiveFilter(condition=[IS NULL($cor0.age)])"), "{text}");
    Ok(())
}
