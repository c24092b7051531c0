use std::sync::Arc;

use rstest::rstest;
use skep_plan::*;

/// Two scans to make broken plans of: `t(a, s)` and `u(b, z)`.
struct Parts {
    ids: Ids,
    t: Relation,
    u: Relation,
    a: ColumnId,
    s: ColumnId,
    b: ColumnId,
}

fn scan(ids: &mut Ids, table: Table) -> (Relation, Vec<ColumnId>) {
    let columns: Vec<_> = table.columns.iter().map(|it| ids.column(it.name.clone(), it.ty.clone())).collect();
    let alias = table.name.clone();
    let source = Arc::new(TableInstance {
        id: ids.instance(),
        alias,
        table: table.into(),
        columns: columns.clone(),
        hint: None,
    });
    (Relation::new(Scan { source, columns: columns.iter().copied().collect() }, []), columns)
}

impl Parts {
    fn new() -> Parts {
        let mut ids = Ids::default();
        let (t, ts) = scan(&mut ids, Table::new("t").column("a", DataType::Int).column("s", DataType::Text));
        let (u, us) = scan(&mut ids, Table::new("u").column("b", DataType::Int).column("z", DataType::Text));
        Parts { ids, t, u, a: ts[0], s: ts[1], b: us[0] }
    }

    fn over_t(&self, operator: impl Into<Operator>) -> Relation {
        Relation::new(operator, [self.t.clone()])
    }

    fn over_both(&self, operator: impl Into<Operator>) -> Relation {
        Relation::new(operator, [self.t.clone(), self.u.clone()])
    }

    fn filter(&self, predicate: Expr) -> Relation {
        self.over_t(Filter { predicate })
    }

    fn join(&self, kind: JoinKind) -> Join {
        Join::new(kind, Expr::boolean(true), self.t.columns(), self.u.columns())
    }

    fn correlated(&self) -> [Relation; 2] {
        let predicate = self.ids.expr(self.a).equals(self.ids.expr(self.b));
        [self.t.clone(), Relation::new(Filter { predicate }, [self.u.clone()])]
    }

    fn union(&mut self, branches: Vec<Vec<ColumnId>>) -> Relation {
        let columns = vec![self.ids.column("x", DataType::Int)];
        self.over_both(SetOp { kind: SetKind::Union, all: true, columns, branches })
    }

    fn shared(&mut self, read: ColumnId) -> (With, Relation) {
        let with = With { cte: self.ids.instance(), name: "w".into() };
        let (instance, columns) = (self.ids.instance(), vec![(self.ids.column_like(read), read)]);
        let reader = CteRef { instance, cte: with.cte, alias: "r".into(), columns, outer: ColumnSet::new() };
        (with, Relation::new(reader, []))
    }

    fn plan(self, root: Relation) -> Plan {
        Plan::from_parts(root, Header::new(Engine::DuckDb, self.ids, Vec::new(), Vec::new()))
    }
}

fn constant(column: ColumnId) -> Project {
    Project::new(ColumnSet::new(), [Definition { column, expr: Expr::int(1) }])
}

#[rstest]
#[case(|p: &mut Parts| Relation::new(Apply { join: p.join(JoinKind::Semi), guard: Expr::boolean(true) }, p.correlated()))]
#[case(|p: &mut Parts| p.over_t(constant(p.a)))]
#[case(|p: &mut Parts| p.union(vec![vec![p.a], vec![p.b]]))]
#[case(|p: &mut Parts| { let (with, reader) = p.shared(p.a); Relation::new(with, [p.t.clone(), reader]) })]
#[case::deep(|p: &mut Parts| (0..50_000).fold(p.t.clone(), |input, _| Relation::new(Sort::default(), [input])))]
#[case::shared(|p: &mut Parts| p.filter((0..80).fold(p.ids.expr(p.a), |x, _| x.clone().coalesce([x])).is_null()))]
fn accepts(#[case] root: fn(&mut Parts) -> Relation) {
    let mut parts = Parts::new();
    let root = root(&mut parts);
    assert_eq!(parts.plan(root).validate(), Ok(()));
}

#[rstest]
#[case(|p: &mut Parts| p.filter(Expr::column(p.ids.clone().column_like(p.a), DataType::Boolean)), "another plan")]
#[case(|p: &mut Parts| p.over_t(p.join(JoinKind::Inner)), "Join: the number of inputs is 1, but must be 2")]
#[case(|p: &mut Parts| Relation::new(p.join(JoinKind::Inner), p.correlated()), "Filter: column `a#0` is not among")]
#[case(|p: &mut Parts| p.filter(Expr::column(p.a, DataType::Boolean)), "`a#0` has type BOOLEAN")]
#[case(|p: &mut Parts| p.filter(p.ids.expr(p.a)), "the predicate has type INTEGER")]
#[case(|p: &mut Parts| p.filter(p.ids.expr(p.a).equals(Expr::bigint(1))), "an operand of a comparison")]
#[case(|p: &mut Parts| p.filter(Expr::literal(Value::Integer(1), DataType::Boolean)), "a literal's value")]
#[case(|p: &mut Parts| p.filter(Expr::call(Function::new("coin", DataType::Boolean), [], None)), "no identity")]
#[case(|p: &mut Parts| p.over_t(Sort::default().with_keys([SortKey::ascending(p.b)])), "`b#2` is not among its input")]
#[case(|p: &mut Parts| p.over_t(constant(p.s)), "`s#1` has type INTEGER, but must have type VARCHAR")]
#[case(|p: &mut Parts| p.over_both(p.join(JoinKind::Left).with_kind(JoinKind::Semi)), "a join of its kind")]
#[case(|p: &mut Parts| Relation::new(p.join(JoinKind::Semi), [p.t.clone(), p.t.clone()]), "`t` stands in two places")]
#[case(
    |p: &mut Parts| Relation::new(p.join(JoinKind::RightSemi), [p.over_t(constant(p.b)), p.u.clone()]),
    "`b#2` is defined twice"
)]
#[case(|p: &mut Parts| p.over_both(Apply { join: p.join(JoinKind::Left), guard: p.ids.expr(p.b).is_null() }), "a guard")]
#[case(|p: &mut Parts| p.union(vec![vec![p.a]]), "the number of branches is 1")]
#[case(|p: &mut Parts| p.union(vec![vec![p.s], vec![p.b]]), "has type VARCHAR")]
#[case(|p: &mut Parts| Relation::new(Values { columns: vec![p.a], rows: vec![vec![]] }, []), "values in a row is 0")]
#[case(|p: &mut Parts| scan(&mut p.ids, Table::new("v").key([0])).0, "past the last column")]
#[case(|p: &mut Parts| { let (with, reader) = p.shared(p.a); Relation::new(with, [reader, p.t.clone()]) }, "outside")]
#[case(|p: &mut Parts| { let (with, reader) = p.shared(p.b); Relation::new(with, [p.t.clone(), reader]) }, "producer's")]
#[case(
    |p: &mut Parts| {
        let sets = Some(GroupingSets { sets: vec![ColumnSet::of(p.a)], masks: Vec::new() });
        p.over_t(Aggregate { sets, ..Aggregate::default() })
    },
    "`a#0` is not among its keys"
)]
fn refuses(#[case] root: fn(&mut Parts) -> Relation, #[case] reason: &str) {
    let mut parts = Parts::new();
    let root = root(&mut parts);
    let plan = parts.plan(root);
    let message = plan.validate().unwrap_err().to_string();
    assert!(message.contains(reason), "{message}");
    assert!(plan.to_string().contains("Result"), "a broken plan can still be printed");
}

#[test]
fn the_root_supplies_the_result() {
    let Parts { ids, t, b, .. } = Parts::new();
    let plan = Plan::from_parts(t, Header::new(Engine::DuckDb, ids, Vec::new(), vec![SortKey::ascending(b)]));
    assert_eq!(
        plan.validate().unwrap_err().to_string(),
        "invalid result: column `b#2` is not among the root's columns"
    );
}

#[test]
fn an_operator_alone_may_read_outer_columns() {
    let parts = Parts::new();
    let [_, filter] = parts.correlated();
    assert_eq!(filter.operator().validate(&parts.ids, &[parts.u.columns()]), Ok(()));
    assert_eq!(filter.operator().display(&parts.ids).to_string(), "Filter a#0 = b#2");
}
