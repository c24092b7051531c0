//! The names of result columns that have no alias.
//!
//! Hive numbers them. Spark calls them by its own rendering of the expression, which is followed exactly wherever it
//! gives an identifier.

use std::sync::Arc;

use skep_plan::Dialect;
use sqlparser::ast::{self, AccessExpr, Value};

use crate::bind::Binder;
use crate::bind::block::Naming;
use crate::bind::expr::unparenthesized;
use crate::bind::name::of_expr;

impl Binder<'_> {
    /// The name of the entry at this position of a select list as written.
    pub(in crate::bind) fn hive_name(&self, expr: &ast::Expr, position: usize) -> (Arc<str>, Naming) {
        let expr = unparenthesized(expr);
        let is_hive = self.dialect == Dialect::Hive;
        match (last_name(expr), expr) {
            (Some(name), _) if is_hive => (name.to_lowercase().into(), Naming::Column),
            (Some(name), _) => (name.into(), Naming::Column),
            // Hive's name for one of these depends on its version.
            (None, ast::Expr::Function(call)) if call.over.is_some() => (of_expr(expr).into(), Naming::Text),
            (None, _) if is_hive => (format!("_c{position}").into(), Naming::Alias),
            (None, ast::Expr::Cast { expr: operand, .. }) => match last_name(unparenthesized(operand)) {
                Some(name) => (name.into(), Naming::Alias),
                None => (of_expr(expr).into(), Naming::Text),
            },
            (None, ast::Expr::Value(ast::ValueWithSpan { value: Value::SingleQuotedString(text), .. })) => {
                (text.as_str().into(), Naming::Text)
            }
            (None, ast::Expr::Function(call)) if call.args == ast::FunctionArguments::None => {
                (format!("{}()", call.name).to_lowercase().into(), Naming::Text)
            }
            (None, _) => (of_expr(expr).replace("count_star()", "count(1)").into(), Naming::Text),
        }
    }
}

/// The name with which a column, or a field of anything, ends.
pub(super) fn last_name(expr: &ast::Expr) -> Option<&str> {
    let name = match expr {
        ast::Expr::Identifier(name) => name,
        ast::Expr::CompoundIdentifier(parts) => parts.last()?,
        ast::Expr::CompoundFieldAccess { access_chain, .. } => match access_chain.last()? {
            AccessExpr::Dot(ast::Expr::Identifier(name)) => name,
            _ => return None,
        },
        _ => return None,
    };
    Some(&name.value)
}
