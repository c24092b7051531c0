//! The aggregates of Hive and Spark.

use super::coercion::{decimal, digits};
use super::{MAX_PRECISION, Variant};
use crate::AggregateFunction::{self, *};
use crate::function::row::Kind;
use crate::function::semantics::Typed;
use crate::{DataType, Expr};

/// The digits that a decimal's sum has beyond its own before the point, and that its average has after it.
const SUM_DIGITS: u8 = 10;
const AVG_DIGITS: u8 = 4;

/// What is known of an aggregate.
#[derive(Clone)]
enum Entry {
    Modelled(AggregateFunction),
    /// It is carried as written, and returns this.
    Returns(Kind),
    /// It is carried as written, and returns a value of its first argument.
    Picks,
}

type Entries = &'static [(Entry, &'static [&'static str])];

#[rustfmt::skip]
const SHARED: Entries = &[
    (Entry::Modelled(Count), &["count"]),
    (Entry::Modelled(Sum), &["sum"]),
    (Entry::Modelled(Avg), &["avg"]),
    (Entry::Modelled(Min), &["min"]),
    (Entry::Modelled(Max), &["max"]),
    (Entry::Modelled(VarPop), &["var_pop"]),
    (Entry::Modelled(VarSamp), &["var_samp"]),
    (Entry::Modelled(StddevPop), &["stddev_pop"]),
    (Entry::Modelled(StddevSamp), &["stddev_samp"]),
    (Entry::Returns(Kind::BigInt), &["regr_count"]),
    (Entry::Returns(Kind::Double), &[
        "corr", "covar_pop", "covar_samp", "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy",
    ]),
    (Entry::Returns(Kind::Any), &[
        "collect_list", "collect_set", "histogram_numeric", "percentile", "percentile_approx", "percentile_cont",
        "percentile_disc", "regr_avgx", "regr_avgy",
    ]),
];

#[rustfmt::skip]
const SPARK: Entries = &[
    (Entry::Modelled(Avg), &["mean"]),
    (Entry::Modelled(BoolAnd), &["bool_and", "every"]),
    (Entry::Modelled(BoolOr), &["bool_or", "any", "some"]),
    (Entry::Modelled(VarSamp), &["variance"]),
    (Entry::Modelled(StddevSamp), &["stddev", "std"]),
    (Entry::Returns(Kind::BigInt), &["approx_count_distinct", "count_if"]),
    (Entry::Returns(Kind::Double), &["kurtosis", "skewness"]),
    (Entry::Picks, &["any_value", "first", "first_value", "last", "last_value", "max_by", "min_by", "mode"]),
    (Entry::Returns(Kind::Any), &[
        "approx_percentile", "approx_top_k", "approx_top_k_accumulate", "approx_top_k_combine", "array_agg", "bit_and",
        "bit_or", "bit_xor", "bitmap_and_agg", "bitmap_construct_agg", "bitmap_or_agg", "count_min_sketch",
        "hll_sketch_agg", "hll_union_agg", "listagg", "median", "schema_of_variant_agg", "string_agg",
        "theta_intersection_agg", "theta_sketch_agg", "theta_union_agg", "try_avg", "try_sum",
    ]),
];

const HIVE: Entries = &[
    (Entry::Modelled(VarPop), &["variance"]),
    (Entry::Modelled(StddevPop), &["stddev", "std"]),
    (Entry::Returns(Kind::Any), &["approx_distinct", "bloom_filter", "compute_stats", "context_ngrams", "ngrams"]),
];

fn entries(variant: Variant) -> impl Iterator<Item = &'static (Entry, &'static [&'static str])> {
    SHARED.iter().chain(if variant.is_spark() { SPARK } else { HIVE })
}

fn entry(variant: Variant, name: &str) -> Option<&'static Entry> {
    entries(variant).find(|(_, names)| names.contains(&name)).map(|(entry, _)| entry)
}

pub(super) fn named(variant: Variant, name: &str) -> Option<AggregateFunction> {
    Some(if let Entry::Modelled(function) = entry(variant, name)? { function.clone() } else { Other(name.into()) })
}

pub(super) fn names(variant: Variant) -> Vec<&'static str> {
    entries(variant).flat_map(|(_, names)| *names).copied().collect()
}

/// SUM and AVG take numbers as they are. Spark converts what else it takes to a DOUBLE.
pub(super) fn typed(
    variant: Variant,
    function: AggregateFunction,
    args: &[Expr],
) -> Option<(AggregateFunction, Typed)> {
    let as_written = |returns| (args.to_vec(), returns);
    let carried = |returns| Some((Other(function.name().into()), as_written(returns)));
    let typed = match (&function, args) {
        (Count, [] | [_]) => as_written(DataType::BigInt),
        (Count, _) => return carried(DataType::BigInt),
        (Min | Max, [arg]) => as_written(arg.ty().clone()),
        (Other(name), [first, ..]) => as_written(match entry(variant, name)? {
            Entry::Returns(kind) => kind.ty().unwrap_or(DataType::Unknown),
            _ if args.len() > 2 => DataType::Unknown,
            _ => first.ty().clone(),
        }),
        (_, [arg]) => match (&function, arg.ty()) {
            (BoolAnd | BoolOr, DataType::Boolean) => as_written(DataType::Boolean),
            (BoolAnd | BoolOr, _) => return carried(DataType::Boolean),
            (Sum, ty) if ty.is_integer() => as_written(DataType::BigInt),
            (Sum | Avg, ty @ DataType::Decimal { .. }) => as_written(of_decimals(variant, &function, ty)?),
            (Sum | Avg, ty) if ty.is_numeric() => as_written(DataType::Double),
            (_, ty) if variant.is_spark() && (ty.is_numeric() || *ty == DataType::Text) => {
                (vec![variant.dialect().coerce(arg.clone(), &DataType::Double)], DataType::Double)
            }
            (_, ty) if ty.is_numeric() => as_written(DataType::Double),
            (_, DataType::Text) => return carried(DataType::Double),
            (_, DataType::Boolean | DataType::Date) => return None,
            _ => return carried(DataType::Unknown),
        },
        _ => return None,
    };
    Some((function, typed))
}

/// Past 38 digits, Spark's average gives up its range, and Hive's its fraction.
fn of_decimals(variant: Variant, function: &AggregateFunction, ty: &DataType) -> Option<DataType> {
    let (whole, scale) = digits(variant, ty)?;
    Some(decimal(match function {
        Sum => (whole + SUM_DIGITS, scale),
        _ if variant.is_spark() => (whole, scale + AVG_DIGITS),
        _ => (whole, (scale + AVG_DIGITS).min(MAX_PRECISION - whole)),
    }))
}
