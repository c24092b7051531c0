//! Queries, from a table of shapes. A new shape is one function and one row of [`SHAPES`].

use super::idioms::idiom;
use super::scope::{Column, Rows, Scope, list};
use super::types::Type;

/// The columns that a query has to return. They are named `c0`, `c1` and so on.
#[derive(Clone, Copy)]
pub(super) enum Wanted<'a> {
    Any,
    Types(&'a [Type]),
}

type Shape = fn(&Scope<'_>, Wanted<'_>) -> Rows;

/// The first [`FLAT_SHAPES`] have no query within them but by chance.
const SHAPES: &[(usize, Shape)] = &[
    (22, plain),
    (12, grouped),
    (4, global_aggregate),
    (3, grouping_sets),
    (3, distinct),
    (5, windowed),
    (2, top_ranks),
    (2, unmatched),
    (1, without_from),
    (8, limited),
    (9, set_operation),
    (2, tagged_union),
    (5, with),
    (2, repeated),
    (2, recursive),
    (12, idiom),
];
const FLAT_SHAPES: usize = 9;

impl Scope<'_> {
    pub fn query(&self, wanted: Wanted<'_>) -> Rows {
        let shapes = if self.may_nest() { SHAPES } else { &SHAPES[..FLAT_SHAPES] };
        self.choices.part(|| self.choices.weighted(shapes)(self, wanted))
    }

    /// A whole query, which may order its result.
    pub fn statement(&self) -> String {
        let rows = self.query(Wanted::Any);
        let order = self.choices.maybe(20, || self.order(positions(&rows)));
        order.map_or(rows.sql.clone(), |order| format!("SELECT * FROM ({}) q ORDER BY {order}", rows.sql))
    }

    /// A query of one column that seldom has more than one row.
    pub fn one_value(&self, ty: Type) -> String {
        let wanted = Wanted::Types(&[ty]);
        self.choices.part(|| match self.choices.below(10) {
            0..6 => global_aggregate(self, wanted).sql,
            6..8 => format!("SELECT * FROM ({}) q ORDER BY 1 LIMIT 1", self.query(wanted).sql),
            8 => plain(self, wanted).sql,
            _ => self.query(wanted).sql,
        })
    }

    /// FROM and WHERE, and the scope of their columns.
    fn body(&self) -> (String, Self) {
        let source = self.source();
        let scope = self.over(&source.columns);
        let mut conjuncts = self.choices.several([0, 2], 30, || scope.predicate());
        let correlation = self.choices.maybe(65, || scope.condition(&scope.own, &scope.outer));
        conjuncts.extend(correlation.filter(|_| !self.outer.is_empty()));
        (format!("FROM {}{}", source.sql, clause("WHERE", &conjuncts.join(" AND "))), scope)
    }

    pub fn items(&self, wanted: Wanted<'_>) -> Vec<Column> {
        self.choices.part(|| match wanted {
            Wanted::Types(types) => types.iter().map(|ty| self.item(*ty)).collect(),
            Wanted::Any if self.choices.chance(25) && (1..6).contains(&self.own.len()) => self.own.to_vec(),
            Wanted::Any => self.choices.several([1, 4], 55, || self.item(self.ty())),
        })
    }

    /// The select list and HAVING above a grouping that offers these columns beside its calls.
    fn aggregated(&self, wanted: Wanted<'_>, mut columns: Vec<Column>, rest: &str) -> Rows {
        let call = || match wanted {
            Wanted::Types(types) => self.aggregate_call(*self.choices.pick(types)),
            Wanted::Any => self.aggregate_call(self.ty()),
        };
        let least = usize::from(columns.is_empty());
        columns.extend(self.choices.several([least, 3], 50, call));
        let above = self.over(&columns);
        // Without GROUP BY, only a call makes it an aggregate.
        let mut items = above.items(wanted);
        if least == 1 && !items.iter().any(|item| columns.iter().any(|call| item.sql.contains(&*call.sql))) {
            items[0] = self.aggregate_call(items[0].ty);
        }
        let having = self.choices.maybe(25, || above.predicate()).unwrap_or_default();
        select("", &items, &format!("{rest}{}", clause("HAVING", &having)))
    }

    fn grouping_keys(&self) -> Vec<Column> {
        let mut keys: Vec<Column> = Vec::new();
        self.choices.several([1, 3], 35, || {
            let column = self.choices.pick(&self.own);
            let computed = self.choices.maybe(15, || {
                let other = self.uncorrelated().without_subqueries().expr(column.ty, 1);
                Column::new(format!("nullif({}, {other})", column.sql), column.ty)
            });
            let key = computed.unwrap_or_else(|| column.clone());
            if keys.iter().all(|known| known.sql != key.sql) {
                keys.push(key);
            }
        });
        keys
    }
}

pub(super) fn select(quantifier: &str, items: &[Column], rest: &str) -> Rows {
    let named = items.iter().enumerate().map(|(at, item)| format!("{} AS c{at}", item.sql));
    let columns = items.iter().enumerate().map(|(at, item)| Column { sql: format!("c{at}").into(), ..item.clone() });
    let sql = format!("SELECT {quantifier}{} {rest}", named.collect::<Vec<_>>().join(", "));
    Rows { sql: sql.trim_end().to_owned(), columns: columns.collect() }
}

fn clause(keyword: &str, content: &str) -> String {
    if content.is_empty() { String::new() } else { format!(" {keyword} {content}") }
}

fn positions(rows: &Rows) -> Vec<String> {
    (1..=rows.columns.len()).map(|position| position.to_string()).collect()
}

fn types(rows: &Rows) -> Vec<Type> {
    rows.columns.iter().map(|column| column.ty).collect()
}

fn plain(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    select("", &scope.items(wanted), &body)
}

fn distinct(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    select("DISTINCT ", &scope.items(wanted), &body)
}

fn without_from(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    select("", &scope.items(wanted), "")
}

fn global_aggregate(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    scope.aggregated(wanted, Vec::new(), &body)
}

fn grouped(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    let keys = scope.grouping_keys();
    let rest = format!("{body} GROUP BY {}", list(&keys));
    scope.aggregated(wanted, keys, &rest)
}

fn grouping_sets(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    let mut keys = scope.grouping_keys();
    let (all, first, others) = (list(&keys), list(&keys[..1]), list(&keys[1..]));
    let sets = [
        format!("ROLLUP ({all})"),
        format!("CUBE ({all})"),
        format!("GROUPING SETS (({all}), ({first}))"),
        format!("GROUPING SETS (({first}), ({others}), ({first}))"),
    ];
    let rest = format!("{body} GROUP BY {}", scope.choices.pick(&sets));
    keys.extend(scope.choices.maybe(40, || Column::new(format!("grouping({all})"), Type::Int)));
    scope.aggregated(wanted, keys, &rest)
}

fn windowed(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    let mut window = scope.window();
    let calls = scope.choices.several([1, 3], 35, || {
        scope.choices.maybe(30, || window = scope.window());
        scope.window_call(&window)
    });
    let kept = scope.own.iter().filter(|_| scope.choices.chance(40));
    let above = scope.over(&calls.iter().chain(kept).cloned().collect::<Vec<_>>());
    select("", &above.items(wanted), &body)
}

/// The first rows of each partition.
fn top_ranks(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (body, scope) = scope.body();
    let (rank, bound) = (scope.rank(&scope.window()), scope.choices.pick(&["= 1", "<= 2", "< 2", "> 1", "= 2"]));
    select("", &scope.items(wanted), &format!("{body} QUALIFY {} {bound}", rank.sql))
}

fn limited(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let rows = scope.inner().query(wanted);
    let limits = [(4, " LIMIT 2"), (4, " LIMIT 1"), (2, " LIMIT 2 OFFSET 1"), (2, " LIMIT 5"), (1, " OFFSET 1")];
    let limit = scope.choices.weighted(&[&limits[..], &[(1, " LIMIT 0"), (2, "")]].concat());
    let order = if scope.choices.chance(5) { String::new() } else { scope.order(positions(&rows)) };
    let sql = format!("SELECT * FROM ({}) {}{}{limit}", rows.sql, scope.name("q"), clause("ORDER BY", &order));
    Rows { sql, ..rows }
}

/// An anti join, written as an outer join that looks for its padding.
fn unmatched(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (left, right) = (scope.source(), scope.aliased(scope.choices.pick(&scope.sources)));
    scope.count_table();
    let both = scope.over(&[&left.columns[..], &right.columns].concat());
    let on = both.without_subqueries().condition(&left.columns, &right.columns);
    let padded = &scope.choices.pick(&right.columns).sql;
    let rest = format!("FROM {} LEFT JOIN {} ON {on} WHERE {padded} IS NULL", left.sql, right.sql);
    select("", &if scope.choices.chance(30) { both } else { scope.over(&left.columns) }.items(wanted), &rest)
}

fn set_operation(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let operators =
        [(6, "UNION ALL"), (3, "UNION"), (2, "INTERSECT"), (2, "EXCEPT"), (1, "INTERSECT ALL"), (1, "EXCEPT ALL")];
    let (inner, operator) = (scope.inner(), scope.choices.weighted(&operators));
    let first = inner.query(wanted).enclosed();
    let others = scope.choices.several([1, 2], 20, || inner.query(Wanted::Types(&types(&first))).enclosed().sql);
    Rows { sql: format!("{} {operator} {}", first.sql, others.join(&format!(" {operator} "))), ..first }
}

/// A union whose branches each end in a constant.
fn tagged_union(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let inner = scope.inner();
    let first = inner.query(Wanted::Any);
    let second = inner.query(Wanted::Types(&types(&first)));
    let branch = |rows: &Rows| format!("SELECT *, {} AS tag FROM ({}) q", 1 + scope.choices.below(2), rows.sql);
    let sql = format!("({} UNION {}{})", branch(&first), scope.choices.pick(&["ALL ", ""]), branch(&second));
    let columns = first.columns.into_iter().chain([Column::new("tag".to_owned(), Type::Int)]).collect();
    let union = scope.aliased(&Rows { sql, columns });
    select("", &scope.over(&union.columns).items(wanted), &format!("FROM {}", union.sql))
}

fn with(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (name, producer) = (scope.name("w"), scope.inner().query(Wanted::Any));
    let body = scope.with_source(Rows { sql: name.clone(), columns: producer.columns }).query(wanted);
    let text = if body.sql.starts_with("WITH") { format!("SELECT * FROM ({}) q", body.sql) } else { body.sql };
    Rows { sql: format!("WITH {name} AS ({}) {text}", producer.sql), columns: body.columns }
}

/// A recursion of a few rounds, whose step is any query over the latest rows. A last column counts the rounds.
fn recursive(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    let (name, base) = (scope.name("r"), scope.inner().query(Wanted::Any));
    let names = base.columns.iter().map(|column| &*column.sql).collect::<Vec<_>>().join(", ");
    let rows = Rows { sql: format!("(SELECT {names} FROM {name})"), columns: base.columns.clone() };
    let step = scope.inner().with_source(rows).query(Wanted::Types(&types(&base)));
    let union = scope.choices.pick(&["UNION", "UNION ALL"]);
    let rounds = format!("(SELECT DISTINCT pass FROM {name} WHERE pass < 2) p");
    let sql = format!(
        "WITH RECURSIVE {name}({names}, pass) AS (SELECT *, 0 FROM ({}) q {union} \
         SELECT q.*, p.pass + 1 FROM ({}) q, {rounds}) SELECT {names} FROM {name}",
        base.sql, step.sql
    );
    scope.with_source(Rows { sql, columns: base.columns }.enclosed()).query(wanted)
}

/// A query that may spell out another several times.
fn repeated(scope: &Scope<'_>, wanted: Wanted<'_>) -> Rows {
    scope.with_source(scope.inner().query(Wanted::Any).enclosed()).query(wanted)
}
