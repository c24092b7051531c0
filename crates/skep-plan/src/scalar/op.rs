//! The operators of scalar expressions.

use std::cmp::Ordering;
use std::sync::Arc;

use super::cast_failure;
use crate::{ColumnId, DataType, Expr, Failure, Function, InstanceId, Value, Volatility};

/// What an [`Expr`] does with its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ScalarOp {
    /// A column of the operator's input, or of an enclosing query.
    Column(ColumnId),
    /// A constant.
    Literal(Value),
    /// A value that is given when the query runs, by its position or its name, without the `$`.
    Parameter(Arc<str>),
    /// Compares two operands of one type.
    Compare(Comparison),
    /// Whether the first argument equals one of the others, which are sorted and distinct.
    In,
    /// Whether the argument is NULL.
    IsNull,
    /// Whether the argument is not NULL.
    IsNotNull,
    /// Three-valued negation.
    Not,
    /// Three-valued conjunction of two or more sorted, distinct operands, which may be evaluated in any order.
    And,
    /// Three-valued disjunction, in the same form.
    Or,
    /// The arguments are `condition, result, .., otherwise`. Only what is reached is evaluated.
    Case,
    /// The first argument that is not NULL. Only what is reached is evaluated.
    Coalesce,
    /// Converts to the expression's type. What does not convert fails, or in a lenient dialect wraps around or is NULL.
    Cast,
    /// Converts to the expression's type, or gives NULL.
    TryCast,
    /// Calls a function.
    Call {
        /// The function.
        function: Function,
        /// Tells a volatile call from every other that looks like it.
        identity: Option<InstanceId>,
    },
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    /// `=`
    Eq,
    /// `>`
    Gt,
    /// `>=`
    Ge,
    /// `<`
    Lt,
    /// `<=`
    Le,
    /// `<>`
    Ne,
    /// `IS NOT DISTINCT FROM`, under which NULL equals NULL.
    NotDistinct,
    /// `IS DISTINCT FROM`.
    Distinct,
}

impl Comparison {
    /// The operator that means the same with its operands swapped.
    pub fn mirrored(self) -> Comparison {
        match self {
            Comparison::Lt => Comparison::Gt,
            Comparison::Le => Comparison::Ge,
            Comparison::Gt => Comparison::Lt,
            Comparison::Ge => Comparison::Le,
            symmetric => symmetric,
        }
    }

    /// The operator that means NOT this one.
    pub fn negated(self) -> Comparison {
        match self {
            Comparison::Eq => Comparison::Ne,
            Comparison::Ne => Comparison::Eq,
            Comparison::Lt => Comparison::Ge,
            Comparison::Le => Comparison::Gt,
            Comparison::Gt => Comparison::Le,
            Comparison::Ge => Comparison::Lt,
            Comparison::NotDistinct => Comparison::Distinct,
            Comparison::Distinct => Comparison::NotDistinct,
        }
    }

    /// Whether it treats NULL as a value, and so is never NULL itself.
    pub fn is_null_safe(self) -> bool {
        matches!(self, Comparison::NotDistinct | Comparison::Distinct)
    }

    /// Whether it holds of two non-NULL operands that are in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Comparison::Eq | Comparison::NotDistinct => order.is_eq(),
            Comparison::Ne | Comparison::Distinct => order.is_ne(),
            Comparison::Lt => order.is_lt(),
            Comparison::Le => order.is_le(),
            Comparison::Gt => order.is_gt(),
            Comparison::Ge => order.is_ge(),
        }
    }

    /// The operator in standard SQL.
    pub fn symbol(self) -> &'static str {
        match self {
            Comparison::Eq => "=",
            Comparison::Ne => "<>",
            Comparison::Lt => "<",
            Comparison::Le => "<=",
            Comparison::Gt => ">",
            Comparison::Ge => ">=",
            Comparison::NotDistinct => "IS NOT DISTINCT FROM",
            Comparison::Distinct => "IS DISTINCT FROM",
        }
    }
}

impl ScalarOp {
    pub(super) fn volatility(&self) -> Volatility {
        match self {
            ScalarOp::Call { function, .. } => function.volatility(),
            ScalarOp::Parameter(_) => Volatility::Stable,
            _ => Volatility::Immutable,
        }
    }

    pub(super) fn failure(&self, args: &[Expr], ty: &DataType) -> Failure {
        match (self, args) {
            (ScalarOp::Call { function, .. }, _) => function.failure(),
            (ScalarOp::Cast, [arg]) => cast_failure(arg.ty(), ty),
            // The engine may convert an operand in a way that skep cannot see.
            (ScalarOp::Compare(_) | ScalarOp::In | ScalarOp::Case | ScalarOp::Coalesce, _)
                if args.iter().any(|arg| *arg.ty() == DataType::Unknown) =>
            {
                Failure::Partial
            }
            (ScalarOp::Case | ScalarOp::Coalesce, _) if *ty == DataType::Unknown => Failure::Partial,
            (ScalarOp::Compare(_) | ScalarOp::In, [first, others @ ..])
                if args.iter().any(|arg| !arg.ty().is_modelled())
                    && others.iter().any(|arg| arg.ty() != first.ty()) =>
            {
                Failure::Partial
            }
            _ => Failure::Never,
        }
    }

    pub(super) fn cost(&self, args: &[Expr]) -> f64 {
        let on_text = args.first().is_some_and(|arg| *arg.ty() == DataType::Text);
        let step = if on_text { 3.0 } else { 1.0 };
        match self {
            ScalarOp::Column(_) | ScalarOp::Literal(_) | ScalarOp::Parameter(_) | ScalarOp::And | ScalarOp::Or => 0.0,
            ScalarOp::Call { function, .. } => function.cost(),
            // A long list is a hash look-up.
            ScalarOp::In => step * args.len().min(4) as f64,
            _ => step,
        }
    }
}
