//! The scalar semantics of Hive, and of Spark, which began as a copy of them.
//!
//! Types follow Spark 4 and Hive 4. A value is known for Hive only where version 2.3 agrees.

mod aggregate;
mod arithmetic;
mod cast;
mod coercion;
mod kernel;
mod literal;
mod signature;
mod table;

use std::sync::LazyLock;

pub(super) use literal::is_typed_by_value;

use super::row::{Kind, Table};
use super::semantics::{Meeting, Operand, Semantics, Typed};
use crate::{AggregateFunction, DataType, Dialect, EvalError, Expr, Value};

/// The most digits that a decimal has.
const MAX_PRECISION: u8 = 38;

/// One of the three dialects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Variant {
    /// Spark in ANSI mode, where what has no value is an error.
    Ansi,
    /// Spark with ANSI mode off, where it wraps around or is NULL.
    Legacy,
    /// Hive, which is as lenient.
    Hive,
}

impl Variant {
    fn dialect(self) -> Dialect {
        match self {
            Variant::Ansi => Dialect::Spark,
            Variant::Legacy => Dialect::SparkLegacy,
            Variant::Hive => Dialect::Hive,
        }
    }

    fn is_spark(self) -> bool {
        self != Variant::Hive
    }
}

impl Semantics for Variant {
    fn functions(&self) -> &'static Table {
        static TABLES: [LazyLock<Table>; 3] = [
            LazyLock::new(|| Table::new(table::rows(Variant::Ansi))),
            LazyLock::new(|| Table::new(table::rows(Variant::Legacy))),
            LazyLock::new(|| Table::new(table::rows(Variant::Hive))),
        ];
        &TABLES[*self as usize]
    }

    fn lists_every_overload(&self) -> bool {
        false
    }

    fn is_pliable(&self, operand: Operand) -> bool {
        coercion::decimal_digits(*self, operand) != coercion::digits(*self, operand.ty)
    }

    fn implicit_cost(&self, arg: Operand, parameter: Kind) -> Option<u32> {
        coercion::implicit_cost(*self, arg.ty, parameter)
    }

    fn combine(&self, meeting: Meeting, left: Operand, right: Operand) -> Option<DataType> {
        coercion::combine(*self, meeting, left, right)
    }

    fn has_cast(&self, from: &DataType, to: &DataType) -> bool {
        cast::exists(*self, from, to)
    }

    fn cast(&self, value: &Value, from: &DataType, to: &DataType) -> Result<Value, EvalError> {
        cast::convert(*self, value, from, to)
    }

    fn number(&self, text: &str) -> Option<Expr> {
        literal::number(*self, text)
    }

    fn aggregate(&self, name: &str) -> Option<AggregateFunction> {
        aggregate::named(*self, name)
    }

    fn aggregate_names(&self) -> Vec<&'static str> {
        aggregate::names(*self)
    }

    fn type_aggregate(&self, function: AggregateFunction, args: &[Expr]) -> Option<(AggregateFunction, Typed)> {
        aggregate::typed(*self, function, args)
    }
}
