//! Rows in memory, column by column, in the one form that every format is read into.

use skep_plan::Value;
use xxhash_rust::xxh3::xxh3_64;

/// Some rows of a file.
#[derive(Debug)]
pub(crate) struct Batch {
    /// One for each field, all of one length.
    pub columns: Vec<Cells>,
}

impl Batch {
    /// A batch without rows.
    pub fn new(columns: usize) -> Batch {
        Batch { columns: vec![Cells::default(); columns] }
    }

    /// The rows at which a reader hands the batch on: fewer for a wide table, to bound its memory.
    pub fn capacity(&self) -> usize {
        ((1 << 18) / self.columns.len().max(1)).clamp(64, 4096)
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Cells::len)
    }

    /// Removes the rows, and keeps their memory.
    pub fn clear(&mut self) {
        self.columns.iter_mut().for_each(Cells::clear);
    }
}

/// One column of a batch. Besides NULLs it holds numbers alone, or strings alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    /// For each row a hash that stands for its value, or [`Cells::NULL`].
    hashes: Vec<u64>,
    /// For each row up to the last number, its place on the number line.
    places: Vec<f64>,
    /// For each row up to the last string, where it ends in `bytes`.
    ends: Vec<usize>,
    bytes: Vec<u8>,
}

impl Cells {
    /// The hash of NULL, and of no value.
    pub const NULL: u64 = 0;

    pub fn push_null(&mut self) {
        self.hashes.push(Cells::NULL);
    }

    /// Adds a float, or any value at its [`Value::magnitude`].
    #[inline]
    pub fn push_number(&mut self, place: f64) {
        // Adding zero turns -0.0 into 0.0, which it equals.
        let place = if place.is_nan() { f64::NAN } else { place + 0.0 };
        self.push_place(place, mix(place.to_bits()));
    }

    /// Adds an integer. Those too large for a float to tell apart still count as distinct.
    #[inline]
    pub fn push_integer(&mut self, integer: i128) {
        match i64::try_from(integer) {
            Ok(small) if small.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => self.push_number(small as f64),
            _ => self.push_place(integer as f64, xxh3_64(&integer.to_le_bytes())),
        }
    }

    /// Adds a string, or the bytes of a value whose type statistics have no model of.
    #[inline]
    pub fn push_text(&mut self, text: &[u8]) {
        self.push_bytes(text, xxh3_64(text));
    }

    /// Adds a value of any type.
    pub fn push_value(&mut self, value: &Value) {
        match value {
            Value::Null => self.push_null(),
            Value::Integer(integer) => self.push_integer(*integer),
            Value::Float(float) => self.push_number(float.0),
            Value::Text(text) => self.push_text(text.as_bytes()),
            _ => match value.magnitude() {
                Some(place) => self.push_number(place),
                None => self.push_text(value.to_string().as_bytes()),
            },
        }
    }

    /// Adds a row of other cells. A string is cut to `longest` bytes, and keeps the hash of the whole.
    #[inline]
    pub fn push_row_of(&mut self, other: &Cells, row: usize, longest: usize) {
        match other.get(row) {
            Cell::Null => self.push_null(),
            Cell::Number(place) => self.push_place(place, other.hashes[row]),
            Cell::Text(text) => self.push_bytes(&text[..text.len().min(longest)], other.hashes[row]),
        }
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8], hash: u64) {
        if self.ends.len() < self.hashes.len() {
            self.ends.resize(self.hashes.len(), self.bytes.len());
        }
        self.bytes.extend_from_slice(bytes);
        self.ends.push(self.bytes.len());
        self.hashes.push(hash.max(1));
    }

    #[inline]
    fn push_place(&mut self, place: f64, hash: u64) {
        if self.places.len() < self.hashes.len() {
            self.places.resize(self.hashes.len(), f64::NAN);
        }
        self.places.push(place);
        self.hashes.push(hash.max(1));
    }

    pub fn len(&self) -> usize {
        self.hashes.len()
    }

    pub fn clear(&mut self) {
        self.hashes.clear();
        self.places.clear();
        self.ends.clear();
        self.bytes.clear();
    }

    /// For each row a hash that stands for its value, or [`Cells::NULL`].
    pub fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    /// The numbers, with NaN for some or all of the NULLs.
    pub fn places(&self) -> &[f64] {
        &self.places
    }

    /// The size of all the strings together.
    pub fn bytes(&self) -> usize {
        self.bytes.len()
    }

    /// The value in a row.
    pub fn get(&self, row: usize) -> Cell<'_> {
        if self.hashes[row] == Cells::NULL {
            Cell::Null
        } else if let Some(&end) = self.ends.get(row) {
            Cell::Text(&self.bytes[row.checked_sub(1).map_or(0, |before| self.ends[before])..end])
        } else {
            Cell::Number(self.places[row])
        }
    }
}

/// One value of [`Cells`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cell<'a> {
    Null,
    Number(f64),
    Text(&'a [u8]),
}

/// SplitMix64's output function: a permutation in which every bit depends on every other.
#[inline]
pub(crate) fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
