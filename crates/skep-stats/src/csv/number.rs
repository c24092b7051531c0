//! Numbers, with a decimal point or a decimal comma, and perhaps thousands separators.

use std::borrow::Cow;

use super::notation::Notation;

/// What separates a fraction from the whole. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mark {
    Point,
    Comma,
}

impl Notation for Mark {
    const RIVALS: [Mark; 2] = [Mark::Point, Mark::Comma];

    fn accepts(self, text: &str) -> bool {
        float(text, self).is_some()
    }
}

pub(super) fn float(text: &str, mark: Mark) -> Option<f64> {
    plain(text, mark)?.parse().ok()
}

/// A whole number, which may be written as `3.0` or `1e3`.
pub(super) fn integer(text: &str, mark: Mark) -> Option<i128> {
    scaled(&plain(text, mark)?, 0).filter(|(_, exact)| *exact).map(|(units, _)| units)
}

/// The number times `10^scale`, rounded half away from zero as a cast to DECIMAL does.
pub(super) fn units(text: &str, mark: Mark, scale: u8) -> Option<i128> {
    scaled(&plain(text, mark)?, scale).map(|(units, _)| units)
}

/// The text as Rust writes numbers. Gives `None` if it has separators anywhere but between groups of three digits.
fn plain(text: &str, mark: Mark) -> Option<Cow<'_, str>> {
    let (decimal, thousands) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    if text
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"+-".contains(&byte) || (byte == b'.' && decimal == '.'))
    {
        return Some(Cow::Borrowed(text));
    }
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (whole, fraction) = unsigned.split_once(decimal).map_or((unsigned, None), |(w, f)| (w, Some(f)));
    let groups: Vec<&str> = whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, rest @ ..] = &groups[..]
        && !rest.is_empty()
        && (!(1..=3).contains(&first.len()) || first.starts_with('0') || rest.iter().any(|group| group.len() != 3))
    {
        return None;
    }
    let point = if fraction.is_some() { "." } else { "" };
    Some(Cow::Owned(format!("{sign}{}{point}{}", groups.concat(), fraction.unwrap_or(""))))
}

/// A plain number times `10^scale`, and whether that needed no rounding.
fn scaled(text: &str, scale: u8) -> Option<(i128, bool)> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    // The digits that are still to come before the point of the result.
    let mut wanted = whole.len() as i64 + i64::from(exponent) + i64::from(scale);
    let (mut units, mut exact) = (0_i128, true);
    for byte in whole.bytes().chain(fraction.bytes()) {
        let digit = char::from(byte).to_digit(10)?;
        if wanted > 0 {
            units = units.checked_mul(10)?.checked_add(digit.into())?;
        } else {
            units = units.checked_add((wanted == 0 && digit >= 5).into())?;
            exact &= digit == 0;
        }
        wanted -= 1;
    }
    let units = units.checked_mul(10_i128.checked_pow(wanted.max(0) as u32)?)?;
    Some((if mantissa.starts_with('-') { -units } else { units }, exact))
}
