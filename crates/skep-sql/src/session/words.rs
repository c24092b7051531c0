//! A statement as a row of tokens, which is enough to tell what it does and to which table.

use std::ops::Range;
use std::sync::Arc;

use sqlparser::tokenizer::Span;

use crate::path::Path;
use crate::script::{Statement, is_word_part};

/// The tokens of a statement, each in lower case and with its place.
pub(super) struct Words(Vec<(String, Range<usize>)>);

impl Words {
    pub fn of(statement: &Statement) -> Words {
        let text = statement.text();
        Words(statement.lexicon().tokens(text).map(|place| (text[place.clone()].to_ascii_lowercase(), place)).collect())
    }

    pub fn positions(&self) -> Range<usize> {
        0..self.0.len()
    }

    /// The token at a position. Past the end it is empty.
    pub fn get(&self, at: usize) -> &str {
        self.0.get(at).map_or("", |(word, _)| word)
    }

    pub fn before(&self, at: usize) -> &str {
        at.checked_sub(1).map_or("", |at| self.get(at))
    }

    pub fn place(&self, at: usize) -> Range<usize> {
        self.0[at].1.clone()
    }

    /// The positions outside all parentheses.
    pub fn outermost(&self) -> impl Iterator<Item = usize> {
        let mut depth = 0;
        self.positions().filter(move |at| {
            depth += self.nesting(*at);
            depth == 0
        })
    }

    /// The position of the innermost parenthesis that is open at a position.
    pub fn enclosing(&self, at: usize) -> Option<usize> {
        let mut depth = 0;
        (0..at).rev().find(|at| {
            depth += self.nesting(*at);
            depth > 0
        })
    }

    fn nesting(&self, at: usize) -> i32 {
        i32::from(self.get(at) == "(") - i32::from(self.get(at) == ")")
    }

    /// The name, perhaps qualified, that starts at a position.
    pub fn name(&self, mut at: usize) -> Option<Path> {
        let mut schema: Vec<Arc<str>> = Vec::new();
        loop {
            let word = Some(self.get(at)).filter(|word| word.starts_with(|c| is_word_part(c) || c == '`'))?;
            schema.extend(word.trim_matches('`').split('.').map(Arc::from));
            if self.get(at + 1) != "." {
                return Some(Path { name: schema.pop()?, schema, at: Span::empty() });
            }
            at += 2;
        }
    }

    /// The name after the keyword at a position, and after any `TABLE` or `IF [NOT] EXISTS`.
    pub fn name_after(&self, at: usize) -> Option<Path> {
        self.name((at + 1..).find(|at| !["table", "if", "not", "exists"].contains(&self.get(*at)))?)
    }

    /// The table or view that DDL is about.
    pub fn subject(&self) -> Option<Path> {
        self.name_after((1..6).find(|at| ["table", "view"].contains(&self.get(*at)))?)
    }
}
