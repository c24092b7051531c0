//! The cost model of an engine that runs on one machine.

use skep_plan::Cost;

use super::{CostModel, Size, Work};

/// Adds up CPU, memory and I/O. One unit is about a nanosecond of a vectorized engine's time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SingleMachine {
    /// CPU: passing one row to the next operator.
    pub row: f64,
    /// CPU: one step of an expression, or one comparison.
    pub operation: f64,
    /// CPU: looking a row up in a hash table that fits the cache.
    pub probe: f64,
    /// CPU: adding a row to such a table.
    pub insert: f64,
    /// CPU: copying a byte.
    pub copy_byte: f64,
    /// Memory: holding a byte.
    pub hold_byte: f64,
    /// Memory: the size of table at which half of all look-ups miss the cache.
    pub cache_bytes: f64,
    /// Memory: what a miss adds to a look-up.
    pub cache_miss: f64,
    /// Memory: what one operator can hold before it spills to disk.
    pub memory_bytes: f64,
    /// I/O: reading a byte of a table.
    pub read_byte: f64,
    /// I/O: writing a spilled byte and reading it back.
    pub spill_byte: f64,
}

impl Default for SingleMachine {
    fn default() -> SingleMachine {
        SingleMachine {
            row: 1.0,
            operation: 0.5,
            probe: 2.0,
            insert: 10.0,
            copy_byte: 0.1,
            hold_byte: 0.4,
            cache_bytes: 8e6,
            cache_miss: 12.0,
            memory_bytes: 4e9,
            read_byte: 0.1,
            spill_byte: 4.0,
        }
    }
}

/// What a hash table keeps for each row, beside its columns.
const ENTRY_BYTES: f64 = 16.0;

/// A comparison in a sort costs this many operations, since its outcome cannot be predicted.
const SORT_STEP: f64 = 4.0;

impl SingleMachine {
    fn emit(&self, rows: Size) -> f64 {
        rows.rows * self.row + rows.bytes() * self.copy_byte
    }

    fn evaluate(&self, rows: f64, per_row: f64) -> f64 {
        rows * per_row * self.operation
    }

    fn hold(&self, rows: Size) -> f64 {
        rows.bytes() * self.hold_byte + (rows.bytes() - self.memory_bytes).max(0.0) * self.spill_byte
    }

    /// Building a hash table of `table`, and looking up so many rows in it.
    fn hash(&self, table: Size, lookups: f64) -> f64 {
        let bytes = table.rows * (table.width + ENTRY_BYTES);
        let miss = self.cache_miss * bytes / (bytes + self.cache_bytes);
        table.rows * (self.insert + miss) + lookups * (self.probe + miss) + self.hold(table)
    }

    /// Putting `rows` in order among `among` others.
    fn order(&self, rows: f64, among: f64) -> f64 {
        self.evaluate(rows, SORT_STEP * libm::log2(among.max(2.0)))
    }
}

impl CostModel for SingleMachine {
    fn cost(&self, work: &Work) -> Cost {
        Cost::new(match *work {
            Work::Scan { output } => output.rows * self.row + output.bytes() * self.read_byte,
            Work::Evaluate { rows, per_row } => self.evaluate(rows, per_row),
            Work::Copy { rows } => rows.bytes() * self.copy_byte,
            Work::Materialize { rows } => self.emit(rows) + self.hold(rows),
            Work::HashJoin { probe, build, output, per_row } => {
                self.hash(build, probe.rows) + self.evaluate(output.rows, per_row) + self.emit(output)
            }
            Work::MergeJoin { left, right, output, per_row } => {
                self.evaluate(left.rows + right.rows, 2.0) + self.evaluate(output.rows, per_row) + self.emit(output)
            }
            Work::NestedLoopJoin { outer, inner, output, per_row } => {
                // Even a side of one row is paid for as if it had a few more, since estimates err on the low side.
                let pairs = outer.rows * (inner.rows + 4.0);
                self.emit(inner) * self.insert
                    + self.hold(inner)
                    + self.evaluate(pairs, 1.0 + per_row)
                    + self.emit(output)
            }
            Work::Apply { outer, output } => outer.rows * self.insert + self.emit(output),
            Work::HashAggregate { input, output, per_row } => {
                self.hash(output, input.rows) + self.evaluate(input.rows, per_row) + input.bytes() * self.copy_byte
            }
            Work::StreamAggregate { input, output, per_row } => {
                self.evaluate(input.rows, 1.0 + per_row) + self.emit(output)
            }
            Work::Window { input, per_row } => self.evaluate(input.rows, per_row) + self.emit(input),
            Work::Sort { input } => self.order(input.rows, input.rows) + self.hold(input) + self.emit(input),
            Work::TopN { input, held } => {
                // In random order, the i-th row enters the heap with probability held / i.
                let held = held.clamp(1.0, input.rows.max(1.0));
                let entered = Size::new(held * (1.0 + libm::log((input.rows / held).max(1.0))), input.width);
                self.emit(input) + self.order(entered.rows, held) + self.hold(entered)
            }
        })
    }
}
