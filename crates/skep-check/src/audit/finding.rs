//! What an audit reports.

use std::sync::Arc;
use std::{error, fmt};

/// Something that the optimizer got wrong.
#[derive(Clone, PartialEq, Eq)]
pub struct Finding {
    rule: Option<Arc<str>>,
    message: String,
}

impl Finding {
    /// A finding that blames no rule.
    pub fn new(message: impl Into<String>) -> Finding {
        Finding { rule: None, message: message.into() }
    }

    pub(crate) fn of_rule(rule: Option<Arc<str>>, message: String) -> Finding {
        Finding { rule, message }
    }

    /// The same finding, with more text beneath it.
    pub(crate) fn followed_by(self, text: &str) -> Finding {
        Finding { message: format!("{}\n\n{text}", self.message), ..self }
    }

    /// The rule at fault. There is none if a fact is derived wrongly, or the search goes wrong.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }
}

impl From<skep::Error> for Finding {
    fn from(error: skep::Error) -> Finding {
        match error {
            skep::Error::FaultyRule { rule, problem } => Finding::of_rule(Some(Arc::from(&*rule)), problem),
            error => Finding::new(format!("the optimizer fails: {error}")),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.iter().try_for_each(|rule| write!(f, "{rule}: "))?;
        f.write_str(&self.message)
    }
}

/// The same text, since `unwrap` and `?` in a test are how most findings come to be read.
impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl error::Error for Finding {}
