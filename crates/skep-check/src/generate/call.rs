//! Calls of aggregate and window functions, and orders.

use super::scalar::Forms;
use super::scope::{Column, Scope, list};
use super::types::Type;

const COUNTS_AND_SUMS: Forms = &[
    (5, "count(*)"),
    (3, "count({||DISTINCT }{int})"),
    (6, "sum({|||DISTINCT }{int})"),
    (3, "{min|max}({int})"),
    (1, "count(DISTINCT {text})"),
];
const FLOATS: Forms = &[(3, "avg({||DISTINCT }{int})"), (3, "{sum|avg|min|max}({float})")];
const DECIMALS: Forms = &[(1, "{sum|min|max}({dec})")];
const BOOLEANS: Forms = &[(1, "{bool_and|bool_or}({bool})")];
const EXTREMES: Forms = &[(1, "{min|max}({||DISTINCT }{any})")];

const RANKS: Forms = &[(4, "row_number()"), (2, "{rank|dense_rank}()"), (1, "ntile({2|3})")];
const SHARES: Forms = &[(1, "{percent_rank|cume_dist}()")];
const NEIGHBOURS: Forms = &[(2, "{lag|lead}({column}{|, 2| IGNORE NULLS})"), (1, "{lag|lead}({x}, 1, {x})")];
const PICKS: Forms = &[(2, "{first_value|last_value}({column}{|| IGNORE NULLS})"), (1, "nth_value({column}, 2)")];

const FRAMES: Forms = &[
    (6, ""),
    (4, " {ROWS|GROUPS} BETWEEN {UNBOUNDED|1} PRECEDING AND {CURRENT ROW|1 FOLLOWING|UNBOUNDED FOLLOWING}"),
    (1, " ROWS BETWEEN {1 FOLLOWING AND 2 FOLLOWING|2 PRECEDING AND 1 PRECEDING}"),
    (1, " RANGE BETWEEN {CURRENT ROW|UNBOUNDED PRECEDING} AND UNBOUNDED FOLLOWING"),
    (1, " {ROWS|GROUPS} BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE {CURRENT ROW|GROUP|TIES}"),
];

impl Scope<'_> {
    pub fn aggregate_call(&self, ty: Type) -> Column {
        // A call that reads outer columns alone would belong to the outer query.
        let own = self.uncorrelated();
        let forms = match ty {
            Type::Int => COUNTS_AND_SUMS,
            Type::Float => FLOATS,
            Type::Decimal => DECIMALS,
            Type::Bool => BOOLEANS,
            Type::Text | Type::Date => EXTREMES,
        };
        let correlated = self.choices.maybe(5, || {
            let (anchor, value) = (&self.choices.pick(&self.own).sql, self.expr(ty, 1));
            format!("max(CASE WHEN {anchor} IS NOT NULL THEN {value} END)")
        });
        let call = correlated.unwrap_or_else(|| own.form(forms, ty, 1));
        let filter = self.choices.maybe(12, || format!(" FILTER (WHERE {})", own.expr(Type::Bool, 1)));
        Column::new(call + &filter.unwrap_or_default(), ty)
    }

    /// The PARTITION BY and ORDER BY of a window.
    pub fn window(&self) -> String {
        let keys = self.choices.several([0, 2], 45, || self.choices.pick(&self.own).clone());
        let partition = if keys.is_empty() { String::new() } else { format!("PARTITION BY {} ", list(&keys)) };
        format!("{partition}ORDER BY {}", self.order(self.own.iter().map(|it| it.sql.to_string()).collect()))
    }

    pub fn window_call(&self, window: &str) -> Column {
        let (scope, ty) = (self.without_subqueries(), self.ty());
        let frame = || scope.form(FRAMES, ty, 0);
        let unordered = window.split("ORDER BY").next().unwrap_or_default().trim_end();
        let (sql, ty) = match self.choices.below(10) {
            0..3 => return self.rank(window),
            3..5 => (format!("{} OVER ({unordered})", scope.aggregate_call(ty).sql), ty),
            5..7 => (format!("{} OVER ({window}{})", scope.aggregate_call(ty).sql, frame()), ty),
            7 => (format!("{} OVER ({window})", scope.form(NEIGHBOURS, ty, 0)), ty),
            8 => (format!("{} OVER ({window}{})", scope.form(PICKS, ty, 0), frame()), ty),
            _ => (format!("{} OVER ({window})", scope.form(SHARES, ty, 0)), Type::Float),
        };
        Column::new(sql, ty)
    }

    pub fn rank(&self, window: &str) -> Column {
        Column::new(format!("{} OVER ({window})", self.form(RANKS, Type::Int, 0)), Type::Int)
    }

    /// Sort keys: mostly all of them, so that only equal rows tie and there is one right answer.
    pub fn order(&self, mut keys: Vec<String>) -> String {
        self.choices.part(|| {
            let first = self.choices.below(keys.len());
            keys.rotate_left(first);
            if self.choices.chance(12) {
                keys.truncate(1);
            }
            let directions = [(6, ""), (2, " DESC"), (1, " NULLS FIRST"), (1, " DESC NULLS FIRST")];
            keys.into_iter().map(|key| key + self.choices.weighted(&directions)).collect::<Vec<_>>().join(", ")
        })
    }
}
