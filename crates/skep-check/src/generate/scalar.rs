//! Scalar expressions, from tables of forms.
//!
//! A form is SQL with holes in braces, and has a weight. Each form has a *subject* type: the result's for [`GENERIC`]
//! and [`SCALAR_SUBQUERIES`], and any for the others.
//!
//! | Hole | Filled by |
//! |---|---|
//! | `{int}`, `{text}`, `{float}`, `{bool}`, `{dec}`, `{date}` | An expression of that type |
//! | `{any}`, `{column}`, `{literal}` | An expression, a column or a constant of the subject type |
//! | `{x}`, `{y}`, `{p}` | A column, an expression or a predicate that is the same throughout the form |
//! | `{query}`, `{values}`, `{value}` | A subquery: any, of one column of the subject type, or mostly of one row too |
//! | `{a\|b}` | One of these texts |

use super::query::Wanted;
use super::scope::{Column, Scope};
use super::types::Type;

pub(super) type Forms = &'static [(usize, &'static str)];

#[rustfmt::skip]
const PREDICATES: Forms = &[
    (14, "{column} {cmp} {literal}"), (8, "{column} = {literal}"), (6, "{column} {cmp} {column}"),
    (8, "{any} {cmp} {any}"), (4, "{any} IS {NULL|NOT NULL}"), (4, "{column} IS {NULL|NOT NULL}"),
    (8, "{bool} AND {bool}"), (7, "{bool} OR {bool}"), (4, "NOT {bool}"),
    (2, "{bool} IS {TRUE|FALSE|NOT TRUE|NOT FALSE}"), (2, "{any} IS {DISTINCT|NOT DISTINCT} FROM {any}"),
    (3, "{any} {IN|NOT IN} ({literal}, {literal}, {any})"), (2, "{any} {BETWEEN|NOT BETWEEN} {any} AND {any}"),
    (3, "{x} {cmp} {literal} {AND|OR} {x} {cmp} {literal}"), (1, "{y} {cmp} {y}"),
    (2, "{x} {IN|NOT IN} ({literal}, {literal}) {AND|OR} {x} {cmp} {literal}"),
    (1, "{x} IS {NULL|NOT NULL} {AND|OR} {x} {cmp} {any}"), (1, "{p} {AND|OR} {NOT |}{p}"),
    (2, "({p} AND {bool}) OR ({p} AND {bool})"),
    (2, "({x} = {literal} AND {bool}) OR ({x} = {literal} AND {bool})"),
    (1, "{x} = {column} AND {x} {cmp} {literal}"),
    (2, "{text} {LIKE|NOT LIKE|ILIKE} {'a%'|'%'|'_'|'a'|'%b'|''}"), (1, "{starts_with|contains}({text}, {text})"),
    (1, "{int} {cmp} {dec}"), (1, "{int} {cmp} {float}"), (1, "{int} {cmp} {3000000000|1.5|-3000000000}"),
    (1, "{int} {+|-} 1 {cmp} {0|2|2147483647}"), (1, "year({date}) {cmp} 2020"), (1, "isnan({float})"),
    // These tell -0.0 from 0.0, or may fail.
    (1, "1 / {float} > 0"), (1, "CAST({text} AS INT) {cmp} {int}"),
];

#[rustfmt::skip]
const INTEGERS: Forms = &[
    (8, "{int} {+|-|*} {int}"), (2, "{int} {%|//} {int}"), (1, "- {int}"), (1, "abs({int})"), (1, "length({text})"),
    (2, "CAST({int} AS {BIGINT|INT|SMALLINT})"), (1, "CAST({bool} AS INT)"), (1, "TRY_CAST({text} AS INT)"),
    (1, "{year|month|day}({date})"), (1, "CASE WHEN {bool} THEN CAST({text} AS INT) ELSE {int} END"),
];

#[rustfmt::skip]
const TEXTS: Forms = &[
    (2, "{text} || {text}"), (2, "{upper|lower|trim}({text})"), (1, "substring({text}, {1|2}, 1)"),
    (1, "concat({text}, {int})"), (1, "CAST({int} AS VARCHAR)"),
];

const FLOATS: Forms =
    &[(4, "{float} {+|-|*|/} {float}"), (1, "- {float}"), (1, "{abs|floor}({float})"), (2, "CAST({int} AS DOUBLE)")];

const DECIMALS: Forms = &[(3, "{dec} {+|-|*} {dec}"), (1, "round({dec}, 1)"), (1, "CAST({int} AS DECIMAL(12, 1))")];

const DATES: Forms = &[(1, "{date} {+|-} {1|365}"), (1, "last_day({date})")];

#[rustfmt::skip]
const GENERIC: Forms = &[
    (4, "coalesce({any}, {any})"), (4, "CASE WHEN {bool} THEN {any} ELSE {any} END"),
    (2, "CASE WHEN {bool} THEN {any} WHEN {bool} THEN {any} END"), (1, "CASE {int} WHEN {int} THEN {any} END"),
    (1, "CASE WHEN {x} IS {NULL|NOT NULL} THEN {any} ELSE {x} END"), (1, "CASE WHEN {bool} THEN {y} ELSE {y} END"),
    (1, "nullif({any}, {any})"), (1, "{greatest|least}({any}, {any})"),
];

#[rustfmt::skip]
const PREDICATE_SUBQUERIES: Forms = &[
    (6, "{EXISTS|NOT EXISTS} ({query})"), (6, "{column} {IN|NOT IN} ({values})"), (1, "{any} {IN|NOT IN} ({values})"),
    (2, "{column} {cmp} {ANY|ALL} ({values})"), (4, "{column} {cmp} ({value})"),
    (1, "{bool} OR {column} IN ({values})"), (1, "{bool} OR EXISTS ({query})"),
];

const SCALAR_SUBQUERIES: Forms =
    &[(4, "{value}"), (1, "coalesce({any}, ({value}))"), (2, "CASE WHEN {bool} THEN ({value}) ELSE {any} END")];

/// What the holes of one form share.
struct Shared {
    subject: Type,
    depth: usize,
    filled: Vec<(&'static str, String)>,
}

impl Scope<'_> {
    /// An expression at most `depth` forms deep, in parentheses unless it is a column or a constant.
    pub fn expr(&self, ty: Type, depth: usize) -> String {
        self.choices.part(|| {
            let [column, literal, own, generic, subquery] = [0, 1, 2, 3, 4];
            let weights = if ty == Type::Bool { [2, 1, 40, 2, 10] } else { [24, 7, 10, 5, 3] };
            let kind = self.choices.weighted(&[column, literal, own, generic, subquery].map(|it| (weights[it], it)));
            let (forms, subject) = match ty {
                _ if kind == literal => return ty.literal(self.choices),
                Type::Bool if kind != column && depth == 0 => (&PREDICATES[..3], self.ty()),
                _ if kind == column || depth == 0 => return self.column(ty).sql.to_string(),
                Type::Bool if kind == subquery && self.may_nest() => (PREDICATE_SUBQUERIES, self.ty()),
                _ if kind == subquery && self.may_nest() => (SCALAR_SUBQUERIES, ty),
                _ if kind == generic => (GENERIC, ty),
                Type::Bool => (PREDICATES, self.ty()),
                Type::Int => (INTEGERS, ty),
                Type::Text => (TEXTS, ty),
                Type::Float => (FLOATS, ty),
                Type::Decimal => (DECIMALS, ty),
                Type::Date => (DATES, ty),
            };
            format!("({})", self.form(forms, subject, depth.saturating_sub(1)))
        })
    }

    pub fn predicate(&self) -> String {
        self.expr(Type::Bool, 2)
    }

    /// A column, or less often something computed.
    pub fn item(&self, ty: Type) -> Column {
        self.choices.part(|| if self.choices.chance(35) { Column::new(self.expr(ty, 2), ty) } else { self.column(ty) })
    }

    /// One of the forms, with its holes filled.
    pub fn form(&self, forms: Forms, subject: Type, depth: usize) -> String {
        let mut shared = Shared { subject, depth, filled: Vec::new() };
        let (mut sql, mut rest) = (String::new(), self.choices.weighted(forms));
        while let Some((before, (hole, after))) = rest.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
        {
            sql.extend([before, &self.fill(hole, &mut shared)]);
            rest = after;
        }
        sql + rest
    }

    fn fill(&self, hole: &'static str, shared: &mut Shared) -> String {
        if let Some((_, sql)) = shared.filled.iter().find(|(name, _)| *name == hole) {
            return sql.clone();
        }
        let Shared { subject, depth, .. } = *shared;
        let sql = match hole {
            "any" | "y" => self.expr(subject, depth),
            "column" | "x" => self.column(subject).sql.to_string(),
            "p" => self.expr(Type::Bool, depth),
            "literal" => subject.literal(self.choices),
            "cmp" => self.choices.pick(&["=", "<", ">", "<=", ">=", "<>"]).to_string(),
            "query" => self.inner().query(Wanted::Any).sql,
            "values" => self.inner().query(Wanted::Types(&[subject])).sql,
            "value" => self.inner().one_value(subject),
            _ => match Type::named(hole) {
                Some(ty) => self.expr(ty, depth),
                None => self.choices.any(hole.split('|')).unwrap_or_default().to_owned(),
            },
        };
        if ["x", "y", "p"].contains(&hole) {
            shared.filled.push((hole, sql.clone()));
        }
        sql
    }
}
