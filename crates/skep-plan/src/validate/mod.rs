//! The rules that make a plan meaningful. The optimizer takes them for granted once they are checked.

mod error;
mod expr;
mod operator;

pub use error::*;
use operator::Checker;
use recursive::recursive;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{ColumnSet, CteRef, Ids, InstanceId, Operator, Plan, Relation};

impl Operator {
    /// Checks this operator alone, over inputs with these columns. A column that an expression reads and no input
    /// supplies is taken to be an outer one.
    pub fn validate(&self, ids: &Ids, inputs: &[&ColumnSet]) -> Result<(), PlanError> {
        Checker { ids }.operator(self, inputs).map_err(|flaw| flaw.at(self.name()))
    }
}

impl Plan {
    /// Checks that the plan has a meaning: each operator is valid, each column is in scope where it is read and has one
    /// definition, each [`CteRef`] is inside its `With`, and the root supplies the result.
    pub fn validate(&self) -> Result<(), PlanError> {
        let (header, root) = (self.header(), self.root());
        let check = Checker { ids: &header.ids };
        Walk { check, producers: Vec::new(), instances: FxHashSet::default() }.relation(root)?;
        no_outer_column(check, root)?;
        let mut result = header.output.iter().map(|it| it.column).chain(header.order.iter().map(|key| key.column));
        match result.find(|column| !root.columns().contains(*column)) {
            Some(column) => Err(check.out_of_scope(column, "the root's columns").at("result")),
            None => Ok(()),
        }
    }
}

/// The checks that look beyond one operator.
struct Walk<'a> {
    check: Checker<'a>,
    /// Those of the enclosing `With`s and `Recursive`s: their columns, and the outer ones that a reader must declare.
    producers: Vec<(InstanceId, &'a ColumnSet, Option<&'a ColumnSet>)>,
    instances: FxHashSet<InstanceId>,
}

impl<'a> Walk<'a> {
    /// Gives every column that is defined in the relation, at any depth.
    #[recursive]
    fn relation(&mut self, relation: &'a Relation) -> Result<ColumnSet, PlanError> {
        let (operator, inputs) = (relation.operator(), relation.inputs());
        let here = |flaw: Flaw| flaw.at(operator.name());
        self.instance(operator).map_err(here)?;

        let enclosing = self.producers.len();
        let mut defined = ColumnSet::new();
        for input in inputs {
            let beneath = self.relation(input)?;
            self.check.disjoint(&defined, &beneath).map_err(here)?;
            defined |= &beneath;
            match operator {
                Operator::With(with) => self.producers.push((with.cte, input.columns(), Some(input.outer_columns()))),
                Operator::Recursive(recursive) => self.producers.push((recursive.cte, relation.columns(), None)),
                _ => {}
            }
        }
        self.producers.truncate(enclosing);

        let columns: SmallVec<[&ColumnSet; 2]> = inputs.iter().map(Relation::columns).collect();
        self.check.operator(operator, &columns).map_err(here)?;
        match operator {
            Operator::CteRef(reader) => self.reader(reader).map_err(here)?,
            Operator::Scan(scan) => defined.extend(scan.source.columns.iter().copied()),
            _ => {}
        }
        // An operator may define anew a column from beneath it, which it then hides.
        defined |= &operator.defined_columns();
        Ok(defined)
    }

    fn instance(&mut self, operator: &Operator) -> Result<(), Flaw> {
        let (instance, name) = match operator {
            Operator::Scan(scan) => (scan.source.id, &scan.source.alias),
            Operator::With(with) => (with.cte, &with.name),
            Operator::Recursive(recursive) => (recursive.cte, &recursive.name),
            Operator::CteRef(reader) => (reader.instance, &reader.alias),
            Operator::Opaque(opaque) => (opaque.instance, &opaque.name),
            _ => return Ok(()),
        };
        if self.instances.insert(instance) { Ok(()) } else { Err(Flaw::InstanceUsedTwice(name.to_string())) }
    }

    fn reader(&self, reader: &CteRef) -> Result<(), Flaw> {
        let found = self.producers.iter().find(|(cte, ..)| *cte == reader.cte);
        let (_, columns, outer) = found.ok_or(Flaw::Other("it is outside the body of the With that it reads"))?;
        let read = reader.columns.iter().map(|(_, column)| *column).collect();
        self.check.within(&read, columns, "the producer's columns")?;
        outer.map_or(Ok(()), |outer| {
            self.check.within(outer, &reader.outer, "the outer columns that the reader declares")
        })
    }
}

/// A column that is out of scope anywhere is still an outer column at the root; follow it down to its reader.
fn no_outer_column(check: Checker<'_>, root: &Relation) -> Result<(), PlanError> {
    let Some(column) = root.outer_columns().first() else { return Ok(()) };
    let mut reader = root;
    while let Some(input) = reader.inputs().iter().find(|input| input.outer_columns().contains(column)) {
        reader = input;
    }
    Err(check.out_of_scope(column, "the columns of its input or of an enclosing Apply").at(reader.operator().name()))
}
