//! String literals, in single or double quotes.

use skep_plan::Dialect;
use sqlparser::tokenizer::{Span, Token};

use super::lexer::unclosed;
use crate::error::{Fault, Outcome};

/// The string that `text` starts with, and its length as written.
pub(super) fn escaped(text: &str, dialect: Dialect) -> Outcome<(Token, usize)> {
    let (quote, mut rest) = text.split_at(1);
    // An escape may give half of a surrogate pair.
    let mut units = Vec::new();
    loop {
        let plain = rest.find(|ch| ch == '\\' || quote.starts_with(ch)).ok_or_else(|| unclosed("string"))?;
        units.extend(rest[..plain].encode_utf16());
        let is_escape = rest[plain..].starts_with('\\');
        rest = &rest[plain + 1..];
        match dialect {
            _ if is_escape => rest = &rest[escape(rest, dialect, &mut units)..],
            Dialect::Spark if rest.starts_with(quote) => {
                units.extend(quote.encode_utf16());
                rest = &rest[1..];
            }
            Dialect::SparkLegacy if rest.starts_with(quote) => {
                let message = "a doubled quote is a quote from Spark 4.1, and nothing before it; use a backslash";
                return Err(Fault::new(message, Span::empty()));
            }
            _ => break,
        }
    }
    let value = String::from_utf16(&units).map_err(|_| Fault::unsupported("half a surrogate pair", Span::empty()))?;
    Ok((Token::SingleQuotedString(value), text.len() - rest.len()))
}

/// Spark's `r'..'`, in which a backslash is itself.
pub(super) fn raw(text: &str) -> Outcome<(Token, usize)> {
    let length = text[2..].find(&text[1..2]).ok_or_else(|| unclosed("string"))?;
    Ok((Token::SingleQuotedString(text[2..2 + length].into()), length + 3))
}

/// Adds what a backslash before `text` stands for, and gives the length of the rest of the escape.
fn escape(text: &str, dialect: Dialect, units: &mut Vec<u16>) -> usize {
    let code = |range, radix| {
        let digits = text.get(range).filter(|digits: &&str| digits.chars().all(|digit| digit.is_digit(radix)))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let Some(first) = text.chars().next() else { return 0 };
    let numbered = match first {
        'u' => code(1..5, 16).zip(Some(5)),
        'U' if dialect != Dialect::Hive => code(1..9, 16).zip(Some(9)),
        '0' | '1' => code(0..3, 8).zip(Some(3)),
        _ => None,
    };
    let (code, length) = numbered.unwrap_or(match first {
        '0' => (0, 1),
        'b' => (0x08, 1),
        't' => (0x09, 1),
        'n' => (0x0a, 1),
        'r' => (0x0d, 1),
        'Z' => (0x1a, 1),
        // These keep their backslash, for LIKE to see.
        '%' | '_' => ('\\'.into(), 0),
        other => (other.into(), other.len_utf8()),
    });
    match char::from_u32(code) {
        Some(ch) => units.extend_from_slice(ch.encode_utf16(&mut [0; 2])),
        None => units.push(u16::try_from(code).unwrap_or(0xd800)),
    }
    length
}
