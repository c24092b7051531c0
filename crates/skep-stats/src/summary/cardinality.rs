//! HyperLogLog, with the estimator of Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017).
//!
//! That estimator needs no table of corrections, and no function that rounds differently from machine to machine.

use std::f64::consts::LN_2;

/// Estimates the number of distinct hashes, with a relative standard error of `1.04 / √registers`.
pub(super) struct HyperLogLog {
    /// For the hashes whose lowest bits are each index, the most leading zeros plus one.
    registers: Vec<u8>,
}

impl HyperLogLog {
    /// `registers` is a power of two.
    pub fn new(registers: usize) -> HyperLogLog {
        HyperLogLog { registers: vec![0; registers] }
    }

    #[inline]
    pub fn add(&mut self, hash: u64) {
        let index = hash as usize & (self.registers.len() - 1);
        self.registers[index] = self.registers[index].max(hash.leading_zeros() as u8 + 1);
    }

    pub fn merge(&mut self, other: &HyperLogLog) {
        self.registers.iter_mut().zip(&other.registers).for_each(|(own, &other)| *own = other.max(*own));
    }

    pub fn estimate(&self) -> f64 {
        let mut counts = [0.0; u64::BITS as usize + 2];
        self.registers.iter().for_each(|&register| counts[usize::from(register)] += 1.0);
        let size = self.registers.len() as f64;
        let filled = counts[1..].iter().rev().fold(0.0, |sum, count| (sum + count) / 2.0);
        size * size / (2.0 * LN_2) / (filled + size * sigma(counts[0] / size))
    }
}

/// `x + Σ x^(2^k) 2^(k-1)`: what the share `x` of empty registers stands for.
fn sigma(x: f64) -> f64 {
    let (mut sum, mut power, mut weight) = (x, x, 1.0);
    for _ in 0..u64::BITS {
        power *= power;
        sum += power * weight;
        weight *= 2.0;
    }
    sum
}
