//! The words of HiveQL. Unlike a parser's lexer this one never fails, since its text is mixed with a client's output.

/// A word, a string or a symbol.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    /// A keyword, a number or a name, with its dots and `${variables}`, and with any backticks that it has.
    Word(String),
    /// The content of a string.
    Text(String),
    Symbol(char),
}

impl Token {
    /// Whether it is one of these keywords.
    pub fn is(&self, keywords: &[&str]) -> bool {
        matches!(self, Token::Word(word) if keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword)))
    }
}

/// The tokens of a text, without its comments.
pub(super) fn tokens(mut text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let (token, length) = if text.starts_with("--") {
            (None, text.find('\n').unwrap_or(text.len()))
        } else if let Some(inner) = text.strip_prefix("/*").and_then(|rest| rest.find("*/")) {
            (None, inner + "/**/".len())
        } else if let Some(length) = string_length(text) {
            (Some(Token::Text(text[1..length - 1].to_owned())), length)
        } else if let length @ 1.. = word_length(text) {
            (Some(Token::Word(text[..length].to_owned())), length)
        } else {
            ((!first.is_whitespace()).then_some(Token::Symbol(first)), first.len_utf8())
        };
        tokens.extend(token);
        text = &text[length..];
    }
    tokens
}

fn string_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let quote = *bytes.first().filter(|first| matches!(first, b'\'' | b'"'))?;
    let mut at = 1;
    while *bytes.get(at)? != quote {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn word_length(text: &str) -> usize {
    let enclosed = |rest: &str, open: &str, close: char| Some(open.len() + rest.strip_prefix(open)?.find(close)? + 1);
    let plain =
        |rest: &str| rest.chars().next().filter(|c| c.is_alphanumeric() || "_.".contains(*c)).map(char::len_utf8);
    let mut rest = text;
    while let Some(length) = plain(rest).or_else(|| enclosed(rest, "`", '`')).or_else(|| enclosed(rest, "${", '}')) {
        rest = &rest[length..];
    }
    text.len() - rest.len()
}

/// The tokens of a statement that are still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [Token]);

impl<'a> Cursor<'a> {
    /// Passes the next token if it is one of these keywords.
    pub fn eat(&mut self, keywords: &[&str]) -> bool {
        self.0.first().is_some_and(|token| token.is(keywords)) && self.0.split_off_first().is_some()
    }

    /// Passes any number of these keywords.
    pub fn skip(&mut self, keywords: &[&str]) {
        while self.eat(keywords) {}
    }

    /// Passes all up to this keyword, and the keyword.
    pub fn seek(&mut self, keyword: &str) -> bool {
        self.0.iter().position(|token| token.is(&[keyword])).map(|at| self.0 = &self.0[at + 1..]).is_some()
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let [Token::Word(word), rest @ ..] = self.0 else { return None };
        self.0 = rest;
        Some(word)
    }

    /// `(key = value, ..)`, each side bare or in quotes.
    pub fn pairs(&mut self) -> Option<Vec<(String, String)>> {
        let [Token::Symbol('('), rest @ ..] = self.0 else { return None };
        let end = rest.iter().position(|token| *token == Token::Symbol(')'))?;
        self.0 = &rest[end + 1..];
        let pair = |tokens: &[Token]| {
            let equals = tokens.iter().position(|token| *token == Token::Symbol('='))?;
            let value = &tokens[equals + 1..];
            let value =
                if matches!(value, [_, Token::Text(_)]) && value[0].is(&["date"]) { &value[1..] } else { value };
            Some((spelling(&tokens[..equals]), spelling(value)))
        };
        rest[..end].split(|token| *token == Token::Symbol(',')).map(pair).collect()
    }
}

/// The tokens run together, without quotes.
pub(super) fn spelling(tokens: &[Token]) -> String {
    let spell = |token: &Token| match token {
        Token::Word(word) => word.replace('`', ""),
        Token::Text(text) => text.clone(),
        Token::Symbol(symbol) => symbol.to_string(),
    };
    tokens.iter().map(spell).collect()
}
