//! Keeps the statistics file small, by sharing a number of bytes among the tables.

use skep_plan::{Statistics, TableStatistics};

use crate::summary::{Detail, TableProfile};
use crate::{Error, parallel};

/// The most that the file takes for each table, on average.
const BYTES_A_TABLE: usize = 256 << 10;

/// A sample of every row gives exact answers, so a table that can have one counts as this many when bytes are shared.
const WEIGHT_OF_WHOLE: usize = 16;

/// A smaller sample is not worth its room.
const FEWEST_SAMPLED_ROWS: usize = 32;

/// The part of the rows that seem to fit with which a smaller sample is tried. Aiming low saves rounds.
const AIM: f64 = 0.98;

/// Histograms and common values leave one part in this many to the sample, of the room that the single numbers leave.
const PARTS_OF_ROOM: usize = 2;

pub(crate) fn fit(profiles: &[TableProfile], threads: usize) -> Result<Statistics, Error> {
    let needs = parallel::map(threads, profiles, |profile| Ok(Draft::new(profile, 0, profile.sampled_rows()).bytes))?;
    let shares: Vec<_> = profiles.iter().zip(shares(profiles, &needs)).collect();
    let tables = parallel::map(threads, &shares, |&(profile, share)| Ok(shrink(profile, share).table))?;
    let mut statistics = Statistics::new();
    profiles.iter().zip(tables).for_each(|(profile, table)| statistics.set_table(&profile.name, table));
    Ok(statistics)
}

/// The bytes for each table. One that needs less than its share leaves the rest to the others.
fn shares(profiles: &[TableProfile], needs: &[usize]) -> Vec<usize> {
    let weight = |table: usize| {
        let profile = &profiles[table];
        if profile.sampled_rows() as u64 == profile.rows { WEIGHT_OF_WHOLE } else { 1 }
    };
    let mut order: Vec<_> = (0..needs.len()).collect();
    order.sort_by_key(|&table| needs[table] / weight(table));
    let (mut bytes, mut weights) =
        (BYTES_A_TABLE * needs.len(), order.iter().map(|&table| weight(table)).sum::<usize>());
    let mut shares = vec![0; needs.len()];
    for table in order {
        shares[table] = needs[table].min(bytes * weight(table) / weights);
        bytes -= shares[table];
        weights -= weight(table);
    }
    shares
}

/// The statistics of a table in at most `share` bytes, unless its single numbers alone take more.
fn shrink(profile: &TableProfile, share: usize) -> Draft {
    let mut rows = profile.sampled_rows();
    let mut draft = Draft::new(profile, 0, rows);
    if draft.bytes <= share {
        return draft;
    }
    let spare = share.saturating_sub(Draft::new(profile, Detail::MOST_HALVINGS, 0).bytes);
    let room = if rows == 0 { share } else { share - spare.div_ceil(PARTS_OF_ROOM) };
    let fits = |&halvings: &u32| Draft::new(profile, halvings, 0).bytes <= room;
    let halvings = (0..Detail::MOST_HALVINGS).find(fits).unwrap_or(Detail::MOST_HALVINGS);
    let unsampled = Draft::new(profile, halvings, 0);
    if halvings > 0 {
        draft = Draft::new(profile, halvings, rows);
    }
    while draft.bytes > share {
        // Half the rows take more than half the bytes, so this comes from above.
        let wanted = share.saturating_sub(unsampled.bytes) as f64 / (draft.bytes - unsampled.bytes).max(1) as f64;
        rows = (rows as f64 * wanted * AIM) as usize;
        if rows < FEWEST_SAMPLED_ROWS {
            return unsampled;
        }
        draft = Draft::new(profile, halvings, rows);
    }
    draft
}

/// A table's statistics, and the size of a file that has them alone.
struct Draft {
    table: TableStatistics,
    bytes: usize,
}

impl Draft {
    fn new(profile: &TableProfile, halvings: u32, sampled_rows: usize) -> Draft {
        let table = profile.statistics(Detail { halvings, sampled_rows });
        let mut file = Statistics::new();
        file.set_table(&profile.name, table.clone());
        Draft { table, bytes: file.to_json().len() }
    }
}
