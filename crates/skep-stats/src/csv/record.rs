//! From text to records, and from a record to its fields.
//!
//! The two are apart because finding where records end is many times faster than splitting them, and is the only work
//! that one thread must do for the whole file. It also catches the stray quotes that `csv_core` lets pass, which would
//! silently make one row of two.

use std::io::{self, Read};

use csv_core::ReadRecordResult;
use memchr::{memchr2, memchr3};

use super::dialect::{Dialect, Quoting};
use super::encoding::Charset;

/// The longest record, which bounds the memory that an unclosed quote can take.
const LONGEST: usize = 16 << 20;
const BLOCK: u64 = 256 << 10;

/// A place in the text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Position {
    pub offset: u64,
    pub line: u64,
}

impl Position {
    pub const START: Position = Position { offset: 0, line: 1 };
}

/// What is wrong with the text.
#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("a quote opens in this row and is never closed")]
    Unclosed,
    #[error("a quoted field of this row is not closed, or has a quote inside it that is not doubled")]
    StrayQuote,
    #[error("this row is longer than {} MiB; it may have a quote that is not closed", LONGEST >> 20)]
    TooLong,
    #[error("this row is not UTF-8, as the start of the file is; save the file as UTF-8")]
    NotUtf8,
    #[error("the file cannot be read to its end: {0}")]
    Io(#[from] io::Error),
}

/// The text of a row, without its final line break.
pub(super) struct Record<'a> {
    pub at: Position,
    pub bytes: &'a [u8],
}

/// The records of a text, less those that hold nothing but delimiters and spaces.
pub(super) struct Records<R> {
    text: R,
    dialect: Dialect,
    buffer: Vec<u8>,
    /// Where the next record starts, in `buffer` and in the text.
    start: usize,
    position: Position,
    ended: bool,
}

/// The size of a record.
struct Extent {
    content: usize,
    with_break: usize,
    lines: u64,
}

impl<R: Read> Records<R> {
    /// Reads `text`, which starts with the record at `position`.
    pub fn new(text: R, dialect: Dialect, position: Position) -> Records<R> {
        Records { text, dialect, buffer: Vec::new(), start: 0, position, ended: false }
    }

    /// Where the next record starts, or the one that has a flaw.
    pub fn position(&self) -> Position {
        self.position
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>, Flaw> {
        while !self.ended || self.start < self.buffer.len() {
            let Some(extent) = measure(&self.buffer[self.start..], self.dialect)? else {
                self.refill()?;
                continue;
            };
            let (at, content) = (self.position, self.start..self.start + extent.content);
            self.start += extent.with_break;
            self.position = Position { offset: at.offset + extent.with_break as u64, line: at.line + extent.lines };
            let is_filler = |byte: &u8| *byte == self.dialect.delimiter || b" \t\"\x1a".contains(byte);
            if !self.buffer[content.clone()].iter().all(is_filler) {
                return Ok(Some(Record { at, bytes: &self.buffer[content] }));
            }
        }
        Ok(None)
    }

    fn refill(&mut self) -> Result<(), Flaw> {
        self.buffer.drain(..self.start);
        self.start = 0;
        if self.ended {
            return Err(Flaw::Unclosed);
        } else if self.buffer.len() > LONGEST {
            return Err(Flaw::TooLong);
        }
        let wanted = BLOCK.max(self.buffer.len() as u64);
        self.ended = self.text.by_ref().take(wanted).read_to_end(&mut self.buffer)? == 0;
        if self.ended {
            self.buffer.push(b'\n');
        }
        Ok(())
    }
}

/// The size of the first record of `text`, if all of it is there.
fn measure(text: &[u8], dialect: Dialect) -> Result<Option<Extent>, Flaw> {
    let (mut next, mut lines) = (0, 1);
    while let Some(found) = memchr3(b'"', b'\n', b'\r', &text[next..]) {
        let at = next + found;
        next = at + 1;
        match text[at..] {
            [b'\r'] => break,
            [b'\r', b'\n', ..] => return Ok(Some(Extent { content: at, with_break: at + 2, lines })),
            [b'\r' | b'\n', ..] => return Ok(Some(Extent { content: at, with_break: at + 1, lines })),
            _ if dialect.quoting == Quoting::Never || (at > 0 && text[at - 1] != dialect.delimiter) => {}
            _ => {
                let Some(length) = closing_quote(&text[next..], dialect.quoting) else { break };
                lines += line_breaks(&text[next..next + length]);
                next += length + 1;
                let after = text[next..].iter().find(|byte| **byte != b' ');
                if after.is_some_and(|byte| ![dialect.delimiter, b'\n', b'\r'].contains(byte)) {
                    return Err(Flaw::StrayQuote);
                }
            }
        }
    }
    Ok(None)
}

/// Where the quoted field ends whose content `text` starts with.
fn closing_quote(text: &[u8], quoting: Quoting) -> Option<usize> {
    let mut next = 0;
    loop {
        let at = next + memchr2(b'"', quoting.escape().unwrap_or(b'"'), &text[next..])?;
        let following = *text.get(at + 1)?;
        if text[at] == b'"' && following != b'"' {
            return Some(at);
        }
        next = at + 2;
    }
}

fn line_breaks(text: &[u8]) -> u64 {
    let ends_line = |at: &usize| text[*at] == b'\n' || text.get(at + 1) != Some(&b'\n');
    memchr::memchr2_iter(b'\n', b'\r', text).filter(ends_line).count() as u64
}

/// Splits records into fields.
pub(super) struct Splitter {
    reader: csv_core::Reader,
    charset: Charset,
    content: Vec<u8>,
    /// Where the first field starts in `content`, and then where each ends.
    bounds: Vec<usize>,
}

impl Splitter {
    pub fn new(dialect: Dialect, charset: Charset) -> Splitter {
        let reader = csv_core::ReaderBuilder::new()
            .delimiter(dialect.delimiter)
            .quoting(dialect.quoting != Quoting::Never)
            .escape(dialect.quoting.escape())
            .build();
        Splitter { reader, charset, content: Vec::new(), bounds: Vec::new() }
    }

    /// The fields of a record, without their quotes.
    pub fn split(&mut self, record: &[u8]) -> Result<impl ExactSizeIterator<Item = &str> + Clone, Flaw> {
        let text = self.charset.decode(record).ok_or(Flaw::NotUtf8)?;
        if self.bounds.len() < text.len() + 2 {
            self.content.resize(text.len() + 1, 0);
            self.bounds.resize(text.len() + 2, 0);
        }
        let (_, _, length, fields) = self.reader.read_record(text.as_bytes(), &mut self.content, &mut self.bounds[1..]);
        let (result, ..) = self.reader.read_record(b"\n", &mut self.content[length..], &mut self.bounds[fields + 1..]);
        if result != ReadRecordResult::Record {
            return Err(Flaw::Unclosed);
        }
        let content = str::from_utf8(&self.content[..length]).map_err(|_| Flaw::NotUtf8)?;
        Ok(self.bounds[..fields + 2].windows(2).map(move |bounds| &content[bounds[0]..bounds[1]]))
    }
}
