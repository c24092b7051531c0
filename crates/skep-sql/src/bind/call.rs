//! Function calls, in ordinary and in keyword syntax.

use skep_plan::{Expr, Function, TypeError, Volatility};
use sqlparser::ast::{
    self, CeilFloorKind, DateTimeField, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArgumentList, FunctionArguments, NullTreatment, TrimWhereField,
};
use sqlparser::tokenizer::Span;

use super::Binder;
use crate::error::{Fault, Outcome, refuse};
use crate::path::Path;

/// What is written as a call, but is an operator of the plan's.
const CONSTRUCTS: [&str; 5] = ["coalesce", "ifnull", "if", "grouping", "grouping_id"];

/// The parts of a call that some kind of function can take.
pub(super) struct Call<'a> {
    pub syntax: &'a ast::Function,
    /// In lower case.
    pub name: String,
    /// None for `count(*)`.
    pub args: Vec<&'a ast::Expr>,
    pub distinct: bool,
    pub filter: Option<&'a ast::Expr>,
    pub order: &'a [ast::OrderByExpr],
    pub nulls: Option<NullTreatment>,
    pub at: Span,
}

impl<'a> Binder<'a> {
    pub(super) fn function(&mut self, syntax: &'a ast::Function) -> Outcome<Expr> {
        let call = Call::of(syntax)?;
        let declared = self.catalog.function(&call.name);
        if let Some(over) = &syntax.over {
            return self.window(&call, over);
        }
        if declared.is_none() && self.dialect.is_aggregate(&call.name) {
            return self.aggregate(&call);
        }
        if call.distinct || call.filter.is_some() || !call.order.is_empty() || call.nulls.is_some() {
            let message = format!("`{}` is not a known aggregate, so it takes only plain arguments", call.name);
            return Err(Fault::new(message, call.at));
        }
        match (declared, call.name.as_str(), &call.args[..]) {
            (Some(function), _, args) => self.declared_call(function, args),
            (_, "coalesce", args) | (_, "ifnull", args @ [_, _]) => self.coalesce(args),
            (_, "if", &[condition, then, otherwise]) => self.case(None, [(condition, then)], Some(otherwise)),
            (_, "grouping" | "grouping_id", _) => self.grouping_mask(&call),
            (_, name, args) => self.call_on(name, args.iter().copied()),
        }
    }

    /// Calls a built-in function or operator.
    pub(super) fn call_on(&mut self, name: &str, args: impl IntoIterator<Item = &'a ast::Expr>) -> Outcome<Expr> {
        let args = self.exprs(args)?;
        self.call(name, args)
    }

    fn call(&mut self, name: &str, args: Vec<Expr>) -> Outcome<Expr> {
        let call = self.dialect.call(name, args, self.ids).map_err(|error| match error {
            TypeError::UnknownFunction { .. } => self.unknown_function(name),
            other => other.into(),
        })?;
        self.progress.volatile_calls += usize::from(call.is_volatile());
        Ok(call)
    }

    fn declared_call(&mut self, function: &Function, args: &[&'a ast::Expr]) -> Outcome<Expr> {
        let args = self.exprs(args.iter().copied())?;
        let identity = (function.volatility() == Volatility::Volatile).then(|| self.ids.instance());
        self.progress.volatile_calls += usize::from(identity.is_some());
        Ok(Expr::call(function.clone(), args, identity))
    }

    pub(super) fn unknown_function(&self, name: &str) -> Fault {
        if self.dialect.window_names().any(|known| known == name) {
            return Fault::new(format!("`{name}` needs OVER"), Span::empty());
        }
        if CONSTRUCTS.contains(&name) {
            return Fault::new(format!("`{name}` does not take this number of arguments"), Span::empty());
        }
        let mut known: Vec<&str> = self.catalog.functions().map(Function::name).chain(CONSTRUCTS).collect();
        known.extend_from_slice(&self.dialect.window_names().chain(self.dialect.function_names()).collect::<Vec<_>>());
        Fault::unknown("function", name, known, Span::empty())
    }

    /// Binds a function with a syntax of its own, and refuses every other kind of expression.
    pub(super) fn keyword_call(&mut self, expr: &'a ast::Expr) -> Outcome<Expr> {
        use ast::Expr as Sql;
        const WHOLE: CeilFloorKind = CeilFloorKind::DateTimeField(DateTimeField::NoDateTime);
        match expr {
            Sql::Extract { field, syntax: _, expr } => {
                let args = vec![Expr::text(field.to_string().to_lowercase().trim_matches('\'')), self.expr(expr)?];
                self.call("date_part", args)
            }
            Sql::Ceil { expr, field } if *field == WHOLE => self.call_on("ceil", [&**expr]),
            Sql::Floor { expr, field } if *field == WHOLE => self.call_on("floor", [&**expr]),
            Sql::Position { expr, r#in } => self.call_on("strpos", [&**r#in, expr]),
            Sql::Substring { expr, substring_from, substring_for, special: _, shorthand: _ } => {
                let mut args = vec![self.expr(expr)?];
                args.push(substring_from.as_deref().map_or(Ok(Expr::int(1)), |from| self.expr(from))?);
                args.extend(self.exprs(substring_for.as_deref())?);
                self.call("substring", args)
            }
            Sql::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    None | Some(TrimWhereField::Both) => "trim",
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                };
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.call_on(name, std::iter::once(&**expr).chain(characters))
            }
            _ => Err(Fault::unsupported(construct(expr), Span::empty())),
        }
    }
}

impl<'a> Call<'a> {
    fn of(syntax: &'a ast::Function) -> Outcome<Call<'a>> {
        let ast::Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment, over: _ } =
            syntax;
        let Path { schema, name, at } = Path::of(name)?;
        let unsupported = [
            (!schema.is_empty(), "a qualified function name"),
            (*uses_odbc_syntax, "an ODBC escape"),
            (*parameters != FunctionArguments::None, "a second list of arguments"),
            (!within_group.is_empty(), "WITHIN GROUP"),
        ];
        refuse(&unsupported, at)?;
        let (name, filter, nulls) = (name.to_ascii_lowercase(), filter.as_deref(), *null_treatment);
        let mut call = Call { syntax, name, args: Vec::new(), distinct: false, filter, order: &[], nulls, at };
        match args {
            FunctionArguments::None => {}
            FunctionArguments::List(list) => call.take_arguments(list)?,
            FunctionArguments::Subquery(_) => return Err(Fault::unsupported("a query as a function's argument", at)),
        }
        Ok(call)
    }

    fn take_arguments(&mut self, list: &'a FunctionArgumentList) -> Outcome<()> {
        let FunctionArgumentList { duplicate_treatment, args, clauses } = list;
        self.distinct = *duplicate_treatment == Some(DuplicateTreatment::Distinct);
        let counts_rows = self.name == "count" && args.len() == 1 && !self.distinct;
        for arg in args {
            match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.args.push(expr),
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if counts_rows => {}
                FunctionArg::Unnamed(_) => return Err(Fault::unsupported("`*` anywhere but in count(*)", self.at)),
                FunctionArg::Named { .. } | FunctionArg::ExprNamed { .. } => {
                    return Err(Fault::unsupported("a named argument", self.at));
                }
            }
        }
        for clause in clauses {
            match clause {
                FunctionArgumentClause::OrderBy(order) => self.order = order,
                FunctionArgumentClause::IgnoreOrRespectNulls(nulls) => self.nulls = Some(*nulls),
                other => return Err(Fault::unsupported(format_args!("`{other}` among a call's arguments"), self.at)),
            }
        }
        Ok(())
    }
}

/// What to call an expression that is refused.
fn construct(expr: &ast::Expr) -> String {
    use ast::Expr as Sql;
    let name = match expr {
        Sql::Tuple(_) => "a row value",
        Sql::Array(_) => "a list value",
        Sql::Struct { .. } | Sql::Dictionary(_) => "a struct value",
        Sql::Map(_) => "a map value",
        Sql::CompoundFieldAccess { .. } | Sql::JsonAccess { .. } => "a subscript or a field access",
        Sql::Collate { .. } => "COLLATE",
        Sql::AtTimeZone { .. } => "AT TIME ZONE",
        Sql::SimilarTo { .. } => "SIMILAR TO",
        Sql::Like { .. } | Sql::ILike { .. } => "LIKE ANY",
        Sql::Overlay { .. } => "OVERLAY",
        Sql::Lambda(_) => "a lambda",
        _ => return format!("`{}`", expr.to_string().chars().take(60).collect::<String>()),
    };
    name.to_owned()
}
