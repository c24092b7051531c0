//! Scripts are split into statements before parsing, so that a bad statement does not hide those after it.

use std::ops::Range;

use sqlparser::tokenizer::Location;

use crate::error::{Error, Fault};

/// One statement of a script, from its first word to its last, without the `;`.
#[derive(Clone, Copy, Debug)]
pub struct Statement<'a> {
    text: &'a str,
    start: Position,
}

/// A place in a script.
#[derive(Clone, Copy, Debug)]
struct Position {
    offset: usize,
    line: usize,
    column: usize,
}

/// Splits a script at each `;` outside quotes and comments. Empty statements and a byte-order mark are skipped.
pub fn statements(script: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut next = script.len() - script.strip_prefix('\u{feff}').unwrap_or(script).len();
    let mut start = Position { offset: next, line: 1, column: 1 };
    std::iter::from_fn(move || {
        let range = next_statement(script, next)?;
        start = start.after(&script[start.offset..range.start]);
        next = range.end;
        Some(Statement { text: &script[range], start })
    })
}

impl<'a> Statement<'a> {
    /// The statement as written.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// The line of the script on which it starts, counted from 1.
    pub fn line(&self) -> usize {
        self.start.line
    }

    /// The character of that line at which it starts, counted from 1.
    pub fn column(&self) -> usize {
        self.start.column
    }

    /// The bytes of the script that it takes up.
    pub fn span(&self) -> Range<usize> {
        self.start.offset..self.start.offset + self.text.len()
    }

    /// The offset within the statement of one of the parser's locations. An empty location is the start.
    pub(crate) fn offset_of(&self, location: Location) -> usize {
        let [lines, columns] = [location.line, location.column].map(|count| count.saturating_sub(1) as usize);
        let line: usize = self.text.split_inclusive('\n').take(lines).map(str::len).sum();
        self.text[line..].char_indices().nth(columns).map_or(self.text.len(), |(offset, _)| line + offset)
    }

    /// Places a fault in the script. One without an extent covers the word at which it starts.
    pub(crate) fn locate(&self, fault: Fault) -> Error {
        let (from, to) = (self.offset_of(fault.at.start), self.offset_of(fault.at.end));
        let length = if to > from { to - from } else { token_length(&self.text[from..]) };
        let Position { offset, line, column } = self.start.after(&self.text[..from]);
        Error { message: fault.message, line, column, span: offset..offset + length }
    }
}

/// The only statement of `script`.
pub(crate) fn sole_statement(script: &str) -> Result<Statement<'_>, Error> {
    let refusal = |message: &str, line, column, span| Error { message: message.into(), line, column, span };
    let mut all = statements(script);
    let first = all.next().ok_or_else(|| refusal("expected a query, found nothing", 1, 1, 0..0))?;
    match all.next() {
        None => Ok(first),
        Some(next) => Err(refusal("expected one query, found a second", next.line(), next.column(), next.span())),
    }
}

impl Position {
    fn after(self, text: &str) -> Position {
        let offset = self.offset + text.len();
        match text.rsplit_once('\n') {
            None => Position { offset, line: self.line, column: self.column + text.chars().count() },
            Some((_, last)) => {
                Position { offset, line: self.line + text.matches('\n').count(), column: 1 + last.chars().count() }
            }
        }
    }
}

fn next_statement(script: &str, mut at: usize) -> Option<Range<usize>> {
    let mut found: Option<Range<usize>> = None;
    while at < script.len() {
        let rest = &script[at..];
        if let Some(length) = blank_length(rest) {
            at += length;
        } else if !rest.starts_with(';') {
            let end = at + token_length(rest);
            found = Some(found.map_or(at, |range| range.start)..end);
            at = end;
        } else if found.is_none() {
            at += 1;
        } else {
            break;
        }
    }
    found
}

/// The length of the white space or the whole comment that `text` starts with.
fn blank_length(text: &str) -> Option<usize> {
    if text.starts_with("--") {
        Some(text.find(['\n', '\r']).unwrap_or(text.len()))
    } else if text.starts_with("/*") {
        block_comment_length(text.as_bytes())
    } else {
        text.chars().next().filter(|first| first.is_whitespace()).map(char::len_utf8)
    }
}

fn block_comment_length(text: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (1, 2);
    while depth > 0 {
        (depth, at) = match text.get(at..at + 2)? {
            b"/*" => (depth + 1, at + 2),
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    Some(at)
}

/// The length of the word, quotation or symbol that `text` starts with. What is never closed runs to the end.
fn token_length(text: &str) -> usize {
    let Some(first) = text.chars().next() else { return 0 };
    let length = match first {
        '\'' | '"' | '`' => text[1..].find(first).map(|inner| inner + 2),
        'e' | 'E' if text[1..].starts_with('\'') => escaped_string_length(text.as_bytes()),
        '$' => dollar_quote_length(text),
        '/' if text.starts_with("/*") => None,
        _ if is_word_part(first) => text.find(|c| !is_word_part(c) && c != '$'),
        _ => Some(first.len_utf8()),
    };
    length.unwrap_or(text.len())
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn escaped_string_length(text: &[u8]) -> Option<usize> {
    let mut at = 2;
    loop {
        match text.get(at)? {
            b'\'' if text.get(at + 1) != Some(&b'\'') => return Some(at + 1),
            b'\'' | b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

fn dollar_quote_length(text: &str) -> Option<usize> {
    let after_tag = text[1..].trim_start_matches(is_word_part);
    if !after_tag.starts_with('$') || text[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return Some(1);
    }
    let (delimiter, body) = text.split_at(text.len() - after_tag.len() + 1);
    body.find(delimiter).map(|inner| inner + 2 * delimiter.len())
}
