//! The expressions that mean something else than in DuckDB, or that only one side has.

use skep_plan::{DataType, Dialect, Expr};
use sqlparser::ast::{self, BinaryOperator, NullTreatment, TrimWhereField, Value};
use sqlparser::tokenizer::Span;

use super::name::last_name;
use crate::bind::Binder;
use crate::bind::call::Call;
use crate::bind::expr::unparenthesized;
use crate::bind::nested::{HOLE, template};
use crate::error::{Fault, Outcome};

/// The functions whose last argument may say that they ignore NULLs.
const PICKING: [&str; 5] = ["any_value", "first", "first_value", "last", "last_value"];

/// What becomes of the units that an interval is written in. In Spark they are part of its type.
#[derive(Clone, Copy, PartialEq)]
enum Units {
    /// They may show in a result's type, its text or a cast.
    Show,
    /// It only moves a date or a timestamp.
    Vanish,
}

impl<'a> Binder<'a> {
    /// Binds such an expression, and gives `None` for any other.
    pub(in crate::bind) fn hive_expr(&mut self, expr: &'a ast::Expr) -> Outcome<Option<Expr>> {
        use ast::Expr as Sql;
        let bound = match expr {
            Sql::Identifier(name) if name.value.eq_ignore_ascii_case("grouping__id") => self.grouping_id(name.span),
            Sql::Interval(interval) => self.hive_interval(interval, Units::Show),
            Sql::BinaryOp { left, op: op @ (BinaryOperator::Plus | BinaryOperator::Minus), right }
                if let Sql::Interval(interval) = unparenthesized(right) =>
            {
                let moved = self.expr(left)?;
                let units = if matches!(moved.ty(), DataType::Date | DataType::Timestamp) {
                    Units::Vanish
                } else {
                    Units::Show
                };
                let interval = self.hive_interval(interval, units)?;
                self.call(if *op == BinaryOperator::Plus { "+" } else { "-" }, vec![moved, interval])
            }
            Sql::RLike { negated, expr, pattern, regexp: _ } => {
                self.call_on("rlike", [&**expr, pattern]).map(|test| if *negated { !test } else { test })
            }
            Sql::BinaryOp { left, op, right } => match shift(op) {
                Some(function) => self.call_on(function, [&**left, right]),
                None => return Ok(None),
            },
            Sql::Position { expr, r#in } => self.call_on("locate", [&**expr, r#in]),
            // The parser reads `trim(a, b)` as DuckDB does, but here the characters come first.
            Sql::Trim { trim_where: None, trim_what: None, expr, trim_characters: Some(more) } => {
                self.call_on("trim", std::iter::once(&**expr).chain(more))
            }
            Sql::Trim { trim_where, trim_what: Some(characters), expr, trim_characters: None } => {
                let side = trim_where.unwrap_or(TrimWhereField::Both);
                template(format!("trim({side} ({HOLE}) FROM {HOLE})"), self.exprs([&**characters, expr])?)
            }
            Sql::Tuple(fields) if self.dialect == Dialect::Hive => self.call_on("struct", fields),
            Sql::Tuple(fields) => self.named_struct(fields),
            Sql::Array(_) => Err(Fault::unsupported("a list in brackets", Span::empty())),
            Sql::SimilarTo { .. } => Err(Fault::unsupported("SIMILAR TO", Span::empty())),
            _ => return Ok(None),
        };
        bound.map(Some)
    }

    /// Spark's `struct(..)` names a field after its column, which may come to have another name.
    pub(in crate::bind) fn named_struct(&mut self, fields: impl IntoIterator<Item = &'a ast::Expr>) -> Outcome<Expr> {
        let mut args = Vec::new();
        for (position, field) in fields.into_iter().enumerate() {
            let name = last_name(unparenthesized(field)).map_or(format!("col{}", position + 1), str::to_owned);
            args.extend([Expr::text(&name), self.expr(field)?]);
        }
        self.call("named_struct", args)
    }

    /// The arguments of an aggregate or a window function, and whether it is left to ignore NULLs. An aggregate says
    /// so by one more argument, and a window function by a clause.
    pub(in crate::bind) fn picking_arguments(
        &mut self,
        call: &Call<'a>,
    ) -> Outcome<(Vec<Expr>, Option<NullTreatment>)> {
        let mut args = self.exprs(call.args.iter().copied())?;
        if !self.dialect.descends_from_hive() || !PICKING.contains(&&*call.name) {
            return Ok((args, call.nulls));
        }
        let ignores = call.nulls == Some(NullTreatment::IgnoreNulls);
        if call.syntax.over.is_none() || !matches!(&*call.name, "first_value" | "last_value") {
            args.extend(ignores.then(|| Expr::boolean(true)));
            return Ok((args, None));
        }
        let is_flag = matches!(&args[..], [_, flag] if *flag.ty() == DataType::Boolean && flag.as_literal().is_some());
        let ignores = args.pop_if(|_| is_flag).is_some_and(|flag| flag.is_true()) || ignores;
        Ok((args, ignores.then_some(NullTreatment::IgnoreNulls)))
    }

    /// An interval that no value of the plan's stands for is carried as written.
    fn hive_interval(&mut self, interval: &'a ast::Interval, units: Units) -> Outcome<Expr> {
        let is_plain = |text: &str| text.chars().all(|ch| ch.is_ascii_alphanumeric() || " +-.:".contains(ch));
        let text = match &*interval.value {
            ast::Expr::Value(ast::ValueWithSpan { value: Value::SingleQuotedString(text), .. }) => Some(text),
            _ => None,
        };
        match (text.filter(|text| is_plain(text)), &interval.leading_field, &interval.last_field) {
            (Some(text), None, _) => {
                let words: Vec<_> = text.split_whitespace().map(str::to_uppercase).collect();
                let is_as_printed =
                    matches!(&words[..], [_, unit] if ["MONTH", "DAY"].contains(&unit.trim_end_matches('S')));
                let is_exact = is_as_printed || units == Units::Vanish || self.dialect == Dialect::Hive;
                self.dialect.interval(text).ok().filter(|_| is_exact).map_or_else(|| written_interval(&words), Ok)
            }
            (Some(text), Some(first), Some(last)) => {
                template(format!("INTERVAL '{text}' {first} TO {last}"), Vec::new())
            }
            (None, Some(unit), None) if self.dialect == Dialect::Hive => {
                template(format!("INTERVAL ({HOLE}) {unit}"), vec![self.expr(&interval.value)?])
            }
            _ => Err(Fault::unsupported("this form of INTERVAL", Span::empty())),
        }
    }
}

/// An interval of counts and their units, carried as written.
fn written_interval(words: &[String]) -> Outcome<Expr> {
    let (pairs, rest) = words.as_chunks::<2>();
    if pairs.is_empty() || !rest.is_empty() || !pairs.iter().all(|[_, unit]| unit.chars().all(char::is_alphabetic)) {
        return Err(Fault::unsupported("this form of INTERVAL", Span::empty()));
    }
    let parts: String = pairs.iter().map(|[count, unit]| format!(" '{count}' {unit}")).collect();
    template(format!("INTERVAL{parts}"), Vec::new())
}

fn shift(op: &BinaryOperator) -> Option<&'static str> {
    match op {
        BinaryOperator::PGBitwiseShiftLeft => Some("shiftleft"),
        BinaryOperator::PGBitwiseShiftRight => Some("shiftright"),
        BinaryOperator::Custom(_) => Some("shiftrightunsigned"),
        _ => None,
    }
}
