//! Where a piece of syntax starts. The parser's own `span()` walks the whole tree, recursively, and has gaps.

use sqlparser::ast::{Expr, ObjectName, SetExpr};
use sqlparser::tokenizer::Span;

/// The first token of an expression whose place the parser keeps; empty if there is none.
pub(crate) fn expr_place(mut expr: &Expr) -> Span {
    loop {
        expr = match expr {
            Expr::Identifier(name) => return name.span,
            Expr::CompoundIdentifier(names) => return Span::union_iter(names.iter().map(|name| name.span)),
            Expr::Value(value) => return value.span,
            Expr::TypedString(literal) => return literal.value.span,
            Expr::Function(call) => return name_place(&call.name),
            Expr::Case { case_token: token, .. } | Expr::Wildcard(token) => return token.0.span,
            Expr::Exists { subquery, .. } | Expr::Subquery(subquery) => return body_place(&subquery.body),
            Expr::Tuple(items) if !items.is_empty() => &items[0],
            Expr::Array(array) if !array.elem.is_empty() => &array.elem[0],
            Expr::Interval(interval) => &interval.value,
            Expr::BinaryOp { left, .. } | Expr::AnyOp { left, .. } | Expr::AllOp { left, .. } => left,
            Expr::IsDistinctFrom(left, _) | Expr::IsNotDistinctFrom(left, _) => left,
            Expr::Nested(inner) | Expr::IsNull(inner) | Expr::IsNotNull(inner) => inner,
            Expr::IsTrue(inner) | Expr::IsNotTrue(inner) | Expr::IsFalse(inner) | Expr::IsNotFalse(inner) => inner,
            Expr::IsUnknown(inner) | Expr::IsNotUnknown(inner) => inner,
            Expr::CompoundFieldAccess { root: expr, .. }
            | Expr::JsonAccess { value: expr, .. }
            | Expr::AtTimeZone { timestamp: expr, .. }
            | Expr::In { expr, .. }
            | Expr::Between { expr, .. }
            | Expr::Like { expr, .. }
            | Expr::ILike { expr, .. }
            | Expr::SimilarTo { expr, .. }
            | Expr::UnaryOp { expr, .. }
            | Expr::Cast { expr, .. }
            | Expr::Extract { expr, .. }
            | Expr::Ceil { expr, .. }
            | Expr::Floor { expr, .. }
            | Expr::Position { expr, .. }
            | Expr::Substring { expr, .. }
            | Expr::Trim { expr, .. }
            | Expr::Overlay { expr, .. }
            | Expr::Collate { expr, .. } => expr,
            _ => return Span::empty(),
        };
    }
}

/// The first SELECT of a query, or its first row of values.
pub(crate) fn body_place(mut body: &SetExpr) -> Span {
    loop {
        body = match body {
            SetExpr::Select(select) => return select.select_token.0.span,
            SetExpr::Values(values) => {
                return values.rows.first().map_or(Span::empty(), |row| row.opening_token.0.span);
            }
            SetExpr::Query(inner) => &inner.body,
            SetExpr::SetOperation { left, .. } => left,
            _ => return Span::empty(),
        };
    }
}

/// The whole of a qualified name.
pub(crate) fn name_place(name: &ObjectName) -> Span {
    Span::union_iter(name.0.iter().filter_map(|part| part.as_ident()).map(|part| part.span))
}
