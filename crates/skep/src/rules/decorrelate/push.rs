//! Pushing a domain down through each operator of a subquery, until nothing beneath it reads the outer row.

use hashbrown::HashMap;
use recursive::recursive;
use skep_plan::{
    Aggregate, AggregateCall, AggregateFunction, Apply, ColumnId, ColumnSet, Comparison, CteRef, DataType, Definition,
    Expr, GroupingMask, InstanceId, Join, JoinKind, Operator, Project, SetKind, SetOp, Side, Values, With,
};

use super::domain::{Domain, extended, same_values, shielded};
use super::limit_each;
use crate::egraph::{Class, Graph, Renaming, Tree};
use crate::rules::Skip;

/// A sub-plan's rows for every value of the domain.
pub(super) struct Pushed {
    pub(super) class: Class,
    /// The columns that say which value each row is for.
    pub(super) values: Vec<ColumnId>,
}

pub(super) struct Pusher<'a> {
    g: &'a mut Graph,
    domain: &'a Domain,
    correlated: ColumnSet,
    /// For each correlated CTE, the one that has its rows for every value, and that one's columns for the value.
    ctes: HashMap<InstanceId, (InstanceId, Vec<ColumnId>)>,
}

impl<'a> Pusher<'a> {
    pub(super) fn new(g: &'a mut Graph, domain: &'a Domain) -> Pusher<'a> {
        Pusher { g, domain, correlated: domain.columns.iter().copied().collect(), ctes: HashMap::new() }
    }

    fn is_correlated(&self, tree: &Tree) -> bool {
        self.g.facts(tree.class).outer_columns().intersects(&self.correlated)
    }

    /// Under a CASE, what may fail goes above the domain too, so that it sees no row unless one reaches the subquery.
    fn needs_domain(&self, tree: &Tree) -> bool {
        self.is_correlated(tree) || self.domain.is_guarded() && self.g.facts(tree.class).can_fail()
    }

    /// Reads `values` in place of the outer columns.
    fn binding(&self, values: &[ColumnId]) -> Renaming {
        Renaming {
            columns: self.domain.columns.iter().copied().zip(values.iter().copied()).collect(),
            ..Renaming::default()
        }
    }

    fn new_values(&mut self) -> Vec<ColumnId> {
        self.domain.columns.iter().map(|&column| self.g.ids_mut().column_like(column)).collect()
    }

    #[recursive]
    pub(super) fn push(&mut self, tree: &Tree) -> Result<Pushed, Skip> {
        if !self.needs_domain(tree) {
            return Ok(self.for_every_value(tree.class));
        }
        match (tree.operator(), &tree.inputs[..]) {
            (Operator::Values(list), _) => Ok(self.list(list)),
            (Operator::CteRef(reader), _) => {
                self.reader(reader).ok_or(Skip("it reads a CTE that is correlated elsewhere"))
            }
            (Operator::Join(join), [left, right]) => self.join(join, [left, right]),
            (Operator::Apply(apply), [outer, subquery]) => self.apply(apply, outer, subquery),
            (Operator::With(with), [producer, body]) => self.with(with, producer, body),
            (Operator::SetOp(set), branches) => {
                let branches = branches.iter().map(|branch| self.push(branch)).collect::<Result<_, _>>()?;
                Ok(self.set_op(set.clone(), branches))
            }
            (operator, [input]) => {
                let input = self.push(input)?;
                self.unary(self.binding(&input.values).operator(operator), input)
            }
            _ => Err(Skip("the subquery has an operator that a domain cannot pass")),
        }
    }

    /// The same rows for each value of the domain.
    fn for_every_value(&mut self, rows: Class) -> Pushed {
        let Pushed { class, values } = self.domain.read(self.g);
        let columns = self.g.columns(class) | self.g.columns(rows);
        Pushed { class: self.g.join(JoinKind::Inner, Expr::boolean(true), &columns, [class, rows]), values }
    }

    /// An operator with one input, which no longer reads the outer row.
    fn unary(&mut self, operator: Operator, Pushed { class: input, values }: Pushed) -> Result<Pushed, Skip> {
        let keys: ColumnSet = values.iter().copied().collect();
        let class = match operator {
            Operator::Filter(filter) => self.g.add(filter, [input]),
            Operator::Project(project) => {
                self.g.add(Project::new(project.kept() | &keys, project.computed().iter().cloned()), [input])
            }
            Operator::Sort(sort) => limit_each(self.g, &sort, keys, input),
            Operator::Window(mut window) => {
                window.partition |= &keys;
                self.g.add(window, [input])
            }
            Operator::Aggregate(aggregate) => return Ok(self.aggregate(aggregate, Pushed { class: input, values })),
            _ => return Err(Skip("the subquery has an operator that a domain cannot pass")),
        };
        Ok(Pushed { class, values })
    }

    fn aggregate(&mut self, aggregate: Aggregate, input: Pushed) -> Pushed {
        let has_row =
            aggregate.is_global() || aggregate.has_empty_grouping() && self.g.dialect().empty_grouping_set_has_row();
        if has_row { self.aggregate_even_nothing(aggregate, input) } else { self.group(aggregate, input) }
    }

    /// Groups by the domain's value too.
    fn group(&mut self, mut aggregate: Aggregate, input: Pushed) -> Pushed {
        let values = self.new_values();
        let keys =
            values.iter().zip(input.values).map(|(&column, source)| Definition { column, expr: self.g.column(source) });
        aggregate.keys.extend(keys);
        aggregate
            .sets
            .iter_mut()
            .flat_map(|grouping| &mut grouping.sets)
            .for_each(|set| set.extend(values.iter().copied()));
        Pushed { class: self.g.add(aggregate, [input.class]), values }
    }

    /// A grouping without keys has a row even for a value without input. So such a value gets one padded row, which no
    /// call sees and which survives in no other grouping.
    fn aggregate_even_nothing(&mut self, aggregate: Aggregate, input: Pushed) -> Pushed {
        let (padded, real) = self.padded(input);
        let if_real = |expr: &Expr| match expr.is_movable() {
            true => expr.clone(),
            false => Expr::case([(real.clone(), expr.clone())], Expr::null(expr.ty().clone())),
        };
        let mut aggregate = aggregate.map_exprs(if_real);
        aggregate
            .calls
            .iter_mut()
            .for_each(|call| call.filter = Some(Expr::and(call.filter.take().into_iter().chain([real.clone()]))));
        let mut columns = Operator::from(aggregate.clone()).defined_columns();
        let survives = self.survivors(&mut aggregate, real);
        let Pushed { class, values } = self.group(aggregate, padded);
        columns.extend(values.iter().copied());
        let survivors = self.g.filter(survives, class);
        Pushed { class: self.g.keep(&columns, survivors), values }
    }

    /// The input with one padded row for each value that it lacks, and the test that a row is not one of those.
    fn padded(&mut self, input: Pushed) -> (Pushed, Expr) {
        let real = self.g.ids_mut().column("is_real", DataType::Boolean);
        let marked = extended(self.g, input.class, [Definition { column: real, expr: Expr::boolean(true) }]);
        let all = self.domain.read(self.g);
        let condition = Expr::and(same_values(self.g, &all.values, &input.values));
        let columns = self.g.columns(all.class) | self.g.columns(marked);
        let class = self.g.join(JoinKind::Left, condition, &columns, [all.class, marked]);
        (Pushed { class, values: all.values }, self.g.column(real))
    }

    /// The test that a group has a real row or is of the grouping without keys, whose inputs it adds to the aggregate.
    fn survivors(&mut self, aggregate: &mut Aggregate, real: Expr) -> Option<Expr> {
        let grouping = aggregate.sets.as_mut().filter(|_| !aggregate.keys.is_empty())?;
        let mut is_omitted = Vec::new();
        for key in &aggregate.keys {
            let column = self.g.ids_mut().column("omitted", DataType::BigInt);
            grouping.masks.push(GroupingMask { column, keys: vec![key.column] });
            is_omitted.push(self.g.column(column).equals(Expr::bigint(1)));
        }
        let count = self.g.ids_mut().column("real_rows", DataType::BigInt);
        aggregate.calls.push(AggregateCall::new(count, AggregateFunction::Count, [real]));
        Some(Expr::or([Expr::compare(Comparison::Gt, self.g.column(count), Expr::bigint(0)), Expr::and(is_omitted)]))
    }

    /// A side needs the domain for its own sake, or if its unmatched rows are returned, once for each value.
    fn sides_to_push(&self, join: &Join, sides: [&Tree; 2]) -> [bool; 2] {
        let is_only_returned = |side: Side| join.kind.returns(side) && !join.kind.returns(side.other());
        let mut needs = Side::BOTH
            .map(|side| self.needs_domain(sides[side.index()]) || join.kind.preserves(side) || is_only_returned(side));
        needs[0] |= !needs[1];
        needs
    }

    fn join(&mut self, join: &Join, sides: [&Tree; 2]) -> Result<Pushed, Skip> {
        let needs = self.sides_to_push(join, sides);
        let (mut classes, mut values) = (sides.map(|side| side.class), [None, None]);
        for side in [0, 1].into_iter().filter(|&side| needs[side]) {
            let pushed = self.push(sides[side])?;
            (classes[side], values[side]) = (pushed.class, Some(pushed.values));
        }
        let is_reliable =
            |side: &Side| join.kind.returns(*side) && (!join.kind.pads(*side) || join.kind == JoinKind::Full);
        let own = Side::BOTH
            .iter()
            .filter(|side| is_reliable(side))
            .find_map(|side| values[side.index()].clone())
            .unwrap_or_default();
        let binding = self.binding(&own);
        let bound = join.map_exprs(|expr| expr.rename(&|column| binding.column(column)));
        let same = if let [Some(left), Some(right)] = &values {
            Expr::and(same_values(self.g, left, right))
        } else {
            Expr::boolean(true)
        };
        let mut wanted = join.output.clone();
        wanted.extend(values.iter().flatten().flatten().copied());
        let joined = self.g.join(bound.kind, shielded(same, bound.condition), &wanted, classes);
        Ok(match (&join.kind, &values) {
            (JoinKind::Full, [Some(left), Some(right)]) => self.of_either_side(joined, left, right),
            _ => Pushed { class: joined, values: own },
        })
    }

    /// A row of a full join is for the value of whichever side is not padded.
    fn of_either_side(&mut self, joined: Class, left: &[ColumnId], right: &[ColumnId]) -> Pushed {
        let values = self.new_values();
        let either = |(&column, (&left, &right))| Definition {
            column,
            expr: self.g.column(left).coalesce([self.g.column(right)]),
        };
        let definitions: Vec<_> = values.iter().zip(left.iter().zip(right)).map(either).collect();
        Pushed { class: extended(self.g, joined, definitions), values }
    }

    /// An inner subquery reads the value from its own outer row, and is unnested in its turn.
    fn apply(&mut self, apply: &Apply, outer: &Tree, subquery: &Tree) -> Result<Pushed, Skip> {
        let Pushed { class: outer, values } = self.push(outer)?;
        let mut binding = self.binding(&values);
        let subquery = self.bind(subquery, &values, &mut binding);
        let mut apply = apply.clone();
        apply.join.output.extend(values.iter().copied());
        Ok(Pushed { class: self.g.add(binding.operator(&apply.into()), [outer, subquery]), values })
    }

    /// A sub-plan that reads `values` as its outer columns, in place of the domain's.
    #[recursive]
    fn bind(&mut self, tree: &Tree, values: &[ColumnId], binding: &mut Renaming) -> Class {
        if !self.is_correlated(tree) {
            return tree.class;
        }
        if let Operator::CteRef(reader) = tree.operator()
            && let Some(all) = self.reader(reader)
        {
            let same: Vec<_> = same_values(self.g, &all.values, values).collect();
            let own = self.g.filter(same, all.class);
            return self.g.keep(&self.g.columns(tree.class).clone(), own);
        }
        let mut inputs = Vec::new();
        for input in &tree.inputs {
            inputs.push(self.bind(input, values, binding));
            if let (Operator::With(with), &[producer]) = (tree.operator(), &inputs[..])
                && self.is_correlated(input)
            {
                binding.instances.insert(with.cte, self.g.new_cte(producer));
            }
        }
        self.g.add(binding.operator(tree.operator()), inputs)
    }

    fn with(&mut self, with: &With, producer: &Tree, body: &Tree) -> Result<Pushed, Skip> {
        let (mut cte, mut rows) = (with.cte, producer.class);
        if self.is_correlated(producer) {
            let pushed = self.push(producer)?;
            (cte, rows) = (self.g.new_cte(pushed.class), pushed.class);
            self.ctes.insert(with.cte, (cte, pushed.values));
        }
        let Pushed { class, values } = self.push(body)?;
        Ok(Pushed { class: self.g.add(With { cte, name: with.name.clone() }, [rows, class]), values })
    }

    fn reader(&mut self, reader: &CteRef) -> Option<Pushed> {
        let (cte, sources) = self.ctes.get(&reader.cte)?.clone();
        let values = self.new_values();
        let columns = reader.columns.iter().copied().chain(values.iter().copied().zip(sources)).collect();
        let outer = self.g.facts(self.g.producer(cte)?).outer_columns().clone();
        Some(Pushed { class: self.g.add(CteRef { cte, columns, outer, ..reader.clone() }, []), values })
    }

    fn set_op(&mut self, mut set: SetOp, inputs: Vec<Pushed>) -> Pushed {
        let values = self.new_values();
        set.columns.extend(&values);
        set.branches.iter_mut().zip(&inputs).for_each(|(branch, input)| branch.extend(&input.values));
        Pushed { class: self.g.add(set, inputs.iter().map(|input| input.class)), values }
    }

    /// Each row of a list is a projection of the domain.
    fn list(&mut self, list: &Values) -> Pushed {
        if list.rows.is_empty() {
            let values = self.new_values();
            return Pushed { class: self.g.empty(&list.columns.iter().chain(&values).copied().collect()), values };
        }
        let (mut branches, mut inputs) = (Vec::new(), Vec::new());
        for row in &list.rows {
            let Pushed { class, values } = self.domain.read(self.g);
            let binding = self.binding(&values);
            let columns: Vec<_> = list.columns.iter().map(|&column| self.g.ids_mut().column_like(column)).collect();
            let cells = columns
                .iter()
                .zip(row)
                .map(|(&column, cell)| Definition { column, expr: cell.rename(&|c| binding.column(c)) });
            inputs.push(Pushed { class: extended(self.g, class, cells), values });
            branches.push(columns);
        }
        self.set_op(SetOp { kind: SetKind::Union, all: true, columns: list.columns.clone(), branches }, inputs)
    }
}
