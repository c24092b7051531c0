//! Fields that mean one thing in some countries and another elsewhere.

/// Why a field gives no value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Misfit {
    /// It is no value of the type.
    Invalid,
    /// It is two different values, and nothing says which is meant.
    Ambiguous,
}

/// One of two rival ways to write values.
pub(super) trait Notation: Copy {
    const RIVALS: [Self; 2];

    /// Whether the text is a value when read this way.
    fn accepts(self, text: &str) -> bool;

    /// The notation that some of the texts need, if none needs its rival.
    fn shown_by<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut needed = [false; 2];
        for text in texts {
            let [first, second] = Self::RIVALS.map(|notation| notation.accepts(text));
            needed = [needed[0] || (first && !second), needed[1] || (second && !first)];
        }
        (needed[0] != needed[1]).then(|| Self::RIVALS[usize::from(needed[1])])
    }
}

/// Reads a field in the known notation. If none is known, the field must mean the same in all that accept it.
#[inline]
pub(super) fn read<N: Notation, T: PartialEq>(known: Option<N>, parse: impl Fn(N) -> Option<T>) -> Result<T, Misfit> {
    match known.map_or_else(|| N::RIVALS.map(&parse), |notation| [parse(notation), None]) {
        [Some(first), Some(second)] if first != second => Err(Misfit::Ambiguous),
        [first, second] => first.or(second).ok_or(Misfit::Invalid),
    }
}
