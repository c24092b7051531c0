//! The share of rows that pass a predicate.

use recursive::recursive;
use skep_plan::{ColumnId, Comparison, Expr, Role, ScalarOp, Value};
use smallvec::SmallVec;

use super::Estimate;
use super::column::{ColumnEstimate, Lookup, step};

/// For `<` and its kin, where nothing says how the values lie.
const INEQUALITY: f64 = 1.0 / 3.0;

/// For a predicate that skep has no model of.
const UNKNOWN: f64 = 0.25;

/// Each fixed character of a LIKE pattern keeps this share of the rows, down to `RAREST_PATTERN`.
const PER_PATTERN_CHARACTER: f64 = 0.6;
const RAREST_PATTERN: f64 = 0.02;

/// An operand that conjuncts have restricted: what is left of it, and the share of rows that they pass.
struct Restricted<'e> {
    operand: &'e Expr,
    left: ColumnEstimate,
    share: f64,
}

/// The effect of a conjunction. Conjuncts on one operand build on each other; the rest are taken as independent.
struct Conjunction<'e> {
    restricted: SmallVec<[Restricted<'e>; 2]>,
    share: f64,
}

impl Estimate {
    /// The share of its rows that pass.
    pub(crate) fn selectivity(&self, predicate: &Expr) -> f64 {
        selectivity(predicate, &|column| self.column(column))
    }

    pub(super) fn filtered(&self, predicate: &Expr) -> Estimate {
        let conjunction = Conjunction::of(predicate, &|column| self.column(column));
        let filter = |(id, column): &(ColumnId, ColumnEstimate)| {
            let own = conjunction.restricted.iter().find(|restricted| restricted.operand.as_column() == Some(*id));
            let (mut column, own_share) = own.map_or((column.clone(), 1.0), |own| (own.left.clone(), own.share));
            column.thin(self.rows * own_share, conjunction.share / own_share.max(f64::MIN_POSITIVE));
            (*id, column)
        };
        let columns = self.columns.iter().map(filter).collect();
        Estimate { rows: self.rows * conjunction.share, columns, relations: self.relations }
    }
}

pub(super) fn selectivity(predicate: &Expr, columns: Lookup<'_>) -> f64 {
    Conjunction::of(predicate, columns).share
}

impl<'e> Conjunction<'e> {
    #[recursive]
    fn of(predicate: &'e Expr, columns: Lookup<'_>) -> Conjunction<'e> {
        let mut all = Conjunction { restricted: SmallVec::new(), share: 1.0 };
        for conjunct in predicate.conjuncts() {
            let share = all.restrict(conjunct, columns).unwrap_or_else(|| unrestricting(conjunct, columns));
            all.share *= share.clamp(0.0, 1.0);
        }
        all
    }

    /// Applies a conjunct that tests one operand against constants, and gives the share that it passes.
    fn restrict(&mut self, conjunct: &'e Expr, columns: Lookup<'_>) -> Option<f64> {
        let is_local = |expr: &Expr| expr.columns().iter().any(|column| columns(column).is_some());
        let (operand, test) = match conjunct.parts() {
            (ScalarOp::Compare(op), [a, b]) if !is_local(b) => (a, Test::Compare(*op, b)),
            (ScalarOp::Compare(op), [a, b]) if !is_local(a) => (b, Test::Compare(op.mirrored(), a)),
            (ScalarOp::In, [a, items @ ..]) => (a, Test::AnyOf(items.len())),
            (ScalarOp::IsNull, [a]) => (a, Test::Null),
            (ScalarOp::IsNotNull, [a]) => (dated(a).unwrap_or(a), Test::NotNull),
            (ScalarOp::Call { function, .. }, [a, pattern]) if function.role() == Some(Role::Like) => {
                (a, Test::Prefix(prefix(pattern)?))
            }
            (ScalarOp::Or, options) => (listed_operand(options)?, Test::AnyOf(options.len())),
            _ => return None,
        };
        let position = match self.restricted.iter().position(|known| known.operand == operand) {
            Some(position) => position,
            None => {
                self.restricted.push(Restricted {
                    operand,
                    left: ColumnEstimate::of_expr(operand, columns)?,
                    share: 1.0,
                });
                self.restricted.len() - 1
            }
        };
        let restricted = &mut self.restricted[position];
        let share = test.apply(&mut restricted.left);
        restricted.share *= share;
        Some(share)
    }
}

/// The `x` of `x = 1 OR x = 2 OR ..`.
fn listed_operand(options: &[Expr]) -> Option<&Expr> {
    let operand = options.first()?.args().first()?;
    let lists = |option: &Expr| matches!(option.parts(), (ScalarOp::Compare(Comparison::Eq), [a, b]) if a == operand && b.columns().is_empty());
    options.iter().all(lists).then_some(operand)
}

/// The `d` of `year(d)` and its kin, which are NULL on nearly the same rows.
fn dated(field: &Expr) -> Option<&Expr> {
    let (ScalarOp::Call { function, .. }, [date]) = field.parts() else { return None };
    matches!(function.role(), Some(Role::DatePart(_))).then_some(date)
}

/// The `abc` of the pattern `abc%`.
fn prefix(pattern: &Expr) -> Option<&str> {
    let Value::Text(pattern) = pattern.as_literal()? else { return None };
    pattern.strip_suffix('%').filter(|prefix| !prefix.contains(['%', '_']))
}

enum Test<'e> {
    /// The range of strings that start so. Statistics give no bounds for text, so its length decides its share.
    Prefix(&'e str),
    Compare(Comparison, &'e Expr),
    AnyOf(usize),
    Null,
    NotNull,
}

impl Test<'_> {
    /// Narrows a column to the rows that pass, and gives their share.
    fn apply(&self, column: &mut ColumnEstimate) -> f64 {
        let one_value = 1.0 / column.distinct;
        let of_values = match *self {
            Test::Null => {
                column.narrow(0.0);
                return std::mem::replace(&mut column.nulls, 1.0);
            }
            Test::Compare(Comparison::Distinct, _) => return 1.0 - one_value * (1.0 - column.nulls),
            Test::NotNull => 1.0,
            Test::Prefix(prefix) => {
                let share = share_with_fixed(prefix.chars().count()).max(one_value);
                column.narrow(share);
                share
            }
            Test::AnyOf(values) => pick(column, values as f64),
            Test::Compare(Comparison::Eq | Comparison::NotDistinct, _) => pick(column, 1.0),
            Test::Compare(Comparison::Ne, _) => (1.0 - one_value).max(0.1),
            Test::Compare(comparison, bound) => {
                // Statistics may be stale, so a range beyond them is not taken for empty.
                let share = bounded(column, comparison, bound).map_or(INEQUALITY, |share| share.max(one_value / 10.0));
                column.narrow(share);
                share
            }
        };
        of_values * (1.0 - std::mem::take(&mut column.nulls))
    }
}

/// Narrows a column to so many of its values, and gives their share.
fn pick(column: &mut ColumnEstimate, values: f64) -> f64 {
    let one = (column.skew() / column.distinct).min(1.0);
    let share = (values / column.distinct).max(1.0 - libm::pow(1.0 - one, values)).min(1.0);
    (column.distinct, column.domain) = (column.distinct.min(values), column.domain.min(values));
    share
}

/// Narrows a column's range to one side of a bound, and gives the share of rows there.
fn bounded(column: &mut ColumnEstimate, comparison: Comparison, bound: &Expr) -> Option<f64> {
    let (value, step, (min, max)) = (bound.as_literal()?.magnitude()?, step(bound.ty()), column.range?);
    let (low, high) = match comparison {
        Comparison::Lt => (f64::MIN, value - step),
        Comparison::Le => (f64::MIN, value),
        Comparison::Gt => (value + step, f64::MAX),
        _ => (value, f64::MAX),
    };
    let share = column.share_between(low, high + step, step)?;
    column.range = Some((low.clamp(min, max), high.clamp(min, max)));
    Some(share)
}

/// The share for a conjunct that leaves every column's own figures as they are.
fn unrestricting(conjunct: &Expr, columns: Lookup<'_>) -> f64 {
    let estimate = |expr| ColumnEstimate::of_expr(expr, columns);
    match conjunct.parts() {
        (ScalarOp::Literal(value), _) => f64::from(u8::from(*value == Value::Boolean(true))),
        (ScalarOp::Or, options) => {
            1.0 - options.iter().map(|option| 1.0 - selectivity(option, columns)).product::<f64>()
        }
        (ScalarOp::Not, [operand]) => {
            let nulls = operand.args().first().and_then(estimate).map_or(0.0, |tested| tested.nulls);
            (1.0 - selectivity(operand, columns) - nulls).max(0.01)
        }
        (ScalarOp::Compare(comparison), [a, b]) => {
            let Some((a, b)) = estimate(a).zip(estimate(b)) else { return 0.5 };
            let equal = 1.0 / a.domain.min(b.domain).max(a.known_distinct()).max(b.known_distinct());
            let valued = (1.0 - a.nulls) * (1.0 - b.nulls);
            match comparison {
                Comparison::Eq => valued * equal,
                Comparison::NotDistinct => equal,
                Comparison::Ne | Comparison::Distinct => valued * (1.0 - equal).max(0.1),
                _ => valued * INEQUALITY,
            }
        }
        (ScalarOp::Call { function, .. }, [text, pattern, ..])
            if matches!(function.role(), Some(Role::Like | Role::ILike)) =>
        {
            estimate(text).map_or(UNKNOWN, |text| like(&text, pattern))
        }
        (ScalarOp::Column(_), _) => 0.5,
        _ => UNKNOWN,
    }
}

/// The share of strings that match a pattern with so many fixed characters.
fn share_with_fixed(characters: usize) -> f64 {
    libm::pow(PER_PATTERN_CHARACTER, characters as f64).max(RAREST_PATTERN)
}

fn like(text: &ColumnEstimate, pattern: &Expr) -> f64 {
    let Some(Value::Text(pattern)) = pattern.as_literal() else { return UNKNOWN };
    let fixed = pattern.chars().filter(|character| !matches!(character, '%' | '_')).count();
    let share = if pattern.contains(['%', '_']) { share_with_fixed(fixed) } else { 0.0 };
    share.max(1.0 / text.distinct) * (1.0 - text.nulls)
}
