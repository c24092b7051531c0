//! Estimates from a table's sampled rows, which show how its columns go together.
//!
//! A sample says much of a common outcome and little of a rare one. So it does not replace the estimate from the other
//! figures, but corrects it as far as the count that it gives rules that estimate out.

use std::cell::RefCell;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use recursive::recursive;
use skep_plan::{ColumnId, Expr, InstanceId, SampledColumn, ScalarOp, Value};
use smallvec::SmallVec;

use super::column::Lookup;
use super::table::{Positions, Source};
use super::{ColumnEstimate, dictionary};

/// An outcome that no sampled row shows is expected in at most so many of them.
const UNSEEN: f64 = 0.7;

/// However complete a sample is, an outcome is given so many of the table's rows, since statistics may be stale.
const LEAST_ROWS: f64 = 0.3;

/// A key's range is narrowed if the rows that pass lie so close together with less than this chance.
const COINCIDENCE: f64 = 1e-4;

/// What has been counted on the sample of one use of a table. Each phase asks the same questions again.
#[derive(Debug, Default)]
pub(super) struct Measurements {
    passing: RefCell<HashMap<Expr, Option<Rc<FixedBitSet>>>>,
    matches: RefCell<HashMap<(InstanceId, [Selection; 2]), Agreeing>>,
}

/// Some columns and rows of a sample.
type Selection = (Positions, FixedBitSet);

/// The sampled rows of a table that have passed its filters.
#[derive(Clone, Debug)]
pub(super) struct Survivors {
    rows: FixedBitSet,
    /// How many were to be expected, given both that count and the other figures.
    expected: f64,
}

/// Pairs of sampled rows that agree.
#[derive(Clone, Copy, Debug)]
struct Agreeing {
    pairs: f64,
    /// Those of a row with itself, where a table is joined with itself.
    own: f64,
}

/// The count nearest to `expected` that is within a standard deviation of the one `seen`.
///
/// It grows with both, which is why an added conjunct never raises an estimate.
fn plausible(expected: f64, seen: f64, fraction: f64) -> f64 {
    let spread = (1.0 - fraction).sqrt();
    let least = if seen > 0.0 { seen * libm::exp(-spread / seen.sqrt()) } else { 0.0 };
    expected.max(least).min(seen + spread * (seen.sqrt() + UNSEEN))
}

impl Survivors {
    pub(super) fn all(source: &Source) -> Survivors {
        let mut rows = FixedBitSet::with_capacity(source.sampled);
        rows.insert_range(..);
        Survivors { rows, expected: source.sampled as f64 }
    }
}

/// A column with its sampled values.
#[derive(Clone, Copy)]
struct Sampled<'a> {
    source: &'a Rc<Source>,
    position: usize,
    column: &'a SampledColumn,
    survivors: &'a Rc<Survivors>,
}

impl ColumnEstimate {
    fn sampled(&self) -> Option<Sampled<'_>> {
        let (stored, survivors) = self.stored.as_ref().zip(self.sample.as_ref())?;
        let column = stored.statistics.sample.as_ref()?;
        Some(Sampled { source: &stored.source, position: stored.position, column, survivors })
    }
}

/// These columns, if they are all of the same sampled rows.
fn together<'a>(columns: impl Iterator<Item = Option<&'a ColumnEstimate>>) -> Option<SmallVec<[Sampled<'a>; 2]>> {
    let sampled: SmallVec<[Sampled; 2]> = columns.map(|column| column?.sampled()).collect::<Option<_>>()?;
    let first = sampled.first()?.survivors;
    sampled.iter().all(|other| Rc::ptr_eq(other.survivors, first)).then_some(sampled)
}

/// The conjuncts of one filter that have been tried on one sample.
pub(super) struct Trial {
    source: Rc<Source>,
    before: Rc<Survivors>,
    /// The rows that pass each, by itself.
    passing: SmallVec<[Rc<FixedBitSet>; 2]>,
    /// The share of rows that the other figures expect to pass them all.
    share: f64,
}

/// What a filter leaves of a sample.
pub(super) struct Verdict {
    trial: Trial,
    after: Rc<Survivors>,
}

impl Trial {
    /// Adds a conjunct, which the other figures expect a `share` of rows to pass, to the trial on its sample if it has one.
    pub(super) fn add(trials: &mut Vec<Trial>, conjunct: &Expr, share: f64, columns: Lookup<'_>) -> Option<()> {
        let Sampled { source, survivors, .. } = together(conjunct.columns().iter().map(columns))?[0];
        let passing = passing_rows(source, conjunct, columns)?;
        match trials.iter_mut().find(|trial| Rc::ptr_eq(&trial.before, survivors)) {
            Some(trial) => {
                trial.passing.push(passing);
                trial.share *= share;
            }
            None => {
                let (source, before) = (source.clone(), survivors.clone());
                trials.push(Trial { source, before, passing: smallvec::smallvec![passing], share });
            }
        }
        Some(())
    }

    pub(super) fn conclude(self) -> Verdict {
        let mut rows = self.before.rows.clone();
        self.passing.iter().for_each(|passing| rows.intersect_with(passing));
        let (fraction, before) = (self.source.fraction(), self.before.expected);
        let expected = plausible(before * self.share, rows.count_ones(..) as f64, fraction);
        let after = Rc::new(Survivors { rows, expected: expected.max(LEAST_ROWS * fraction).min(before) });
        Verdict { trial: self, after }
    }
}

impl Verdict {
    /// The share of rows that pass.
    pub(super) fn share(&self) -> f64 {
        self.after.expected / self.trial.before.expected
    }

    /// Corrects the estimate of a column after the filter, if it is one of this sample.
    pub(super) fn correct(&self, column: &mut ColumnEstimate) {
        if !column.sample.as_ref().is_some_and(|survivors| Rc::ptr_eq(survivors, &self.trial.before)) {
            return;
        }
        column.sample = Some(self.after.clone());
        let Some(statistics) = column.stored.as_ref().map(|stored| stored.statistics.clone()) else { return };
        let Some(sample) = &statistics.sample else { return };
        if column.origin.distinct >= column.origin.rows * 0.9 {
            self.trial.passing.iter().for_each(|rows| carry_to_range(column, sample, rows));
        } else {
            self.count_values(column, sample);
        }
    }

    /// Each value that is seen once may stand for as many unseen ones as there are rows to each sampled row.
    fn count_values(&self, column: &mut ColumnEstimate, sample: &SampledColumn) {
        let mut counts = vec![0u16; sample.values().len() + 1];
        self.after.rows.ones().for_each(|row| counts[usize::from(sample.codes()[row])] += 1);
        counts.pop();
        let [seen, once] = [u16::MAX, 1].map(|most| counts.iter().filter(|&&it| it > 0 && it <= most).count() as f64);
        let most = seen + (once + UNSEEN) * (1.0 / self.trial.source.fraction() - 1.0);
        column.distinct = column.distinct.min(most).max(seen.min(column.domain)).max(1.0);
    }
}

/// Narrows a key's range to that of the rows that pass a conjunct, as a year does to the key of a table of dates.
fn carry_to_range(key: &mut ColumnEstimate, sample: &SampledColumn, rows: &FixedBitSet) {
    let (values, Some((min, max))) = (sample.values(), key.range) else { return };
    let codes = rows.ones().map(|row| usize::from(sample.codes()[row])).filter(|&code| code < values.len());
    let (count, first, last) =
        codes.fold((0.0, usize::MAX, 0), |(count, first, last), code| (count + 1.0, code.min(first), code.max(last)));
    if count < 2.0 || libm::pow((last + 1 - first) as f64 / values.len() as f64, count - 1.0) > COINCIDENCE {
        return;
    }
    // The range ends half way to the nearest sampled key that does not pass.
    let between = |code: usize, next: usize| Some((values[code].place()? + values.get(next)?.place()?) / 2.0);
    let low = between(first, first.wrapping_sub(1)).map_or(min, |low| low.clamp(min, max));
    let high = between(last, last + 1).map_or(max, |high| high.clamp(low, max));
    key.domain = (key.domain * key.share_between(low, high + 1.0, 1.0).unwrap_or(1.0)).max(key.distinct);
    key.range = Some((low, high));
}

/// The rows of the whole sample that pass a predicate, all of whose columns are sampled.
#[recursive]
fn passing_rows(source: &Source, predicate: &Expr, columns: Lookup<'_>) -> Option<Rc<FixedBitSet>> {
    if let Some(known) = source.measurements.passing.borrow().get(predicate) {
        return known.clone();
    }
    let combined = |operands: &[Expr], combine: fn(&mut FixedBitSet, &FixedBitSet)| {
        let mut rows = FixedBitSet::clone(&*passing_rows(source, operands.first()?, columns)?);
        for operand in &operands[1..] {
            combine(&mut rows, &*passing_rows(source, operand, columns)?);
        }
        Some(rows)
    };
    let rows = match predicate.parts() {
        (ScalarOp::And, operands) => combined(operands, FixedBitSet::intersect_with),
        (ScalarOp::Or, operands) => combined(operands, FixedBitSet::union_with),
        _ => evaluate(source, predicate, &together(predicate.columns().iter().map(columns))?),
    };
    let rows = rows.map(Rc::new);
    source.measurements.passing.borrow_mut().insert(predicate.clone(), rows.clone());
    rows
}

fn rows_where(count: usize, passes: impl Fn(usize) -> bool) -> FixedBitSet {
    const BITS: usize = usize::BITS as usize;
    let block =
        |start: usize| (start..count.min(start + BITS)).rev().fold(0, |bits, row| bits << 1 | usize::from(passes(row)));
    FixedBitSet::with_capacity_and_blocks(count, (0..count).step_by(BITS).map(block))
}

fn evaluate(source: &Source, predicate: &Expr, read: &[Sampled<'_>]) -> Option<FixedBitSet> {
    if let [Sampled { column, .. }] = read {
        let passing = dictionary::passing(predicate, column.values(), |value| value, source.dialect)?;
        return Some(rows_where(source.sampled, |row| passing[usize::from(column.codes()[row])]));
    }
    let datum = |id: ColumnId, row: usize| {
        let column = read[predicate.columns().iter().position(|other| other == id)?].column;
        Some(column.values().get(usize::from(column.codes()[row])))
    };
    let typed: SmallVec<[&Expr; 4]> = predicate.descendants().filter(|part| part.as_column().is_some()).collect();
    let mut rows = FixedBitSet::with_capacity(source.sampled);
    for row in 0..source.sampled {
        let value = |id: ColumnId| {
            let ty = typed.iter().find(|column| column.as_column() == Some(id))?.ty();
            datum(id, row)?.map_or(Some(Value::Null), |datum| datum.to_value(ty))
        };
        rows.set(row, dictionary::passes(predicate.evaluate(source.dialect, &value))?);
    }
    Some(rows)
}

/// The share of pairs of rows that agree on these pairs of columns, if both sides are sampled. The other figures expect
/// `share`.
pub(super) fn agreement(pairs: &[[&ColumnEstimate; 2]], share: f64) -> Option<f64> {
    let side = |side: usize| together(pairs.iter().map(|pair| Some(pair[side])));
    let (a, b) = (side(0)?, side(1)?);
    let key = |side: &[Sampled]| (side.iter().map(|it| it.position).collect(), side[0].survivors.rows.clone());
    let mut known = a[0].source.measurements.matches.borrow_mut();
    let seen = *known.entry((b[0].source.instance.id, [key(&a), key(&b)])).or_insert_with(|| count_agreeing(&a, &b));

    let [(a_rows, a_fraction), (b_rows, b_fraction)] =
        [a[0], b[0]].map(|side| (side.survivors.expected, side.source.fraction()));
    let (all_pairs, fraction) = (a_rows * b_rows, a_fraction * b_fraction);
    // Pairs come in clumps: a row that is sampled or not brings all its partners, or none.
    let clump = |fraction: f64, partners: f64| if fraction < 1.0 { share * partners } else { 0.0 };
    let clump = clump(a_fraction, b_rows).max(clump(b_fraction, a_rows)).max(1.0);
    // A row meets itself as often as it is sampled, which is far oftener than it meets another.
    let own = seen.own * a_fraction;
    let others =
        clump * plausible((share * all_pairs - own).max(0.0) / clump, (seen.pairs - seen.own) / clump, fraction);
    Some(((own + others).max(LEAST_ROWS * fraction) / all_pairs).min(1.0))
}

fn count_agreeing(a: &[Sampled<'_>], b: &[Sampled<'_>]) -> Agreeing {
    // For each pair of columns and each side, the codes of values that both have are numbered from one.
    let numbering = |(a, b): (&Sampled, &Sampled)| {
        let values = [a, b].map(|side| side.column.values());
        let mut numbers = values.map(|values| vec![0u16; values.len() + 1]);
        for (number, (x, y)) in (1..).zip(dictionary::shared(values, |value| value)) {
            (numbers[0][x], numbers[1][y]) = (number, number);
        }
        numbers
    };
    let numbers: SmallVec<[_; 2]> = a.iter().zip(b).map(numbering).collect();
    let key = |side: usize, row: usize| {
        [a, b][side].iter().zip(&numbers).try_fold(0u64, |key, (Sampled { column, .. }, numbers)| {
            let number = numbers[side][usize::from(column.codes()[row])];
            (number > 0).then(|| key.rotate_left(13) ^ u64::from(number))
        })
    };
    let (a_rows, b_rows) = (&a[0].survivors.rows, &b[0].survivors.rows);
    let mut counts = rustc_hash::FxHashMap::<u64, u32>::default();
    a_rows.ones().filter_map(|row| key(0, row)).for_each(|key| *counts.entry(key).or_default() += 1);
    let pairs: u32 = b_rows.ones().filter_map(|row| counts.get(&key(1, row)?)).sum();
    let meets_itself = |&row: &usize| key(0, row).is_some() && key(0, row) == key(1, row);
    let own = if a[0].source.is_same_table(b[0].source) {
        a_rows.intersection(b_rows).filter(meets_itself).count()
    } else {
        0
    };
    Agreeing { pairs: pairs.into(), own: own as f64 }
}
