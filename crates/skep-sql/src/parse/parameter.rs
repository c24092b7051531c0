//! Parameters: `?`, `$1` and `$name`.

use std::collections::BTreeSet;
use std::sync::Arc;

use sqlparser::tokenizer::{Token, TokenWithSpan};

/// Spells every parameter with `$`, so that a `?` keeps its position wherever it is moved or copied.
///
/// As in DuckDB, a `?` takes the number after the highest one before it.
pub(super) fn number_parameters(tokens: &mut [TokenWithSpan]) {
    let mut highest = 0u64;
    for token in tokens {
        let Token::Placeholder(text) = &mut token.token else { continue };
        let name = text.strip_prefix(['?', '$']).unwrap_or_default();
        let number = if text == "?" { Some(highest.saturating_add(1)) } else { name.parse().ok() };
        if let Some(number) = number {
            highest = highest.max(number);
            *text = format!("${number}");
        }
    }
}

/// The names of the parameters among these tokens, each once and without its `$`.
pub(crate) fn parameters(tokens: &[TokenWithSpan]) -> Vec<Arc<str>> {
    let names = tokens.iter().filter_map(|token| match &token.token {
        Token::Placeholder(text) => text.strip_prefix('$'),
        _ => None,
    });
    names.collect::<BTreeSet<_>>().into_iter().map(Arc::from).collect()
}
