//! The operators that combine drafts: joins, subqueries and set operations.

use super::{Draft, Field, Formula, PlanBuilder, Result, columns};
use crate::{Apply, ColumnId, DataType, Definition, Expr, Flaw, Join, JoinKind, SetKind, SetOp, Side};

/// What a join makes of its matches: any [`JoinKind`], or a mark whose test is a formula.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Pairing {
    /// A kind that defines no column.
    Kind(JoinKind),
    /// Each left row, with a boolean that says whether `test` holds of any of its matches.
    Mark {
        /// The name of the boolean column.
        name: String,
        /// TRUE for EXISTS, the comparison for IN and ANY.
        test: Formula,
    },
}

impl Pairing {
    /// A mark join.
    pub fn mark(name: &str, test: impl Into<Formula>) -> Pairing {
        Pairing::Mark { name: name.to_owned(), test: test.into() }
    }
}

impl From<JoinKind> for Pairing {
    fn from(kind: JoinKind) -> Pairing {
        Pairing::Kind(kind)
    }
}

impl<'a> Draft<'a> {
    /// Joins with `right`. For a cross join the condition is `true`.
    pub fn join(self, kind: impl Into<Pairing>, right: Draft<'a>, on: impl Into<Formula>) -> Result<Draft<'a>> {
        let inputs = [self.relation.clone(), self.builder.adopt(&right)?];
        let (join, fields) = self.pair(kind.into(), &right, &on.into())?;
        self.builder.draft(join, inputs, fields)
    }

    /// Runs a subquery for each row. What is made from the builder that `subquery` is given can read that row.
    pub fn apply(
        self,
        kind: impl Into<Pairing>,
        subquery: impl FnOnce(&PlanBuilder<'a>) -> Result<Draft<'a>>,
    ) -> Result<Draft<'a>> {
        self.apply_when(true, kind, subquery)
    }

    /// As [`apply`](Draft::apply), but the subquery counts as empty, and is not run, unless `guard` is TRUE of the row.
    pub fn apply_when(
        self,
        guard: impl Into<Formula>,
        kind: impl Into<Pairing>,
        subquery: impl FnOnce(&PlanBuilder<'a>) -> Result<Draft<'a>>,
    ) -> Result<Draft<'a>> {
        let guard = self.builder.condition(&guard.into(), &self.fields)?;
        let mut inner = self.builder.clone();
        inner.outer.push(self.fields.clone());
        let right = subquery(&inner)?;
        let inputs = [self.relation.clone(), self.builder.adopt(&right)?];
        let (join, fields) = self.pair(kind.into(), &right, &true.into())?;
        self.builder.draft(Apply { join, guard }, inputs, fields)
    }

    fn pair(&self, pairing: Pairing, right: &Draft<'a>, on: &Formula) -> Result<(Join, Vec<Field>)> {
        let both = [&self.fields[..], &right.fields].concat();
        let condition = self.builder.condition(on, &both)?;
        let (kind, mark) = match pairing {
            Pairing::Kind(kind) => (kind, None),
            Pairing::Mark { name, test } => {
                let mark = self.builder.field(&name, &DataType::Boolean);
                (JoinKind::Mark { column: mark.column, test: self.builder.condition(&test, &both)? }, Some(mark))
            }
        };
        let sides = Side::BOTH.into_iter().zip([self, right]).filter(|(side, _)| kind.returns(*side));
        let fields = sides.flat_map(|(_, draft)| draft.fields.clone()).chain(mark).collect();
        Ok((Join::new(kind, condition, self.relation.columns(), right.relation.columns()), fields))
    }

    /// UNION, INTERSECT or EXCEPT, position by position. The columns take this draft's names and the branches' common
    /// types.
    pub fn combine(self, kind: SetKind, others: impl IntoIterator<Item = Draft<'a>>) -> Result<Draft<'a>> {
        self.set_op(SetOp { kind, all: false, columns: Vec::new(), branches: Vec::new() }, others)
    }

    /// As [`combine`](Draft::combine), with ALL.
    pub fn combine_all(self, kind: SetKind, others: impl IntoIterator<Item = Draft<'a>>) -> Result<Draft<'a>> {
        self.set_op(SetOp { kind, all: true, columns: Vec::new(), branches: Vec::new() }, others)
    }

    fn set_op(self, set: SetOp, others: impl IntoIterator<Item = Draft<'a>>) -> Result<Draft<'a>> {
        let builder = self.builder.clone();
        let mut types: Vec<_> = self.fields.iter().map(|field| builder.ty(field)).collect();
        let mut drafts = vec![self];
        for other in others {
            builder.adopt(&other)?;
            if other.fields.len() != types.len() {
                let flaw =
                    Flaw::Count { what: "columns in a branch", expected: types.len(), found: other.fields.len() };
                return Err(flaw.at("set operation"));
            }
            for (ty, field) in types.iter_mut().zip(&other.fields) {
                *ty = builder.dialect().common_type(ty, &builder.ty(field))?;
            }
            drafts.push(other);
        }
        let branches = drafts.iter_mut().map(|draft| draft.convert(&types)).collect();
        let fields: Vec<_> = drafts[0].fields.iter().zip(&types).map(|(it, ty)| builder.field(&it.name, ty)).collect();
        let inputs = drafts.into_iter().map(|draft| draft.relation);
        builder.draft(SetOp { columns: columns(&fields), branches, ..set }, inputs, fields)
    }

    /// The draft's columns as these types, with casts where they are needed.
    fn convert(&mut self, types: &[DataType]) -> Vec<ColumnId> {
        let (mut converted, mut casts) = (columns(&self.fields), Vec::new());
        for ((column, field), ty) in converted.iter_mut().zip(&self.fields).zip(types) {
            let own = self.builder.ty(field);
            if own != *ty && *ty != DataType::Unknown {
                *column = self.builder.field(&field.name, ty).column;
                casts.push(Definition { column: *column, expr: Expr::column(field.column, own).cast(ty.clone()) });
            }
        }
        if !casts.is_empty() {
            self.compute(casts);
        }
        converted
    }
}
