//! The parameters that the metastore keeps for a table or a partition.

use std::collections::BTreeMap;

use super::finding::{Size, amount};

pub(super) const ACCURATE: &str = "COLUMN_STATS_ACCURATE";

#[derive(Debug, Default)]
pub(super) struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn set(&mut self, key: &str, value: &str) {
        self.0.insert(key.to_owned(), value.to_owned());
    }

    pub fn size(&self) -> Size {
        let figure = |key: &str| amount(self.0.get(key)?);
        let is_current = self.0.get(ACCURATE).is_some_and(|accurate| vouches_for(accurate, "basic_stats"));
        let has_data = ["totalSize", "rawDataSize"].into_iter().any(|key| figure(key) > Some(0.0));
        // A table starts with 0 rows, and keeps them if its files are written behind the metastore's back.
        let by_hive = figure("numRows").filter(|rows| *rows > 0.0 || is_current && !has_data);
        let by_spark = figure("spark.sql.statistics.numRows").filter(|_| by_hive.is_none() || !is_current);
        let is_stale = by_spark.is_none() && by_hive.is_some() && !is_current;
        Size { rows: by_spark.or(by_hive), partitions: figure("numPartitions"), is_stale }
    }
}

/// Whether a value of [`ACCURATE`] calls this lower-case key current. It is JSON with any number of backslashes, or in
/// old versions `true`.
pub(super) fn vouches_for(accurate: &str, key: &str) -> bool {
    let plain = accurate.replace(['\\', ' '], "").to_lowercase();
    plain == "true" || plain.contains(&format!("\"{key}\":\"true\""))
}
