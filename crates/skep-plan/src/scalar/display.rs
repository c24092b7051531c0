//! Expressions as compact text for people. It reads like SQL, but leaves out the types of literals.

use std::fmt::{self, Display, Formatter};

use recursive::recursive;

use crate::value::RealText;
use crate::{ColumnId, DataType, Expr, Float, Function, Role, ScalarOp, Syntax, Value};

impl Expr {
    /// Shows the expression with as few parentheses as it needs, calling each column by `name`.
    pub fn display<'a>(&'a self, name: &'a dyn Fn(ColumnId) -> String) -> impl Display + 'a {
        Shown { expr: self, name, least: Precedence::Or }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Concatenation,
    Sum,
    Product,
    Sign,
    Atom,
}

impl Precedence {
    fn of(expr: &Expr) -> Precedence {
        match expr.parts() {
            (ScalarOp::Or, _) => Precedence::Or,
            (ScalarOp::And, _) => Precedence::And,
            (ScalarOp::Not, [arg]) if takes_inner_not(arg) => Precedence::Comparison,
            (ScalarOp::Not, _) => Precedence::Not,
            (ScalarOp::Compare(_) | ScalarOp::In | ScalarOp::IsNull | ScalarOp::IsNotNull, _) => Precedence::Comparison,
            (ScalarOp::Call { function, .. }, _) => match (function.syntax(), function.name()) {
                (Syntax::Infix, "+" | "-") => Precedence::Sum,
                (Syntax::Infix, "*" | "/" | "//" | "%") => Precedence::Product,
                (Syntax::Infix, _) => Precedence::Concatenation,
                (Syntax::Prefix, _) => Precedence::Sign,
                (Syntax::Like, _) => Precedence::Comparison,
                _ => Precedence::Atom,
            },
            _ => Precedence::Atom,
        }
    }

    /// What the right operand of a left-associative operator needs.
    fn tighter(self) -> Precedence {
        match self {
            Precedence::Concatenation => Precedence::Sum,
            Precedence::Sum => Precedence::Product,
            _ => Precedence::Sign,
        }
    }
}

/// Whether the negation is written `NOT IN` or `NOT LIKE`.
fn takes_inner_not(expr: &Expr) -> bool {
    match expr.op() {
        ScalarOp::Call { function, .. } => function.syntax() == Syntax::Like,
        op => *op == ScalarOp::In,
    }
}

/// An expression in a place where anything looser than `least` needs parentheses.
#[derive(Clone, Copy)]
struct Shown<'a> {
    expr: &'a Expr,
    name: &'a dyn Fn(ColumnId) -> String,
    least: Precedence,
}

impl Display for Shown<'_> {
    #[recursive]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if Precedence::of(self.expr) < self.least { write!(f, "({})", self.free(self.expr)) } else { self.write(f, "") }
    }
}

impl<'a> Shown<'a> {
    fn at(self, least: Precedence, expr: &'a Expr) -> Shown<'a> {
        Shown { expr, least, ..self }
    }

    fn free(self, expr: &'a Expr) -> Shown<'a> {
        self.at(Precedence::Or, expr)
    }

    fn operand(self, expr: &'a Expr) -> Shown<'a> {
        self.at(Precedence::Concatenation, expr)
    }

    fn list(self, least: Precedence, items: &'a [Expr], separator: &'a str) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            items.iter().enumerate().try_for_each(|(index, item)| {
                write!(f, "{}{}", if index == 0 { "" } else { separator }, self.at(least, item))
            })
        })
    }

    fn arguments(self, items: &'a [Expr]) -> impl Display + 'a {
        self.list(Precedence::Or, items, ", ")
    }

    fn write(self, f: &mut Formatter<'_>, not: &str) -> fmt::Result {
        let ty = self.expr.ty();
        match self.expr.parts() {
            (ScalarOp::Column(column), _) => f.write_str(&(self.name)(*column)),
            (ScalarOp::Parameter(name), _) => write!(f, "${name}"),
            (ScalarOp::Literal(value), _) => write_literal(f, value, ty),
            (ScalarOp::Compare(comparison), [left, right]) => {
                write!(f, "{} {} {}", self.operand(left), comparison.symbol(), self.operand(right))
            }
            (ScalarOp::In, [needle, items @ ..]) => {
                write!(f, "{} {not}IN ({})", self.operand(needle), self.arguments(items))
            }
            (ScalarOp::IsNull, [arg]) => write!(f, "{} IS NULL", self.operand(arg)),
            (ScalarOp::IsNotNull, [arg]) => write!(f, "{} IS NOT NULL", self.operand(arg)),
            (ScalarOp::Not, [arg]) if takes_inner_not(arg) => self.free(arg).write(f, "NOT "),
            (ScalarOp::Not, [arg]) => write!(f, "NOT {}", self.operand(arg)),
            (ScalarOp::And, args) => self.list(Precedence::Not, args, " AND ").fmt(f),
            (ScalarOp::Or, args) => self.list(Precedence::And, args, " OR ").fmt(f),
            (ScalarOp::Case, [branches @ .., otherwise]) => self.write_case(f, branches, otherwise),
            (ScalarOp::Coalesce, args) => write!(f, "coalesce({})", self.arguments(args)),
            (ScalarOp::Cast, [arg]) => write!(f, "CAST({} AS {ty})", self.free(arg)),
            (ScalarOp::TryCast, [arg]) => write!(f, "TRY_CAST({} AS {ty})", self.free(arg)),
            (ScalarOp::Call { function, .. }, args) => self.write_call(f, function, args, not),
            (op, args) => write!(f, "{op:?}({})", self.arguments(args)),
        }
    }

    fn write_case(self, f: &mut Formatter<'_>, branches: &'a [Expr], otherwise: &'a Expr) -> fmt::Result {
        f.write_str("CASE")?;
        for [condition, result] in branches.as_chunks().0 {
            write!(f, " WHEN {} THEN {}", self.free(condition), self.free(result))?;
        }
        if otherwise.as_literal() != Some(&Value::Null) {
            write!(f, " ELSE {}", self.free(otherwise))?;
        }
        f.write_str(" END")
    }

    fn write_call(self, f: &mut Formatter<'_>, function: &Function, args: &'a [Expr], not: &str) -> fmt::Result {
        let name = function.name();
        match (function.syntax(), args) {
            (Syntax::Infix, [left, right]) => {
                let own = Precedence::of(self.expr);
                write!(f, "{} {name} {}", self.at(own, left), self.at(own.tighter(), right))
            }
            // Two minus signs in a row would read as a comment.
            (Syntax::Prefix, [arg]) if function.role() == Some(Role::Negate) && arg.as_literal().is_some() => {
                write!(f, "{name}({})", self.free(arg))
            }
            (Syntax::Prefix, [arg]) => write!(f, "{name}{}", self.at(Precedence::Atom, arg)),
            (Syntax::Like, [text, pattern, escape @ ..]) => {
                write!(f, "{} {not}{} {}", self.operand(text), name.to_uppercase(), self.operand(pattern))?;
                escape.iter().try_for_each(|escape| write!(f, " ESCAPE {}", self.operand(escape)))
            }
            (Syntax::Template, _) => name.split(Syntax::HOLE).enumerate().try_for_each(|(position, piece)| {
                f.write_str(piece)?;
                args.get(position).map_or(Ok(()), |arg| self.at(Precedence::Atom, arg).fmt(f))
            }),
            (Syntax::Keyword, []) => f.write_str(name),
            _ => write!(f, "{name}({})", self.arguments(args)),
        }
    }
}

fn write_literal(f: &mut Formatter<'_>, value: &Value, ty: &DataType) -> fmt::Result {
    match value {
        Value::Boolean(holds) => f.write_str(if *holds { "TRUE" } else { "FALSE" }),
        Value::Float(Float(number)) if *ty == DataType::Real => RealText(*number as f32).fmt(f),
        Value::Text(text) => write!(f, "'{}'", text.replace('\'', "''").replace('\n', "\\n")),
        Value::Date(_) | Value::Timestamp(_) | Value::Interval(_) => write!(f, "{ty} '{value}'"),
        _ => value.fmt(f),
    }
}
