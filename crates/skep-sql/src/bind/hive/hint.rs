//! The user's hints. The plan knows a join hint on a table; any other is carried by an opaque operator.

use std::sync::Arc;

use skep_plan::{Dialect, JoinHint, OpaqueForm, Syntax};
use sqlparser::ast::OptimizerHint;
use sqlparser::tokenizer::{Span, Token};

use crate::bind::{Binder, Rows};
use crate::error::{Fault, Outcome, refuse};
use crate::parse::hive;

/// The hints whose arguments are columns of the select list, and not tables.
const PARTITIONING: [&str; 4] = ["COALESCE", "REBALANCE", "REPARTITION", "REPARTITION_BY_RANGE"];

/// `WORD` or `WORD(argument, ..)`.
#[derive(Clone)]
pub(in crate::bind) struct Hint {
    /// In upper case.
    word: String,
    /// All between the parentheses, if there are any.
    arguments: Option<Vec<Token>>,
}

impl Hint {
    /// The hints in a SELECT's comments.
    pub fn all(comments: &[OptimizerHint], dialect: Dialect) -> Outcome<Vec<Hint>> {
        let mut hints = Vec::new();
        for OptimizerHint { text, .. } in comments {
            let unread = || Fault::unsupported(format_args!("the hint `{}`", text.trim()), Span::empty());
            let tokens =
                hive::tokens(text, dialect).ok().filter(|_| !text.contains(Syntax::HOLE)).ok_or_else(unread)?;
            let mut tokens = tokens.into_iter().map(|token| token.token).peekable();
            while let Some(first) = tokens.find(|token| *token != Token::Comma) {
                let Token::Word(word) = first else { return Err(unread()) };
                let mut depth = 1;
                let is_inside = |token: &Token| {
                    depth += i32::from(*token == Token::LParen) - i32::from(*token == Token::RParen);
                    depth > 0
                };
                let arguments =
                    tokens.next_if_eq(&Token::LParen).map(|_| tokens.by_ref().take_while(is_inside).collect());
                hints.push(Hint { word: word.value.to_ascii_uppercase(), arguments });
            }
        }
        Ok(hints)
    }

    /// The tables that it is about, without their schemas, if its arguments are only names.
    fn tables(&self) -> Option<Vec<&str>> {
        let arguments = self.arguments.as_ref().filter(|_| !PARTITIONING.contains(&&*self.word))?;
        let names = arguments.split(|token| *token == Token::Comma).map(|argument| match argument {
            [Token::Word(name)] | [Token::Word(_), Token::Period, Token::Word(name)] => Some(name.value.as_str()),
            [Token::SingleQuotedString(name)] if self.join_hint().is_some() => Some(name.as_str()),
            _ => None,
        });
        names.collect()
    }

    fn join_hint(&self) -> Option<JoinHint> {
        match &*self.word {
            "BROADCAST" | "BROADCASTJOIN" | "MAPJOIN" => Some(JoinHint::Broadcast),
            "SHUFFLE_HASH" => Some(JoinHint::ShuffleHash),
            "MERGE" | "MERGEJOIN" | "SHUFFLE_MERGE" => Some(JoinHint::Merge),
            _ => None,
        }
    }

    fn is_about(&self, table: &str) -> bool {
        self.tables().is_some_and(|names| names.iter().any(|name| name.eq_ignore_ascii_case(table)))
    }
}

impl Binder<'_> {
    /// The hint on the table with this alias, if the plan can hold all that is said of it. Hive has only MAPJOIN.
    pub(in crate::bind) fn join_hint(&self, alias: &str) -> Option<JoinHint> {
        let mut hints = self.hints.iter().filter(|hint| hint.is_about(alias));
        let is_known = |hint: &&Hint| self.dialect != Dialect::Hive || hint.word == "MAPJOIN";
        hints.next().filter(is_known).filter(|_| hints.next().is_none())?.join_hint()
    }

    /// An item of FROM under the hints that name it.
    pub(in crate::bind) fn hint_table(&mut self, rows: Rows, alias: &str) -> Rows {
        let words: Vec<_> = self.hints.iter().filter(|hint| hint.is_about(alias)).map(|it| it.word.clone()).collect();
        words.iter().fold(rows, |rows, word| self.through(rows, OpaqueForm::TableHint, word, Vec::new()))
    }

    /// A SELECT's rows under its hints that name none of its `tables`.
    pub(in crate::bind) fn hint_rows(&mut self, rows: Rows, hints: &[Hint], tables: &[Arc<str>]) -> Outcome<Rows> {
        // The engine ignores a join hint on a name that is not in FROM, which might be one once tables have moved.
        let is_spent = |hint: &&Hint| {
            hint.join_hint().is_some() && hint.tables().is_some() || tables.iter().any(|table| hint.is_about(table))
        };
        let mut operands = Vec::new();
        let mut spell = |hint: &Hint| {
            let Some(arguments) = &hint.arguments else { return Ok(hint.word.clone()) };
            let mut text = String::new();
            for argument in arguments.split_inclusive(|token| *token == Token::Comma) {
                let (value, comma) = argument.strip_suffix(&[Token::Comma]).map_or((argument, ""), |it| (it, ", "));
                let column = match value {
                    [Token::Word(name)] | [Token::Word(_), Token::Period, Token::Word(name)] => {
                        rows.output.iter().find(|named| named.name.eq_ignore_ascii_case(&name.value))
                    }
                    _ => None,
                };
                let is_lost =
                    column.is_none() && PARTITIONING.contains(&&*hint.word) && matches!(value, [Token::Word(_), ..]);
                refuse(&[(is_lost, &format!("{} on anything but a selected column", hint.word))], Span::empty())?;
                operands.extend(column.map(|named| self.ids.expr(named.column)));
                text += &column.map_or_else(|| hive::spelled(value), |_| Syntax::HOLE.into());
                text += comma;
            }
            Ok(format!("{}({text})", hint.word))
        };
        let texts = hints.iter().filter(|hint| !is_spent(hint)).map(&mut spell).collect::<Outcome<Vec<_>>>()?;
        Ok(if texts.is_empty() { rows } else { self.through(rows, OpaqueForm::Hint, &texts.join(", "), operands) })
    }
}
