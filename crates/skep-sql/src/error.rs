//! Refusals, and where in the user's text they point.

use std::fmt;
use std::ops::Range;

use skep_plan::TypeError;
use sqlparser::tokenizer::Span;

/// Why some SQL was refused, and where. Places count from the start of the whole script.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line}, column {column})")]
pub struct Error {
    pub(crate) message: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) span: Range<usize>,
}

impl Error {
    /// What is wrong, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }

    /// The character within the line, counted from 1.
    pub fn column(&self) -> usize {
        self.column
    }

    /// The bytes of the script that the message is about.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }
}

/// An [`Error`] whose place is still the parser's: within one statement, and empty where the parser keeps none.
#[derive(Debug)]
pub(crate) struct Fault {
    pub message: String,
    pub at: Span,
}

/// The result of work on one statement.
pub(crate) type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub fn new(message: impl Into<String>, at: Span) -> Fault {
        Fault { message: message.into(), at }
    }

    /// Refuses a construct that may well be valid SQL.
    pub fn unsupported(construct: impl fmt::Display, at: Span) -> Fault {
        Fault::new(format!("{construct} is not supported yet"), at)
    }

    /// Says that no `kind` of thing has this name, and which of the `known` names is nearest.
    pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>, at: Span) -> Fault {
        match nearest(name, known) {
            Some(near) => Fault::new(format!("unknown {kind} `{name}`; did you mean `{}`?", near.as_ref()), at),
            None => Fault::new(format!("unknown {kind} `{name}`"), at),
        }
    }

    /// Says that a name could mean any of `choices`, of which it shows the first two.
    pub fn ambiguous(kind: &str, name: &str, choices: impl IntoIterator<Item = String>, at: Span) -> Fault {
        let mut choices = choices.into_iter();
        match (choices.next(), choices.next()) {
            (Some(a), Some(b)) if a != b => {
                Fault::new(format!("ambiguous {kind} `{name}`; did you mean `{a}` or `{b}`?"), at)
            }
            _ => Fault::new(format!("ambiguous {kind} `{name}`"), at),
        }
    }

    /// Gives a fault without a place that of the construct around it.
    pub fn or_at(mut self, at: impl FnOnce() -> Span) -> Fault {
        if self.at == Span::empty() {
            self.at = at();
        }
        self
    }
}

impl From<TypeError> for Fault {
    fn from(error: TypeError) -> Fault {
        Fault::new(error.to_string(), Span::empty())
    }
}

/// Refuses the first of these constructs that is present.
pub(crate) fn refuse(constructs: &[(bool, &str)], at: Span) -> Outcome<()> {
    constructs.iter().find(|(present, _)| *present).map_or(Ok(()), |(_, name)| Err(Fault::unsupported(name, at)))
}

/// The known name with the fewest edits from `name`, unless more than half of it would change.
fn nearest<T: AsRef<str>>(name: &str, known: impl IntoIterator<Item = T>) -> Option<T> {
    let name = name.to_lowercase();
    let allowed = (name.chars().count() / 2).max(1);
    let distance = |other: &T| strsim::osa_distance(&name, &other.as_ref().to_lowercase());
    let near = known.into_iter().map(|other| (distance(&other), other)).filter(|(edits, _)| *edits <= allowed);
    near.min_by_key(|(edits, _)| *edits).map(|(_, other)| other)
}
