//! AND and OR: what one operand makes of another.
//!
//! Each step is an equivalence of the whole junction that keeps the operand it relies on, so two conjuncts that imply
//! each other are never both dropped.

use skep_plan::{ColumnId, ColumnSet, Comparison, Expr, ScalarOp, Value};
use smallvec::SmallVec;

use super::range::{Restriction, Test};
use super::{Context, Simplifier, rejected_nulls, sorted};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Junction {
    And,
    Or,
}

impl Junction {
    fn of(expr: &Expr) -> Option<Junction> {
        match expr.op() {
            ScalarOp::And => Some(Junction::And),
            ScalarOp::Or => Some(Junction::Or),
            _ => None,
        }
    }

    /// The value of an operand that decides the whole.
    fn dominant(self) -> bool {
        self == Junction::Or
    }

    fn build(self, operands: impl IntoIterator<Item = Expr>) -> Expr {
        match self {
            Junction::And => Expr::and(operands),
            Junction::Or => Expr::or(operands),
        }
    }

    /// The junction of the operands that are not redundant, if any is.
    fn without(self, operands: &[Expr], redundant: impl Fn(&Expr) -> bool) -> Option<Expr> {
        let kept = operands.iter().filter(|operand| !redundant(operand));
        operands.iter().any(&redundant).then(|| self.build(kept.cloned()))
    }
}

impl Simplifier<'_> {
    pub(super) fn junction(&self, expr: &Expr, context: Context) -> Option<Expr> {
        let (junction, operands) = (Junction::of(expr)?, expr.args());
        let dominant = Value::Boolean(junction.dominant());
        let decides = |operand: &Expr| {
            operand.as_literal() == Some(&dominant)
                || has_complement(operands, operand) && self.can_ignore_null(junction, operand, context)
        };
        if operands.iter().any(decides) {
            return Some(Expr::boolean(junction.dominant()));
        }
        absorb(junction, operands).or_else(|| self.merge_tests(junction, operands, context)).or_else(|| {
            (junction == Junction::And && context == Context::Predicate).then(|| settle_null_tests(operands))?
        })
    }

    /// Whether a junction that is dominant unless `operand` is NULL may be taken for dominant.
    fn can_ignore_null(&self, junction: Junction, operand: &Expr, context: Context) -> bool {
        junction == Junction::And && context == Context::Predicate || self.is_never_null(operand)
    }

    /// Combines the comparisons of each operand with literals: `a > 1 AND a > 4` is `a > 4`.
    fn merge_tests(&self, junction: Junction, operands: &[Expr], context: Context) -> Option<Expr> {
        let mut tests: SmallVec<[(Test, usize); 16]> = operands
            .iter()
            .enumerate()
            .filter_map(|(at, operand)| Some((Test::of(operand, self.dialect)?, at)))
            .collect();
        tests.sort_unstable_by_key(|(test, at)| (test.operand, *at));
        let (mut replaced, mut merged) = (Vec::new(), Vec::new());
        for group in tests.chunk_by(|(a, _), (b, _)| a.operand == b.operand).filter(|group| group.len() > 1) {
            if let Some(replacement) = self.merge_group(junction, group, context) {
                replaced.extend(group.iter().map(|(_, at)| *at));
                merged.push(replacement);
            }
        }
        if merged.is_empty() {
            return None;
        }
        replaced.sort_unstable();
        let kept = operands.iter().enumerate().filter(|(at, _)| replaced.binary_search(at).is_err());
        Some(junction.build(kept.map(|(_, operand)| operand.clone()).chain(merged)))
    }

    /// Merges tests of one operand. An OR is handled as the negation of the AND of its operands' negations.
    fn merge_group(&self, junction: Junction, group: &[(Test, usize)], context: Context) -> Option<Expr> {
        let operand = group.first()?.0.operand;
        let shapes = group.iter().map(|(test, _)| match junction {
            Junction::And => test.shape,
            Junction::Or => test.shape.negated(),
        });
        let restriction = Restriction::default().with(shapes.clone());
        let conjuncts = match restriction.pooled(operand) {
            Some(pooled) => pooled,
            None if self.restriction(operand).with(shapes).is_empty() => {
                return self.dominant_unless_null(junction, operand, context);
            }
            None => restriction.tightened(operand)?,
        };
        Some(if junction == Junction::And { Expr::and(conjuncts) } else { !Expr::and(conjuncts) })
    }

    fn dominant_unless_null(&self, junction: Junction, operand: &Expr, context: Context) -> Option<Expr> {
        if self.can_ignore_null(junction, operand, context) {
            Some(Expr::boolean(junction.dominant()))
        } else {
            (context == Context::Predicate).then(|| operand.clone().is_not_null())
        }
    }
}

/// Whether the operand's negation is among the operands too. Only one of each such pair need ask.
fn has_complement(operands: &[Expr], operand: &Expr) -> bool {
    use Comparison::{Distinct, Le, Lt, Ne};
    matches!(operand.op(), ScalarOp::Not | ScalarOp::IsNull | ScalarOp::Compare(Ne | Lt | Le | Distinct))
        && !operand.is_volatile()
        && sorted::contains_negation(operands, operand)
}

/// `p AND (p OR q)` and `p OR (p AND q)` are `p`.
fn absorb(junction: Junction, operands: &[Expr]) -> Option<Expr> {
    let is_sibling = |part: &Expr| !part.is_volatile() && sorted::contains(operands, part);
    junction.without(operands, |operand| Junction::of(operand).is_some() && operand.args().iter().any(is_sibling))
}

/// Where a conjunct of a predicate rejects a column's NULLs, `IS NOT NULL` adds nothing and `IS NULL` leaves nothing.
fn settle_null_tests(conjuncts: &[Expr]) -> Option<Expr> {
    conjuncts.iter().find_map(tested_column)?;
    let mut rejected = ColumnSet::new();
    for conjunct in conjuncts.iter().filter(|conjunct| tested_column(conjunct).is_none()) {
        rejected |= &rejected_nulls(conjunct);
    }
    let is_settled = |conjunct: &Expr| tested_column(conjunct).is_some_and(|column| rejected.contains(column));
    if conjuncts.iter().any(|conjunct| *conjunct.op() == ScalarOp::IsNull && is_settled(conjunct)) {
        return Some(Expr::boolean(false));
    }
    Junction::And.without(conjuncts, is_settled)
}

fn tested_column(conjunct: &Expr) -> Option<ColumnId> {
    let (ScalarOp::IsNull | ScalarOp::IsNotNull, [operand]) = conjunct.parts() else { return None };
    operand.as_column().filter(|_| operand.ty().is_modelled())
}
