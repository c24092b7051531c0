//! Finding columns by name, and typing formulas.

use std::sync::Arc;

use recursive::recursive;

use super::formula::Form;
use super::{Formula, PlanBuilder, Result};
use crate::spelling::nearest;
use crate::{ColumnId, Definition, Expr, PlanError, Volatility};

/// A column, under the name that formulas know it by.
#[derive(Clone, Debug)]
pub(super) struct Field {
    pub table: Option<Arc<str>>,
    pub name: Arc<str>,
    pub column: ColumnId,
}

impl Field {
    pub fn of(self, table: &str) -> Field {
        Field { table: Some(table.into()), ..self }
    }

    fn full_name(&self) -> String {
        self.table.as_ref().map_or_else(|| self.name.to_string(), |table| format!("{table}.{}", self.name))
    }

    fn answers_to(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name) || name.contains('.') && self.full_name().eq_ignore_ascii_case(name)
    }
}

pub(super) fn unknown<'a>(what: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> PlanError {
    let nearest = nearest(name, known, name.len().div_ceil(3)).map(str::to_owned);
    PlanError::UnknownName { what, name: name.to_owned(), nearest }
}

impl PlanBuilder<'_> {
    /// The column of this name among `fields`, or else in the nearest enclosing `Apply` that has one.
    fn find<'f>(&'f self, name: &str, fields: &'f [Field]) -> Result<&'f Field> {
        let scopes = || [fields].into_iter().chain(self.outer.iter().rev().map(Vec::as_slice));
        for scope in scopes() {
            let found: Vec<_> = scope.iter().filter(|field| field.answers_to(name)).collect();
            let Some(first) = found.first() else { continue };
            if found.iter().all(|field| field.column == first.column) {
                return Ok(first);
            }
            let candidates = found.iter().map(|field| field.full_name()).collect();
            return Err(PlanError::AmbiguousName { name: name.to_owned(), candidates });
        }
        let known: Vec<_> = scopes().flatten().flat_map(|field| [field.name.to_string(), field.full_name()]).collect();
        Err(unknown("column", name, known.iter().map(String::as_str)))
    }

    pub(super) fn exprs(&self, formulas: impl IntoIterator<Item = Formula>, fields: &[Field]) -> Result<Vec<Expr>> {
        formulas.into_iter().map(|formula| self.expr(&formula, fields)).collect()
    }

    pub(super) fn condition(&self, formula: &Formula, fields: &[Field]) -> Result<Expr> {
        Ok(self.dialect().condition(self.expr(formula, fields)?)?)
    }

    /// A column with the formula's value: one of `fields` if it is just that, and otherwise a new one.
    pub(super) fn define(&self, formula: &Formula, fields: &[Field]) -> Result<(Field, Definition)> {
        let expr = self.expr(formula, fields)?;
        let read = if let Form::Column(name) = &formula.form { Some(self.find(name, fields)?) } else { None };
        let own = read.filter(|read| fields.iter().any(|field| field.column == read.column));
        let field = match (own, &formula.name) {
            (Some(own), None) => own.clone(),
            (Some(own), Some(name)) => Field { table: None, name: name.clone(), column: own.column },
            (None, Some(name)) => self.field(name, expr.ty()),
            (None, None) => self.field(read.map_or("expr", |read| &read.name), expr.ty()),
        };
        Ok((field.clone(), Definition { column: field.column, expr }))
    }

    #[recursive]
    pub(super) fn expr(&self, formula: &Formula, fields: &[Field]) -> Result<Expr> {
        let dialect = self.dialect();
        let mut args = formula.args.iter().map(|arg| self.expr(arg, fields)).collect::<Result<Vec<_>>>()?;
        let conditions =
            |args: Vec<Expr>| args.into_iter().map(|arg| Ok(dialect.condition(arg)?)).collect::<Result<Vec<_>>>();
        // The constructors of `Formula` give each form its number of arguments.
        Ok(match &formula.form {
            Form::Column(name) => self.ids.borrow().expr(self.find(name, fields)?.column),
            Form::Typed(expr) => expr.clone(),
            Form::Call(name) => self.call(name, args)?,
            Form::Compare(comparison) => dialect.compare(*comparison, args.remove(0), args.remove(0))?,
            Form::Cast(ty) => dialect.cast(args.remove(0), ty.clone())?,
            Form::TryCast(ty) => {
                dialect.cast(args[0].clone(), ty.clone()).map(|_| args.remove(0).try_cast(ty.clone()))?
            }
            Form::In => dialect.in_list(args.remove(0), args)?,
            Form::IsNull => args.remove(0).is_null(),
            Form::IsNotNull => args.remove(0).is_not_null(),
            Form::Not => !dialect.condition(args.remove(0))?,
            Form::And => Expr::and(conditions(args)?),
            Form::Or => Expr::or(conditions(args)?),
            Form::Case => {
                let branches = args.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect();
                dialect.case(branches, args.remove(args.len() - 1))?
            }
            Form::Coalesce => {
                let mut args = dialect.unify(args)?;
                args.remove(0).coalesce(args)
            }
        })
    }

    fn call(&self, name: &str, args: Vec<Expr>) -> Result<Expr> {
        let Some(declared) = self.catalog.function(name) else {
            return Ok(self.dialect().call(name, args, &mut self.ids.borrow_mut())?);
        };
        let identity = (declared.volatility() == Volatility::Volatile).then(|| self.instance());
        Ok(Expr::call(declared.clone(), args, identity))
    }
}
