//! From a file's bytes to text in which delimiters, quotes and line breaks are ASCII.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs::WINDOWS_1252;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// How a file holds its text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Storage {
    /// As it is, after a byte-order mark of this length.
    Plain { mark: u64 },
    /// Compressed with gzip.
    Gzip,
    /// As UTF-16, with a byte-order mark.
    Utf16,
}

impl Storage {
    pub fn of(path: &Path) -> io::Result<Storage> {
        let mut magic = Vec::new();
        File::open(path)?.take(3).read_to_end(&mut magic)?;
        Ok(match magic[..] {
            [0x1f, 0x8b, ..] => Storage::Gzip,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Storage::Utf16,
            [0xef, 0xbb, 0xbf] => Storage::Plain { mark: 3 },
            _ => Storage::Plain { mark: 0 },
        })
    }

    /// Whether the text can be entered in the middle without reading all that comes before.
    pub fn is_seekable(self) -> bool {
        matches!(self, Storage::Plain { .. })
    }

    /// The file's text from this offset in it.
    pub fn open(self, path: &Path, offset: u64) -> io::Result<Box<dyn Read>> {
        let mut file = File::open(path)?;
        let bytes: Box<dyn Read> = match self {
            Storage::Plain { mark } => {
                file.seek(SeekFrom::Start(mark + offset))?;
                return Ok(Box::new(file));
            }
            Storage::Gzip => Box::new(MultiGzDecoder::new(file)),
            Storage::Utf16 => Box::new(file),
        };
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        io::copy(&mut text.by_ref().take(offset), &mut io::sink())?;
        Ok(Box::new(text))
    }
}

/// What the bytes beyond ASCII stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Charset {
    Utf8,
    /// A superset of Latin-1.
    Windows1252,
}

impl Charset {
    /// UTF-8, unless the head has bytes beyond ASCII and none of them is UTF-8.
    pub fn of(head: &[u8]) -> Charset {
        let foreign = !head.is_ascii() && head.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
        if foreign { Charset::Windows1252 } else { Charset::Utf8 }
    }

    pub fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Charset::Utf8 => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Charset::Windows1252 => Some(WINDOWS_1252.decode_without_bom_handling(bytes).0),
        }
    }
}

/// Why the file that starts like this is not delimited text, if that shows.
pub(super) fn refusal(head: &[u8]) -> Option<&'static str> {
    Some(match head {
        [b'P', b'K', 3, 4, ..] => "this is a workbook or a zip archive; save the table as CSV",
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0xfd, b'7', b'z', ..] | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            "this file is compressed with something other than gzip; decompress it"
        }
        [b'{', b'"', ..] | [b'[', b'{', ..] => "this is JSON, not CSV or Parquet",
        _ if head.iter().take(4096).any(|byte| *byte == 0) => {
            "this is neither Parquet nor text; if it is CSV in UTF-16 or UTF-32, save it as UTF-8"
        }
        _ => return None,
    })
}
