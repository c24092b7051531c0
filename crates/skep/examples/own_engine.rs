//! A toy engine with its own plans, which go into skep by `PlanBuilder` and come back by a walk of the `PhysicalPlan`.
//!
//! It has a type (`POINT`), a function (`on_land`) and an operator (`Cluster`) that skep does not know.

use skep::{
    Catalog, Comparison, DataType, Dialect, Draft, Engine, Expr, Failure, Formula, Function, Ids, JoinKind, Operator,
    PhysicalNode, PhysicalOperators, PlanBuilder, PlanError, ScalarOp, Statistics, Table, TableStatistics, Value,
    Volatility, col, lit,
};

/// The engine's plans. Columns go by name, and a join holds its second input in memory.
#[derive(Debug, PartialEq)]
enum Toy {
    Read(String),
    Where(Box<Toy>, Term),
    Join(Box<Toy>, Box<Toy>, Term),
    /// Gathers nearby points, and returns the `centre` of each cluster.
    Cluster(Box<Toy>, Term),
}

#[derive(Debug, PartialEq)]
enum Term {
    Column(String),
    Text(String),
    Equal(Box<Term>, Box<Term>),
    Call(String, Vec<Term>),
}

fn point() -> DataType {
    DataType::Opaque("POINT".into())
}

fn to_skep<'a>(builder: &PlanBuilder<'a>, toy: &Toy) -> Result<Draft<'a>, PlanError> {
    let draft = |input| to_skep(builder, input);
    match toy {
        Toy::Read(table) => builder.scan(table),
        Toy::Where(input, test) => draft(input)?.filter(formula(test)),
        Toy::Join(left, right, on) => draft(left)?.join(JoinKind::Inner, draft(right)?, formula(on)),
        // Nothing moves across an opaque operator, but its inputs are optimized, and keep what its arguments read.
        Toy::Cluster(input, by) => builder.opaque("cluster", [draft(input)?], [formula(by)], &[("centre", point())]),
    }
}

fn formula(term: &Term) -> Formula {
    match term {
        Term::Column(name) => col(name),
        Term::Text(text) => lit(text.as_str()),
        Term::Equal(a, b) => formula(a).eq(formula(b)),
        Term::Call(function, args) => Formula::call(function, args.iter().map(formula)),
    }
}

fn from_skep(node: &PhysicalNode, ids: &Ids) -> Result<Toy, String> {
    let input = |position: usize| from_skep(&node.inputs[position], ids).map(Box::new);
    Ok(match &node.operator {
        Operator::Scan(scan) => Toy::Read(scan.source.table.name.to_string()),
        Operator::Filter(filter) => Toy::Where(input(0)?, term(&filter.predicate, ids)?),
        Operator::Join(join) if join.kind == JoinKind::Inner => {
            Toy::Join(input(0)?, input(1)?, term(&join.condition, ids)?)
        }
        Operator::Opaque(cluster) => Toy::Cluster(input(0)?, term(&cluster.arguments[0], ids)?),
        // The toy carries every column along, so it has no use for a projection that only drops some.
        Operator::Project(project) if project.computed().is_empty() => *input(0)?,
        _ => return Err(format!("the toy cannot run this {}", node.op_name())),
    })
}

fn term(expr: &Expr, ids: &Ids) -> Result<Term, String> {
    Ok(match expr.parts() {
        (ScalarOp::Column(column), _) => Term::Column(ids.name(*column).to_string()),
        (ScalarOp::Literal(Value::Text(text)), _) => Term::Text(text.to_string()),
        (ScalarOp::Compare(Comparison::Eq), [a, b]) => Term::Equal(term(a, ids)?.into(), term(b, ids)?.into()),
        (ScalarOp::Call { function, .. }, args) => {
            Term::Call(function.name().into(), args.iter().map(|arg| term(arg, ids)).collect::<Result<_, _>>()?)
        }
        (op, _) => return Err(format!("the toy cannot evaluate {op:?}")),
    })
}

fn optimize(toy: &Toy) -> Result<Toy, Box<dyn std::error::Error>> {
    let mut catalog = Catalog::new();
    catalog.add_table(Table::new("reserve").required_column("id", DataType::Int).column("gate", point()).key([0]));
    let sighting = Table::new("sighting").required_column("within", DataType::Int);
    catalog.add_table(sighting.column("animal", DataType::Text).column("spot", point()));
    // Until it is declared harmless, a function is taken to be volatile and to fail, and stays where it is written.
    let on_land = Function::new("on_land", DataType::Boolean);
    catalog.add_function(on_land.with_volatility(Volatility::Immutable).with_failure(Failure::Never));

    let mut statistics = Statistics::new();
    statistics.set_table("reserve", TableStatistics::with_rows(300.0));
    statistics.set_table("sighting", TableStatistics::with_rows(9e6));

    let builder = PlanBuilder::new(&catalog, Engine::custom("toy", Dialect::DuckDb, PhysicalOperators::ALL));
    let best = skep::optimize(&to_skep(&builder, toy)?.build()?, &statistics)?;
    println!("{best}");
    Ok(from_skep(&best.root, &best.header.ids)?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let column = |name: &str| Term::Column(name.into());
    let read = |table: &str| Toy::Read(table.into());
    let inland = |input: Toy| Toy::Where(input.into(), Term::Call("on_land".into(), vec![column("gate")]));
    let is_otter = || Term::Equal(column("animal").into(), Term::Text("otter".into()).into());
    let otters = |input: Toy| Toy::Where(input.into(), is_otter());
    let is_within = || Term::Equal(column("id").into(), column("within").into());
    let join = |left: Toy, right: Toy| Toy::Join(left.into(), right.into(), is_within());
    let cluster = |input: Toy| Toy::Cluster(input.into(), column("spot"));

    // Each filter goes to its table, and the join comes to hold the smaller side.
    let written = cluster(inland(otters(join(read("reserve"), read("sighting")))));
    assert_eq!(optimize(&written)?, cluster(join(otters(read("sighting")), inland(read("reserve")))));
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
