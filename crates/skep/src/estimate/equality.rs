//! The share of pairs of rows that agree on some columns.

use skep_plan::Evidence;

use super::groups::stored_combinations;
use super::{ColumnEstimate, MAX_COUNT, sample};

/// Two columns whose common values rule out any match are still expected to agree in so many pairs of rows.
const LEAST_PAIRS: f64 = 0.1;

/// The chance that two rows agree, given that none of the columns is NULL.
#[derive(Clone, Copy)]
pub(super) struct Agreement {
    pub(super) chance: f64,
    pub(super) evidence: Evidence,
}

impl Agreement {
    /// By the figures of two columns.
    ///
    /// Each holds a random part of the smaller domain, unless it has more values than that: then it holds all of it.
    pub(super) fn of_columns(a: &ColumnEstimate, b: &ColumnEstimate) -> Agreement {
        let (a_within, b_within) = (a.share_within_narrowed(b), b.share_within_narrowed(a));
        let domain = (a.domain * a_within).min(b.domain * b_within);
        let values = domain.max(a.known_distinct() * a_within).max(b.known_distinct() * b_within).max(1.0);
        let even = a_within * b_within / values;
        if a.has_common_values() || b.has_common_values() {
            let least = LEAST_PAIRS / a.origin.rows.min(MAX_COUNT) / b.origin.rows.min(MAX_COUNT);
            let chance = a.agreement_by_frequency(b, even.recip()).max(least).min(1.0);
            return Agreement { chance, evidence: Evidence::COMMON_VALUES };
        }
        Agreement { chance: even, evidence: a.evidence() | b.evidence() }
    }

    /// By all that is known of one or more pairs of columns. `is_key` says on which sides they are a key.
    pub(super) fn of_rows(pairs: &[[&ColumnEstimate; 2]], is_key: [bool; 2]) -> Agreement {
        let singly = pairs.iter().map(|[a, b]| Agreement::of_columns(a, b));
        let mut evidence = singly.clone().fold(Evidence::empty(), |all, single| all | single.evidence);
        let chances = singly.map(|single| single.chance);
        let together = chances.clone().product::<f64>() * correlation(pairs, is_key, &mut evidence);
        let chance = chances.fold(together, f64::min).max(f64::MIN_POSITIVE);
        let valued = valued(pairs);
        match sample::agreement(pairs, chance * valued) {
            Some(share) => Agreement { chance: (share / valued).min(1.0), evidence: evidence | Evidence::SAMPLE },
            None => Agreement { chance, evidence },
        }
    }
}

/// The share of pairs of rows in which none of these columns is NULL.
fn valued(pairs: &[[&ColumnEstimate; 2]]) -> f64 {
    pairs.as_flattened().iter().map(|column| column.valued()).product::<f64>().max(f64::MIN_POSITIVE)
}

/// By how much agreement on several pairs of columns exceeds its estimate under independence.
///
/// The columns have no more combinations than their relation has rows. If they are a key of one side alone, that side has
/// every combination.
fn correlation(pairs: &[[&ColumnEstimate; 2]], is_key: [bool; 2], evidence: &mut Evidence) -> f64 {
    if pairs.len() < 2 {
        return 1.0;
    }
    let [a, b] = [0, 1].map(|side| {
        let columns = pairs.iter().map(|pair| pair[side]);
        let rows = columns.clone().map(|column| column.origin.rows).fold(1.0, f64::max);
        let most = columns.clone().map(|column| column.origin.distinct).product::<f64>().min(rows);
        stored_combinations(columns).map_or(most, |(combinations, source)| {
            *evidence |= source;
            combinations.min(most)
        })
    });
    let together = match is_key {
        [true, false] => a,
        [false, true] => b,
        _ => a.max(b),
    };
    let singly = pairs.iter().map(|[a, b]| a.origin.distinct.max(b.origin.distinct));
    // The columns together have at least as many values as any one of them.
    singly.clone().product::<f64>().min(1e300) / singly.fold(together, f64::max)
}
