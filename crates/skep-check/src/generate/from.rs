//! FROM clauses, and the conditions that join two sets of columns.

use super::query::Wanted;
use super::scope::{Column, Rows, Scope, list};
use super::types::Type;

/// Which sides a join returns, and whether its right side may read its left.
#[derive(Clone, Copy, PartialEq)]
enum Joining {
    Pairing,
    Filtering,
    Lateral,
    LateralFiltering,
}

const JOINS: &[(usize, (&str, Joining))] = &[
    (12, ("JOIN", Joining::Pairing)),
    (8, ("LEFT JOIN", Joining::Pairing)),
    (2, ("RIGHT JOIN", Joining::Pairing)),
    (3, ("FULL JOIN", Joining::Pairing)),
    (2, ("CROSS JOIN", Joining::Pairing)),
    (2, ("SEMI JOIN", Joining::Filtering)),
    (2, ("ANTI JOIN", Joining::Filtering)),
    (2, ("JOIN", Joining::Lateral)),
    (2, ("LEFT JOIN", Joining::Lateral)),
    (1, ("SEMI JOIN", Joining::LateralFiltering)),
    (1, ("ANTI JOIN", Joining::LateralFiltering)),
];

type Leaf = fn(&Scope<'_>) -> Rows;

const LEAVES: &[(usize, Leaf)] = &[(12, table), (7, derived), (1, values), (1, nested_join)];

impl Scope<'_> {
    /// A FROM clause, whose columns are qualified.
    pub fn source(&self) -> Rows {
        self.choices.part(|| {
            let mut rows = self.leaf();
            self.choices.several([0, 3], 25, || {
                if self.may_read_table() {
                    rows = self.join(&rows);
                }
            });
            rows
        })
    }

    fn leaf(&self) -> Rows {
        self.choices.part(|| {
            let leaf = self.choices.weighted(LEAVES);
            if self.may_nest() { leaf(self) } else { table(self) }
        })
    }

    fn join(&self, left: &Rows) -> Rows {
        let (keyword, joining) = self.choices.weighted(JOINS);
        let is_lateral = matches!(joining, Joining::Lateral | Joining::LateralFiltering);
        let right = if is_lateral { derived(&self.over(&left.columns)) } else { self.leaf() };
        let both = [&left.columns[..], &right.columns].concat();
        // A subquery in the condition of another kind of join is refused if it reads both sides.
        let scope = if keyword == "JOIN" { self.over(&both) } else { self.over(&both).without_subqueries() };
        let on = match keyword {
            "CROSS JOIN" => String::new(),
            _ if is_lateral && !self.choices.chance(30) => " ON TRUE".to_owned(),
            _ => format!(" ON {}", scope.condition(&left.columns, &right.columns)),
        };
        let sql = format!("{} {keyword} {}{}{on}", left.sql, if is_lateral { "LATERAL " } else { "" }, right.sql);
        let filters = matches!(joining, Joining::Filtering | Joining::LateralFiltering);
        Rows { sql, columns: if filters { left.columns.clone() } else { both } }
    }

    /// A predicate that relates two sets of columns: mostly along a key, or by equality.
    pub fn condition(&self, left: &[Column], right: &[Column]) -> String {
        self.choices.part(|| {
            let comparisons = [(16, "="), (2, "IS NOT DISTINCT FROM"), (1, "<"), (1, ">="), (1, "<>")];
            let compare = || {
                let pairs = pairs(left, right).filter(|(a, b)| a.ty == b.ty);
                let (a, b) = self.choices.any(pairs)?;
                Some(format!("{} {} {}", a.sql, self.choices.weighted(&comparisons), b.sql))
            };
            let mut conjuncts = self.choices.maybe(55, || self.along_key(left, right)).unwrap_or_default();
            let percent = if conjuncts.is_empty() { 90 } else { 8 };
            conjuncts.extend(self.choices.maybe(percent, compare).flatten());
            conjuncts.extend(self.choices.maybe(8, compare).flatten());
            conjuncts.extend(self.choices.maybe(25, || self.predicate()));
            let junction = if self.choices.chance(5) { " OR " } else { " AND " };
            if conjuncts.is_empty() { "TRUE".to_owned() } else { format!("({})", conjuncts.join(junction)) }
        })
    }

    /// An equality for each column of some key that both sides have or refer to.
    fn along_key(&self, left: &[Column], right: &[Column]) -> Vec<String> {
        let linked = || pairs(left, right).filter_map(|(a, b)| Some((a.link.filter(|_| a.link == b.link)?, a, b)));
        let Some((key, ..)) = self.choices.any(linked()) else { return Vec::new() };
        let part = |part| self.choices.any(linked().filter(|(link, ..)| link.table == key.table && link.part == part));
        (0..2).filter_map(part).map(|(_, a, b)| format!("{} = {}", a.sql, b.sql)).collect()
    }

    /// A table or a query in parentheses, under a new alias.
    pub fn aliased(&self, rows: &Rows) -> Rows {
        let alias = self.name("r");
        let qualify = |it: &Column| Column { sql: format!("{alias}.{}", it.sql).into(), ..it.clone() };
        Rows { sql: format!("{} {alias}", rows.sql), columns: rows.columns.iter().map(qualify).collect() }
    }
}

fn pairs<'a>(left: &'a [Column], right: &'a [Column]) -> impl Iterator<Item = (&'a Column, &'a Column)> {
    left.iter().flat_map(move |a| right.iter().map(move |b| (a, b)))
}

/// A table, a CTE or a repeated query. The newest is favoured, so that a CTE often has several readers.
fn table(scope: &Scope<'_>) -> Rows {
    scope.count_table();
    let any = scope.choices.pick(&scope.sources);
    scope.aliased(scope.sources.last().filter(|_| scope.choices.chance(35)).unwrap_or(any))
}

fn derived(scope: &Scope<'_>) -> Rows {
    scope.aliased(&scope.inner().query(Wanted::Any).enclosed())
}

fn values(scope: &Scope<'_>) -> Rows {
    let (choices, inner) = (scope.choices, scope.without_subqueries());
    let types = choices.several([1, 2], 50, || Type::any(choices));
    let row = || format!("({})", types.iter().map(|ty| inner.expr(*ty, 0)).collect::<Vec<_>>().join(", "));
    let rows = choices.several([1, 3], 50, row).join(", ");
    let columns = types.iter().enumerate().map(|(at, ty)| Column::new(format!("col{at}"), *ty)).collect::<Vec<_>>();
    let names = list(&columns);
    let Rows { sql, columns } = scope.aliased(&Rows { sql: format!("(VALUES {rows})"), columns });
    Rows { sql: format!("{sql}({names})"), columns }
}

fn nested_join(scope: &Scope<'_>) -> Rows {
    scope.join(&table(scope)).enclosed()
}

impl Rows {
    pub fn enclosed(self) -> Rows {
        Rows { sql: format!("({})", self.sql), columns: self.columns }
    }
}
