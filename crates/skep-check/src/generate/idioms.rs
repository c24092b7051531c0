//! Shapes of query that reports are made of, and that the general shapes seldom hit upon.

use super::query::{Wanted, select};
use super::scope::{Column, Rows, Scope};
use super::types::Type;

/// Each gives its own columns, of which [`idiom`] selects.
const IDIOMS: &[fn(&Scope<'_>) -> Rows] = &[
    page,
    page_of_a_page,
    filter_of_sorted_rows,
    page_of_a_left_join,
    constant_rows,
    nested_intersect,
    totals,
    twice,
    chain_of_outer_joins,
    join_at_a_looked_up_value,
];

pub(super) fn idiom(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let rows = scope.choices.pick(IDIOMS)(scope).enclosed();
    if matches!(wanted, Wanted::Any) && scope.choices.chance(60) {
        return select("", &rows.columns, &format!("FROM {} {}", rows.sql, scope.name("q")));
    }
    let rows = scope.aliased(&rows);
    select("", &scope.over(&rows.columns).items(wanted), &format!("FROM {}", rows.sql))
}

fn table(scope: &Scope<'_>) -> Rows {
    scope.count_table();
    scope.aliased(scope.choices.pick(&scope.sources))
}

/// ORDER BY and LIMIT on those columns that are not strings, which can then be read late.
fn first_rows(scope: &Scope<'_>, columns: &[Column]) -> String {
    let keys: Vec<&str> = columns.iter().filter(|column| column.ty != Type::Text).map(|column| &*column.sql).collect();
    let order = if keys.is_empty() { String::new() } else { format!("ORDER BY {} ", keys.join(", ")) };
    format!("{order}{}", scope.choices.pick(&["LIMIT 2", "LIMIT 3 OFFSET 1", "LIMIT 1"]))
}

fn page(scope: &Scope<'_>) -> Rows {
    let source = scope.source();
    select("", &source.columns, &format!("FROM {} {}", source.sql, first_rows(scope, &source.columns)))
}

fn page_of_a_page(scope: &Scope<'_>) -> Rows {
    let inner = scope.aliased(&page(scope).enclosed());
    select("", &inner.columns, &format!("FROM {} {}", inner.sql, first_rows(scope, &inner.columns)))
}

fn filter_of_sorted_rows(scope: &Scope<'_>) -> Rows {
    let source = table(scope);
    let limit = scope.choices.pick(&["", "OFFSET 0", "LIMIT 2"]);
    let sorted = select("", &source.columns, &format!("FROM {} ORDER BY 1 {limit}", source.sql));
    let inner = scope.aliased(&sorted.enclosed());
    select("", &inner.columns, &format!("FROM {} WHERE {}", inner.sql, scope.over(&inner.columns).predicate()))
}

fn page_of_a_left_join(scope: &Scope<'_>) -> Rows {
    let (left, right) = (table(scope), table(scope));
    let both = [&left.columns[..], &right.columns].concat();
    let on = scope.over(&both).without_subqueries().condition(&left.columns, &right.columns);
    select(
        "",
        &both,
        &format!("FROM {} LEFT JOIN {} ON {on} {}", left.sql, right.sql, first_rows(scope, &left.columns)),
    )
}

fn constant_rows(scope: &Scope<'_>) -> Rows {
    let row = || select("", &[Column::new(scope.choices.below(3).to_string(), Type::Int)], "");
    let first = row();
    Rows { sql: format!("{} UNION ALL {}", first.sql, row().sql), ..first }
}

fn nested_intersect(scope: &Scope<'_>) -> Rows {
    let ty = scope.ty();
    let branch = || {
        let source = table(scope);
        select("", &[scope.over(&source.columns).column(ty)], &format!("FROM {}", source.sql))
    };
    let operator = || scope.choices.pick(&["INTERSECT", "INTERSECT ALL"]);
    let (first, inner) = (branch(), format!("{} {} {}", branch().sql, operator(), branch().sql));
    Rows { sql: format!("{} {} SELECT * FROM ({inner}) {}", first.sql, operator(), scope.name("q")), ..first }
}

/// Aggregates of the same FROM clause under different filters, side by side.
fn totals(scope: &Scope<'_>) -> Rows {
    let source = scope.source();
    let own = scope.over(&source.columns).without_subqueries();
    let total =
        || select("", &[own.aggregate_call(own.ty())], &format!("FROM {} WHERE {}", source.sql, own.predicate()));
    let (left, right) = (scope.aliased(&total().enclosed()), scope.aliased(&total().enclosed()));
    select("", &[left.columns, right.columns].concat(), &format!("FROM {}, {}", left.sql, right.sql))
}

fn twice(scope: &Scope<'_>) -> Rows {
    let rows = scope.inner().query(Wanted::Any).enclosed();
    Rows { sql: format!("{0} UNION ALL {0}", rows.sql), ..rows }
}

fn chain_of_outer_joins(scope: &Scope<'_>) -> Rows {
    let mut rows = table(scope);
    let mut last = rows.columns.clone();
    scope.choices.several([2, 3], 40, || {
        let (next, kind) = (table(scope), scope.choices.pick(&["LEFT", "FULL", "LEFT", "RIGHT", "INNER"]));
        let on = scope.over(&[&last[..], &next.columns].concat()).without_subqueries().condition(&last, &next.columns);
        rows.sql = format!("{} {kind} JOIN {} ON {on}", rows.sql, next.sql);
        rows.columns.push(scope.choices.pick(&next.columns).clone());
        last = next.columns;
    });
    select("", &rows.columns, &format!("FROM {}", rows.sql))
}

/// A join that is filtered by an equality with a scalar subquery, which may have no row or several.
fn join_at_a_looked_up_value(scope: &Scope<'_>) -> Rows {
    let (left, right, other, ty) = (table(scope), table(scope), table(scope), scope.ty());
    let both = [&left.columns[..], &right.columns].concat();
    let (outer, inner) = (scope.over(&both).without_subqueries(), scope.over(&other.columns).without_subqueries());
    let (on, tested) = (outer.condition(&left.columns, &right.columns), outer.column(ty).sql);
    let value = format!("SELECT {} FROM {} WHERE {}", inner.column(ty).sql, other.sql, inner.predicate());
    select("", &both, &format!("FROM {} JOIN {} ON {on} WHERE {tested} = ({value})", left.sql, right.sql))
}
