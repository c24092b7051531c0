//! How many values there are, and how often each occurs: exactly while they are few, and then by sketches.

use rustc_hash::FxHashMap;

use super::cardinality::HyperLogLog;
use crate::batch::Cells;

/// Counts of hashes, NULL's aside.
pub(super) struct Tally {
    /// The most distinct hashes that are counted exactly.
    limit: usize,
    total: u64,
    counts: Counts,
}

enum Counts {
    Exact(FxHashMap<u64, u64>),
    Sketched(Sketches),
}

struct Sketches {
    distinct: HyperLogLog,
    /// One row of a count sketch: each hash adds to or takes from one counter, so that rare ones cancel out.
    counters: Vec<i64>,
}

impl Tally {
    pub fn new(limit: usize) -> Tally {
        Tally { limit, total: 0, counts: Counts::Exact(FxHashMap::default()) }
    }

    /// Counts some hashes. While counts are exact, `first_seen` is told the position of each that is new.
    pub fn add(&mut self, hashes: &[u64], mut first_seen: impl FnMut(usize)) {
        self.total += hashes.iter().filter(|&&hash| hash != Cells::NULL).count() as u64;
        let mut values = hashes.iter().copied().enumerate().filter(|&(_, hash)| hash != Cells::NULL);
        if let Counts::Exact(counts) = &mut self.counts {
            for (position, hash) in values.by_ref() {
                if let Some(count) = counts.get_mut(&hash) {
                    *count += 1;
                    continue;
                }
                counts.insert(hash, 1);
                first_seen(position);
                if counts.len() > self.limit {
                    break;
                }
            }
            self.keep_to_limit();
        }
        if let Counts::Sketched(sketches) = &mut self.counts {
            values.for_each(|(_, hash)| sketches.add(hash, 1));
        }
    }

    pub fn merge(&mut self, mut other: Tally) {
        self.total += other.total;
        if self.is_exact() {
            std::mem::swap(&mut self.counts, &mut other.counts);
        }
        match (&mut self.counts, other.counts) {
            (Counts::Exact(own), Counts::Exact(other)) => {
                other.into_iter().for_each(|(hash, count)| *own.entry(hash).or_default() += count);
            }
            (Counts::Sketched(own), Counts::Exact(other)) => other.into_iter().for_each(|(hash, n)| own.add(hash, n)),
            (Counts::Sketched(own), Counts::Sketched(other)) => own.merge(&other),
            (Counts::Exact(_), Counts::Sketched(_)) => unreachable!("the swap leaves exact counts on the right"),
        }
        self.keep_to_limit();
    }

    fn keep_to_limit(&mut self) {
        if let Counts::Exact(counts) = &self.counts
            && counts.len() > self.limit
        {
            let size = self.limit.next_power_of_two();
            let mut sketches = Sketches { distinct: HyperLogLog::new(size.max(1 << 13)), counters: vec![0; size] };
            counts.iter().for_each(|(&hash, &count)| sketches.add(hash, count));
            self.counts = Counts::Sketched(sketches);
        }
    }

    pub fn is_exact(&self) -> bool {
        matches!(self.counts, Counts::Exact(_))
    }

    /// The number of hashes, repeats included.
    pub fn total(&self) -> u64 {
        self.total
    }

    pub fn distinct(&self) -> f64 {
        match &self.counts {
            Counts::Exact(counts) => counts.len() as f64,
            Counts::Sketched(sketches) => {
                sketches.distinct.estimate().round().max(self.limit as f64 + 1.0).min(self.total as f64)
            }
        }
    }

    /// How often a hash occurs. A sketch is close for a common hash, unless another shares its counter.
    pub fn count(&self, hash: u64) -> f64 {
        match &self.counts {
            Counts::Exact(counts) => counts.get(&hash).map_or(0.0, |&count| count as f64),
            Counts::Sketched(sketches) => {
                let (counter, sign) = sketches.counter(hash);
                (sketches.counters[counter] * sign) as f64
            }
        }
    }
}

impl Sketches {
    #[inline]
    fn add(&mut self, hash: u64, count: u64) {
        self.distinct.add(hash);
        let (counter, sign) = self.counter(hash);
        self.counters[counter] += sign * count as i64;
    }

    fn merge(&mut self, other: &Sketches) {
        self.distinct.merge(&other.distinct);
        self.counters.iter_mut().zip(&other.counters).for_each(|(own, other)| *own += other);
    }

    #[inline]
    fn counter(&self, hash: u64) -> (usize, i64) {
        ((hash >> 16) as usize & (self.counters.len() - 1), hash.cast_signed() >> 63 | 1)
    }
}
