//! Hints, which tell a cluster how to run a join: the plan's choices and the user's own.

use std::sync::Arc;

use hashbrown::HashMap;
use skep_plan::{Exchange, Join, JoinHint, JoinKey, Method, Operator, PhysicalNode};

use super::block::Block;
use super::doc::{Doc, text};
use super::settings::Needs;
use super::{Printer, Result};

/// How the right input of each join is to be treated.
pub(super) type Planned = HashMap<Join, JoinHint>;

pub(super) enum Hint {
    /// One that the plan knows, with the alias in FROM that it is about.
    Join(JoinHint, Arc<str>),
    /// One of the user's, with the alias that is its argument if it is about a table.
    Written { text: Doc, alias: Option<Arc<str>> },
}

impl Hint {
    pub fn is_on_table(&self) -> bool {
        !matches!(self, Hint::Written { alias: None, .. })
    }

    /// The same hint on another alias.
    pub fn on(self, alias: Arc<str>) -> Hint {
        match self {
            Hint::Join(hint, _) => Hint::Join(hint, alias),
            Hint::Written { text, .. } => Hint::Written { text, alias: Some(alias) },
        }
    }
}

/// The choices of a plan that a hint can state.
pub(super) fn planned(root: &PhysicalNode) -> Planned {
    let is_bare = |key: &JoinKey| key.left.as_column().is_some() && key.right.as_column().is_some();
    let choice = |node: &PhysicalNode| {
        let (Operator::Join(join), [_, right]) = (&node.operator, &node.inputs[..]) else { return None };
        let hint = match (&node.method, &right.method) {
            (_, Method::Exchange(Exchange::Broadcast)) => JoinHint::Broadcast,
            (_, Method::Exchange(Exchange::Gather)) => return None,
            (Method::HashJoin(keys), _) if !keys.is_empty() && keys.iter().all(is_bare) => JoinHint::ShuffleHash,
            _ => return None,
        };
        Some((join.clone(), hint))
    };
    root.descendants().filter_map(choice).collect()
}

impl Printer {
    /// A join's right input with the plan's hint on it, under one alias that stands for exactly that input.
    pub(super) fn hinted(&mut self, block: Block, hint: Option<JoinHint>) -> Result<Block> {
        let Some(hint) = hint.filter(|hint| self.spelling.hint(*hint).is_some()) else { return Ok(block) };
        let is_filtered = hint == JoinHint::Broadcast && !block.filters.is_empty();
        let mut block = self.seal_if(block.aliases.len() != 1 || is_filtered, block)?;
        // A hint that is there already is the user's.
        if block.hints.is_empty() {
            block.hints.extend(block.aliases.first().map(|alias| Hint::Join(hint, alias.clone())));
        }
        Ok(block)
    }

    /// `SELECT`, with the comment that holds these hints. Those of one kind make one list.
    pub(super) fn select_keyword(&mut self, hints: &[Hint]) -> Doc {
        let mut lists: Vec<(&str, Vec<String>)> = Vec::new();
        let mut written = Vec::new();
        for hint in hints {
            let (hint, alias) = match hint {
                Hint::Join(hint, alias) => (hint, alias),
                Hint::Written { text, alias } => {
                    written.push(text![text.clone(), alias.as_ref().map(|it| text!["(", self.identifier(it), ")"])]);
                    continue;
                }
            };
            let Some(word) = self.spelling.hint(*hint) else { continue };
            match lists.iter_mut().find(|(other, _)| *other == word) {
                Some((_, aliases)) => aliases.push(self.identifier(alias)),
                None => lists.push((word, vec![self.identifier(alias)])),
            }
        }
        if lists.is_empty() && written.is_empty() {
            return "SELECT".into();
        }
        self.needs |= Needs::HINTS;
        let lists = lists.iter().map(|(word, aliases)| format!("{word}({})", aliases.join(", ")).into());
        text!["SELECT /*+ ", Doc::separated(lists.chain(written), ", ".into()), " */"]
    }
}
