//! Constructors of expressions. They take operands that already have fitting types.

use smallvec::{SmallVec, smallvec};

use super::Misfit;
use crate::{ColumnId, Comparison, DataType, Expr, Function, InstanceId, ScalarOp, Value};

impl Expr {
    /// Reads a column.
    pub fn column(column: ColumnId, ty: DataType) -> Expr {
        Expr::new(ScalarOp::Column(column), SmallVec::new(), ty)
    }

    /// A constant of this type.
    pub fn literal(value: Value, ty: DataType) -> Expr {
        Expr::new(ScalarOp::Literal(value), SmallVec::new(), ty)
    }

    /// The parameter `$name`. Its type is unknown: DuckDB types the query anew for the values that it is given, so
    /// `int_column = $1` does not round 1.4. A cast gives it a type.
    pub fn parameter(name: &str) -> Expr {
        Expr::new(ScalarOp::Parameter(name.into()), SmallVec::new(), DataType::Unknown)
    }

    /// TRUE or FALSE.
    pub fn boolean(value: bool) -> Expr {
        Expr::literal(Value::Boolean(value), DataType::Boolean)
    }

    /// An INTEGER.
    pub fn int(value: i32) -> Expr {
        Expr::literal(Value::Integer(value.into()), DataType::Int)
    }

    /// A BIGINT.
    pub fn bigint(value: i64) -> Expr {
        Expr::literal(Value::Integer(value.into()), DataType::BigInt)
    }

    /// A string.
    pub fn text(value: &str) -> Expr {
        Expr::literal(Value::Text(value.into()), DataType::Text)
    }

    /// NULL of this type.
    pub fn null(ty: DataType) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    /// Compares two operands of one type. They are put in order, so `5 < a` is `a > 5`.
    pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
        let constant = |expr: &Expr| expr.columns().is_empty();
        let (comparison, args) = if (constant(&right), &right) < (constant(&left), &left) {
            (comparison.mirrored(), smallvec![right, left])
        } else {
            (comparison, smallvec![left, right])
        };
        Expr::new(ScalarOp::Compare(comparison), args, DataType::Boolean)
    }

    /// `self = other`.
    pub fn equals(self, other: Expr) -> Expr {
        Expr::compare(Comparison::Eq, self, other)
    }

    /// `self IN (items)`; FALSE if there are none.
    pub fn in_list(self, items: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args = sorted_set(items.into_iter().collect());
        if args.is_empty() {
            return Expr::boolean(false);
        }
        args.insert(0, self);
        Expr::new(ScalarOp::In, args, DataType::Boolean)
    }

    /// `self IS NULL`.
    pub fn is_null(self) -> Expr {
        Expr::new(ScalarOp::IsNull, smallvec![self], DataType::Boolean)
    }

    /// `self IS NOT NULL`.
    pub fn is_not_null(self) -> Expr {
        Expr::new(ScalarOp::IsNotNull, smallvec![self], DataType::Boolean)
    }

    /// The conjunction of any number of operands; TRUE if there are none.
    pub fn and(operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::junction(ScalarOp::And, true, operands)
    }

    /// The disjunction of any number of operands; FALSE if there are none.
    pub fn or(operands: impl IntoIterator<Item = Expr>) -> Expr {
        Expr::junction(ScalarOp::Or, false, operands)
    }

    fn junction(op: ScalarOp, neutral: bool, operands: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args = SmallVec::new();
        for operand in operands {
            if *operand.op() == op {
                args.extend(operand.args().iter().cloned());
            } else if operand.as_literal() != Some(&Value::Boolean(neutral)) {
                args.push(operand);
            }
        }
        let mut args = sorted_set(args);
        match args.len() {
            0 => Expr::boolean(neutral),
            1 => args.remove(0),
            _ => Expr::new(op, args, DataType::Boolean),
        }
    }

    /// `CASE WHEN condition THEN result .. ELSE otherwise END`.
    pub fn case(branches: impl IntoIterator<Item = (Expr, Expr)>, otherwise: Expr) -> Expr {
        let mut args: SmallVec<_> = branches.into_iter().flat_map(|(condition, result)| [condition, result]).collect();
        if args.is_empty() {
            return otherwise;
        }
        let ty = shared_type(&otherwise, args.iter().skip(1).step_by(2));
        args.push(otherwise);
        Expr::new(ScalarOp::Case, args, ty)
    }

    /// `COALESCE(self, others)`.
    pub fn coalesce(self, others: impl IntoIterator<Item = Expr>) -> Expr {
        let mut args: SmallVec<[Expr; 2]> = std::iter::once(self).chain(others).collect();
        let ty = shared_type(&args[0], args[1..].iter());
        if args.len() == 1 { args.remove(0) } else { Expr::new(ScalarOp::Coalesce, args, ty) }
    }

    /// `CAST(self AS ty)`.
    pub fn cast(self, ty: DataType) -> Expr {
        Expr::new(ScalarOp::Cast, smallvec![self], ty)
    }

    /// The same in an engine whose casts do not fail, but wrap around or give NULL.
    pub(crate) fn lenient_cast(self, ty: DataType) -> Expr {
        Expr::with_misfit(ScalarOp::Cast, smallvec![self], ty, Misfit::Passes)
    }

    /// The expression as a `ty`: itself if it is one, and otherwise its cast.
    pub fn converted(self, ty: &DataType) -> Expr {
        if self.ty() == ty { self } else { self.cast(ty.clone()) }
    }

    /// `TRY_CAST(self AS ty)`.
    pub fn try_cast(self, ty: DataType) -> Expr {
        Expr::new(ScalarOp::TryCast, smallvec![self], ty)
    }

    /// Calls a function on arguments of the types that it takes. A volatile call needs an `identity` of its own.
    pub fn call(function: Function, args: impl IntoIterator<Item = Expr>, identity: Option<InstanceId>) -> Expr {
        let ty = function.returns().clone();
        Expr::new(ScalarOp::Call { function, identity }, args.into_iter().collect(), ty)
    }

    /// The same operator over as many other arguments, of the same types.
    pub(super) fn with_args(&self, mut args: SmallVec<[Expr; 2]>) -> Expr {
        match (self.op(), &args[..]) {
            (ScalarOp::And, _) => Expr::and(args),
            (ScalarOp::Or, _) => Expr::or(args),
            (ScalarOp::In, _) => args.remove(0).in_list(args),
            (ScalarOp::Compare(comparison), [left, right]) => Expr::compare(*comparison, left.clone(), right.clone()),
            (op, _) => Expr::with_misfit(op.clone(), args, self.ty().clone(), self.0.misfit),
        }
    }
}

impl std::ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Expr::new(ScalarOp::Not, smallvec![self], DataType::Boolean)
    }
}

/// The type of alternative results. They differ only around a type without a model, and then the engine decides.
fn shared_type<'a>(one: &Expr, mut others: impl Iterator<Item = &'a Expr>) -> DataType {
    let clashes = |other: &Expr| other.ty() != one.ty() && !(other.ty().is_modelled() && one.ty().is_modelled());
    if others.any(clashes) { DataType::Unknown } else { one.ty().clone() }
}

fn sorted_set(mut items: SmallVec<[Expr; 2]>) -> SmallVec<[Expr; 2]> {
    items.sort();
    items.dedup();
    items
}
