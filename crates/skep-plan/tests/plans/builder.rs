use rstest::rstest;
use skep_plan::*;

type Recipe = for<'a> fn(&PlanBuilder<'a>) -> Result<Draft<'a>, PlanError>;

/// Tells a closure which lifetimes it has.
fn recipe(recipe: Recipe) -> Recipe {
    recipe
}

fn build(recipe: Recipe) -> Result<Plan, PlanError> {
    recipe(&PlanBuilder::new(&crate::catalog(), Engine::DuckDb))?.build()
}

#[rstest]
#[case::order_outlives_its_column(
    recipe(|b| b.scan("Student")?.order_by([(col("age") * 2).descending().nulls_first()])?
        .project([col("name").named("who")])?.limit(2, Some(5))),
    "Sort [expr DESC NULLS FIRST] offset=2 fetch=5
└─ Project [name, expr]
   └─ Project [id, name, age, age * 2 AS expr]
      └─ Scan student [id, name, age]
Result: [name AS who] order by [expr DESC NULLS FIRST]"
)]
#[case::operands_are_converted(
    recipe(|b| b.scan("student")?.join(JoinKind::Anti, b.scan("exam")?, col("student.id").eq(col("student")))),
    "Join (anti) CAST(student.id AS BIGINT) = student
├─ Scan student [id, name, age]
└─ Scan exam [id, student, mark]
Result: [student.id, name, age]"
)]
#[case::subquery_reads_the_outer_row(
    recipe(|b| b.scan_as("student", "s")?.apply_when(col("age").gt(17), Pairing::mark("has_peer", true), |b| {
        b.scan("student")?.filter(col("age").eq(col("s.age")))
    })?.project([col("has_peer")])),
    "Project [has_peer]
└─ Apply (mark has_peer) when s.age > 17
   ├─ Scan student AS s [id, name, age]
   └─ Filter s.age = student.age
      └─ Scan student [id, name, age]
Result: [has_peer]"
)]
#[case::branches_are_converted(
    recipe(|b| b.values(&["n"], [[lit(1)], [Formula::null()]])?.combine_all(SetKind::Union, [b.empty(&[("m", DataType::Double)])?])),
    "Union (all) [n#3] of [n#2], [m]
├─ Project [n#1, CAST(n#1 AS DOUBLE) AS n#2]
│  └─ Values [n#1] (1), (NULL)
└─ Values [m] empty
Result: [n#3]"
)]
#[case::grouping_sets(
    recipe(|b| b.scan("student")?.aggregate_sets(
        [col("name"), col("age")],
        Grouping::rollup(&["name", "age"]).mask("level", &["age"]),
        [Measure::new("count", []).filter(col("id").gt(1))],
    )),
    "Aggregate [count(*) FILTER (id > 1) AS count, grouping(age) AS level]
│    by [student.name AS name, student.age AS age] sets [name, age], [name], []
└─ Scan student [id, name, age]
Result: [name, age, count, level]"
)]
#[case::window(
    recipe(|b| b.scan("exam")?.window([col("student")], [col("mark").descending()], [Measure::new("rank", [])])),
    "Window [rank() AS rank] partition by [student] order by [mark DESC]
└─ Scan exam [id, student, mark]
Result: [id, student, mark, rank]"
)]
#[case::shared_producer(
    recipe(|b| b.with("ages", b.scan("student")?.project([col("age")])?.distinct()?, |b| {
        b.read("ages", "a")?.join(JoinKind::Inner, b.read("ages", "b")?, col("a.age").lt(col("b.age")))
    })),
    "With ages
├─ Aggregate by [student.age]
│  └─ Project [student.age]
│     └─ Scan student [id, name, age]
└─ Join a.age < b.age
   ├─ CteRef ages AS a [student.age AS age]
   └─ CteRef ages AS b [student.age AS age]
Result: [a.age, b.age]"
)]
#[case::opaque(
    recipe(|b| b.opaque("explode", [b.scan("student")?], [col("name")], &[("letter", DataType::Text)])),
    "Opaque explode(name) [letter]
└─ Scan student [id, name, age]
Result: [letter]"
)]
fn builds(#[case] recipe: Recipe, #[case] expected: &str) {
    assert_eq!(build(recipe).unwrap().to_string(), expected);
}

#[rstest]
#[case(recipe(|b| b.scan("studnet")), "unknown table `studnet`; did you mean `student`?")]
#[case(recipe(|b| b.scan("school.student")), "unknown table `school.student`")]
#[case(recipe(|b| b.scan("student")?.filter(col("nmae").is_null())), "unknown column `nmae`; did you mean `name`?")]
#[case(
    recipe(|b| b.scan("student")?.join(JoinKind::Inner, b.scan("exam")?, col("id").eq(1))),
    "`id` is ambiguous: it could be `student.id` or `exam.id`"
)]
#[case(recipe(|b| b.scan("student")?.project([col("name") * 2])), "`*` does not take (VARCHAR, INTEGER)")]
#[case(recipe(|b| b.scan("student")?.aggregate([], [Measure::new("abs", [col("id")])])), "unknown aggregate `abs`")]
#[case(recipe(|b| b.values(&["a", "b"], [[lit(1)]])), "invalid Values: the number of values in a row is 1, but must be 2")]
#[case(
    recipe(|b| b.scan("student")?.combine(SetKind::Except, [b.empty(&[])?])),
    "invalid set operation: the number of columns in a branch is 0, but must be 3"
)]
#[case(recipe(|b| b.read("ages", "a")), "unknown CTE `ages`")]
#[case(
    recipe(|b| b.scan("student")?.apply(JoinKind::Full, |b| b.scan("exam"))),
    "invalid Apply: its kind preserves or returns alone the right side, which depends on the left"
)]
fn refuses(#[case] recipe: Recipe, #[case] message: &str) {
    assert_eq!(build(recipe).unwrap_err().to_string(), message);
}

#[test]
fn drafts_of_two_builders_do_not_mix() {
    let catalog = crate::catalog();
    let scan = || PlanBuilder::new(&catalog, Engine::DuckDb).scan("student").unwrap();
    let joined = scan().join(JoinKind::Inner, scan(), true);
    assert!(matches!(joined, Err(PlanError::Invalid { flaw: Flaw::ForeignId, .. })));
}
