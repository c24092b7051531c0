//! Reordering outer, semi and anti joins keeps the answer, and finds the orders that are known to be valid.
//!
//! Small trees of joins are optimized under arbitrary costs, which make different orders win. Each winner is run.

use std::collections::BTreeSet;
use std::ops::Range;

use rstest::rstest;
use skep::JoinKind::{Anti, Full, Inner, Left, Right, Semi};
use skep::{
    Catalog, Cost, CostModel, DataType, Draft, Engine, Formula, JoinKind, Operator, Optimizer, PhysicalNode,
    PhysicalPlan, Plan, PlanBuilder, Side, SingleMachine, Statistics, Table, TableStatistics, Value, Work, col, lit,
};
use skep_check::{Answer, Database};

const KINDS: [JoinKind; 6] = [Inner, Left, Right, Full, Semi, Anti];

const TABLES: [&str; 5] = ["a", "b", "c", "d", "e"];

/// The column `x` of each table, where 0 stands for NULL. Of any three tables, each has a value that it shares with
/// both others, with either one alone, and with neither.
fn values(table: usize, count: usize) -> impl Iterator<Item = Value> {
    let shared = (0..count).filter(move |&other| other != table).map(move |other| 1 << table | 1 << other);
    let values = [0, IN_EVERY_TABLE, 1 << table].into_iter().chain(shared);
    values.map(|value| if value == 0 { Value::Null } else { Value::Integer(value.into()) })
}

const IN_EVERY_TABLE: i32 = 99;

/// A condition on one table of each side, by the sides whose NULLs it rejects.
#[derive(Clone, Copy)]
enum Test {
    RejectsBoth,
    RejectsLeft,
    RejectsRight,
    RejectsNeither,
    ReadsOnlyLeft,
    ReadsOnlyRight,
}
use Test::*;

const TESTS: [Test; 6] = [RejectsBoth, RejectsLeft, RejectsRight, RejectsNeither, ReadsOnlyLeft, ReadsOnlyRight];

/// A test, and the tables that it reads on the left and the right.
type Conjunct = (Test, usize, usize);

fn formula(&(test, left, right): &Conjunct) -> Formula {
    let [left, right] = [left, right].map(|table| col(&format!("{}.x", TABLES[table])));
    let filled = |column: Formula| column.coalesce(IN_EVERY_TABLE);
    match test {
        RejectsBoth => left.eq(right),
        RejectsLeft => left.eq(filled(right)),
        RejectsRight => filled(left).eq(right),
        RejectsNeither => filled(left).eq(filled(right)),
        ReadsOnlyLeft => left.eq(IN_EVERY_TABLE),
        ReadsOnlyRight => filled(right).eq(IN_EVERY_TABLE),
    }
}

#[derive(Clone)]
enum Tree {
    Table(usize),
    Join(JoinKind, Vec<Conjunct>, Box<[Tree; 2]>),
}

impl Tree {
    fn join(self, kind: &JoinKind, right: Tree, on: impl IntoIterator<Item = Conjunct>) -> Tree {
        Tree::Join(kind.clone(), on.into_iter().collect(), Box::new([self, right]))
    }

    /// The tables whose columns it returns.
    fn visible(&self) -> Vec<usize> {
        match self {
            Tree::Table(table) => vec![*table],
            Tree::Join(kind, _, inputs) => {
                let returned = Side::BOTH.into_iter().filter(|&side| kind.returns(side));
                returned.flat_map(|side| inputs[side.index()].visible()).collect()
            }
        }
    }

    fn draft<'a>(&self, builder: &PlanBuilder<'a>) -> Draft<'a> {
        match self {
            Tree::Table(table) => builder.scan(TABLES[*table]).unwrap(),
            Tree::Join(kind, on, inputs) => {
                let on = on.iter().map(formula).reduce(Formula::and).unwrap_or(lit(true));
                inputs[0].draft(builder).join(kind.clone(), inputs[1].draft(builder), on).unwrap()
            }
        }
    }
}

/// Every tree over these tables whose joins each have one test that rejects the NULLs of one side or both.
fn every_tree(tables: Range<usize>) -> Vec<Tree> {
    let mut trees = if tables.len() == 1 { vec![Tree::Table(tables.start)] } else { Vec::new() };
    for split in tables.start + 1..tables.end {
        for (left, right) in pairs(&every_tree(tables.start..split), &every_tree(split..tables.end)) {
            for ((kind, test), (a, b)) in pairs(&pairs(&KINDS, &TESTS[..3]), &pairs(&left.visible(), &right.visible()))
            {
                trees.push(left.clone().join(&kind, right.clone(), [(test, a, b)]));
            }
        }
    }
    trees
}

fn pairs<A: Clone, B: Clone>(firsts: &[A], seconds: &[B]) -> Vec<(A, B)> {
    firsts.iter().flat_map(|a| seconds.iter().map(|b| (a.clone(), b.clone()))).collect()
}

/// A tree whose conditions may also read one side, several tables of a side, or nothing.
fn some_tree(tables: Range<usize>, random: &mut Random) -> Tree {
    if tables.len() == 1 {
        return Tree::Table(tables.start);
    }
    let split = tables.start + 1 + random.below(tables.len() - 1);
    let (left, right) = (some_tree(tables.start..split, random), some_tree(split..tables.end, random));
    // Outer joins and plain equalities have the most valid orders, so they come up most.
    let kind = random.pick(&[&KINDS[..], &[Left, Left, Full, Full]].concat());
    let tests = [&TESTS[..], &[RejectsBoth; 6]].concat();
    let count = random.pick(&[0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2]);
    let conjunct = |_| (random.pick(&tests), random.pick(&left.visible()), random.pick(&right.visible()));
    let on: Vec<Conjunct> = (0..count).map(conjunct).collect();
    left.join(&kind, right, on)
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

/// Prices work by a hash of its figures, so that any order that the enumerator allows may win.
struct Arbitrary(u64);

impl CostModel for Arbitrary {
    fn cost(&self, work: &Work) -> Cost {
        let figures = SingleMachine::default().cost(work).get().to_bits();
        Cost::new(Random(figures ^ self.0).below(1000) as f64)
    }
}

/// Some tables with their rows, and the rules that reorder joins.
struct Trial {
    catalog: Catalog,
    database: Database,
    optimizer: Optimizer,
    random: Random,
}

impl Trial {
    fn new(count: usize) -> Trial {
        let (mut catalog, mut database) = (Catalog::new(), Database::new());
        for (number, name) in TABLES[..count].iter().enumerate() {
            // The id tells a padded row from one whose `x` is NULL.
            let table = Table::new(*name).required_column("id", DataType::Int).column("x", DataType::Int);
            database.insert(&table, values(number, count).zip(0..).map(|(x, id)| vec![Value::Integer(id), x]));
            catalog.add_table(table);
        }
        let optimizer = Optimizer::new().only(["JoinReorder", "JoinCommute"]).unwrap();
        Trial { catalog, database, optimizer, random: Random(count as u64) }
    }

    fn optimize(&mut self, plan: &Plan) -> PhysicalPlan {
        let mut statistics = Statistics::new();
        for name in TABLES {
            statistics.set_table(name, TableStatistics::with_rows(10.0 + self.random.below(5000) as f64));
        }
        let optimizer = self.optimizer.clone().with_cost_model(Arbitrary(self.random.next()));
        optimizer.optimize(plan, &statistics).unwrap_or_else(|error| panic!("{error}\n{plan}"))
    }

    /// The orders that win under so many cost models. Each has been run, and gives the written tree's answer.
    fn winners(&mut self, tree: &Tree, models: usize) -> BTreeSet<String> {
        let plan = tree.draft(&PlanBuilder::new(&self.catalog, Engine::DuckDb)).build().unwrap();
        let expected = Answer::of_plan(&plan, &self.database).unwrap();
        let mut orders = BTreeSet::new();
        for _ in 0..models {
            let best = self.optimize(&plan);
            if orders.insert(order(&best.root)) {
                let found = Answer::of_physical(&best, &self.database).unwrap();
                expected.admits(&found).unwrap_or_else(|mismatch| panic!("{mismatch}\n{plan}\n{best}"));
            }
        }
        orders
    }
}

/// How a plan groups its tables, whichever way round each join is: `((ab)c)`.
fn order(node: &PhysicalNode) -> String {
    let mut inputs: Vec<String> = node.inputs.iter().map(order).collect();
    inputs.sort_by_key(|input| input.chars().find(char::is_ascii_alphabetic));
    match &node.operator {
        Operator::Scan(scan) => scan.source.alias.to_string(),
        Operator::Join(_) => format!("({})", inputs.concat()),
        _ => inputs.concat(),
    }
}

/// Checks the trees, and that enough of them were reordered for that to mean something.
fn check(tables: usize, trees: &[Tree], models: usize) {
    let mut trial = Trial::new(tables);
    let reordered = trees.iter().filter(|tree| trial.winners(tree, models).len() > 1).count();
    assert!(reordered * 5 > trees.len(), "only {reordered} of {} trees had several orders", trees.len());
}

#[test]
fn every_tree_of_three_keeps_its_answer() {
    check(3, &every_tree(0..3), 4);
}

#[rstest]
#[case(4, 150)]
#[case(5, 50)]
fn sampled_trees_keep_their_answers(#[case] tables: usize, #[case] samples: usize) {
    let mut random = Random(7);
    check(tables, &(0..samples).map(|_| some_tree(0..tables, &mut random)).collect::<Vec<_>>(), 8);
}

/// `(a lower b) upper c`, where the upper join's test reads `c` and the table `reads`.
fn left_deep(lower: JoinKind, upper: JoinKind, test: Test, reads: usize) -> Tree {
    let below = Tree::Table(0).join(&lower, Tree::Table(1), [(RejectsBoth, 0, 1)]);
    below.join(&upper, Tree::Table(2), [(test, reads, 2)])
}

/// `a upper (b lower c)`, where the upper join equates `a` with `b`.
fn right_deep(upper: JoinKind, lower: JoinKind, test: Test) -> Tree {
    let below = Tree::Table(1).join(&lower, Tree::Table(2), [(test, 1, 2)]);
    Tree::Table(0).join(&upper, below, [(RejectsBoth, 0, 1)])
}

#[rstest]
#[case::left_joins_associate_rightwards(left_deep(Left, Left, RejectsBoth, 1), &["((ab)c)", "(a(bc))"])]
#[case::left_joins_associate_leftwards(right_deep(Left, Left, RejectsBoth), &["((ab)c)", "(a(bc))"])]
#[case::not_rightwards_if_padding_matches(left_deep(Left, Left, RejectsRight, 1), &["((ab)c)"])]
#[case::not_leftwards_if_padding_matches(right_deep(Left, Left, RejectsRight), &["(a(bc))"])]
#[case::left_joins_trade_places(left_deep(Left, Left, RejectsNeither, 0), &["((ab)c)", "((ac)b)"])]
#[case::full_joins_associate_rightwards(left_deep(Full, Full, RejectsBoth, 1), &["((ab)c)", "(a(bc))"])]
#[case::full_joins_associate_leftwards(right_deep(Full, Full, RejectsBoth), &["((ab)c)", "(a(bc))"])]
#[case::full_joins_trade_places(left_deep(Full, Full, RejectsBoth, 0), &["((ab)c)", "((ac)b)"])]
#[case::left_join_goes_below_full(left_deep(Full, Left, RejectsBoth, 1), &["((ab)c)", "(a(bc))"])]
#[case::semi_join_goes_below_inner(left_deep(Inner, Semi, RejectsBoth, 1), &["((ab)c)", "(a(bc))"])]
#[case::semi_join_goes_above_inner(right_deep(Inner, Semi, RejectsBoth), &["((ab)c)", "(a(bc))"])]
#[case::anti_join_goes_below_left(left_deep(Left, Anti, RejectsBoth, 0), &["((ab)c)", "((ac)b)"])]
#[case::inner_join_goes_below_left(left_deep(Left, Inner, RejectsBoth, 0), &["((ab)c)", "((ac)b)"])]
#[case::inner_join_stays_within_left(right_deep(Left, Inner, RejectsBoth), &["(a(bc))"])]
fn the_valid_orders_are_reached(#[case] tree: Tree, #[case] orders: &[&str]) {
    assert_eq!(Vec::from_iter(Trial::new(3).winners(&tree, 30)), orders);
}
