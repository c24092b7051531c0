//! Expressions as prefix calls over positions.

use recursive::recursive;

use super::node::Field;
use super::{Layout, commas};
use crate::{ColumnId, DataType, Expr, ScalarOp, Syntax, Value};

impl Layout<'_> {
    #[recursive]
    pub(super) fn expr(&self, expr: &Expr, input: &[Field]) -> String {
        let call = |name: &str| format!("{name}({})", self.exprs(expr.args(), input));
        match expr.op() {
            ScalarOp::Column(column) => self.column(*column, input),
            ScalarOp::Literal(value) => literal(value, expr.ty()),
            ScalarOp::Parameter(name) => format!("?{name}"),
            ScalarOp::Compare(comparison) => call(comparison.symbol()),
            ScalarOp::In => call("IN"),
            ScalarOp::IsNull => call("IS NULL"),
            ScalarOp::IsNotNull => call("IS NOT NULL"),
            ScalarOp::Not => call("NOT"),
            ScalarOp::And => call("AND"),
            ScalarOp::Or => call("OR"),
            ScalarOp::Case => call("CASE"),
            ScalarOp::Coalesce => call("COALESCE"),
            ScalarOp::Cast => format!("{}:{}", call("CAST"), type_name(expr.ty())),
            ScalarOp::TryCast => format!("{}:{}", call("TRY_CAST"), type_name(expr.ty())),
            ScalarOp::Call { function, .. } => match function.syntax() {
                Syntax::Like => call(&function.name().to_uppercase()),
                Syntax::Template => expr.display(&|column| self.column(column, input)).to_string(),
                _ => call(function.name()),
            },
        }
    }

    pub(super) fn exprs(&self, exprs: &[Expr], input: &[Field]) -> String {
        commas(exprs.iter().map(|expr| self.expr(expr, input)))
    }

    /// A column that the input lacks is an enclosing query's.
    pub(super) fn column(&self, column: ColumnId, input: &[Field]) -> String {
        Field::position(input, column)
            .map_or_else(|| format!("$cor0.{}", self.field(column).name), |at| format!("${at}"))
    }
}

/// A literal has its type after it, unless that is the one which its spelling implies.
fn literal(value: &Value, ty: &DataType) -> String {
    match (value, ty) {
        (Value::Null, _) => format!("null:{}", type_name(ty)),
        (Value::Text(text), _) => format!("_UTF-16LE'{}'", text.replace('\'', "''")),
        (_, DataType::Boolean | DataType::Int | DataType::Date) => value.to_string(),
        _ => format!("{value}:{}", type_name(ty)),
    }
}

fn type_name(ty: &DataType) -> String {
    match ty {
        DataType::Text => "VARCHAR(2147483647) CHARACTER SET \"UTF-16LE\"".to_owned(),
        DataType::Decimal { precision, scale } => format!("DECIMAL({precision}, {scale})"),
        DataType::Real => "FLOAT".to_owned(),
        DataType::Timestamp => "TIMESTAMP(9)".to_owned(),
        _ => ty.to_string(),
    }
}
