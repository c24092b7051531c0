//! Names that do not collide.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

/// The names in use in one namespace, which ignores case.
#[derive(Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// For each name in use, the last suffix given to a namesake.
    suffixes: HashMap<String, usize>,
}

impl Names {
    /// Takes `wish` if it is free, and otherwise `wish_2`, `wish_3` and so on.
    pub fn claim(&mut self, wish: &str) -> Arc<str> {
        let wish = if wish.is_empty() { "unnamed" } else { wish };
        let mut name = wish.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            let suffix = self.suffixes.entry(wish.to_lowercase()).or_insert(1);
            *suffix += 1;
            name = format!("{wish}_{suffix}");
        }
        name.into()
    }

    /// Keeps `name` from being claimed.
    pub fn reserve(&mut self, name: &str) {
        self.taken.insert(name.to_lowercase());
    }

    /// Frees a name that has gone out of scope.
    pub fn release(&mut self, name: &str) {
        let name = name.to_lowercase();
        self.taken.remove(&name);
        self.suffixes.remove(&name);
        if let Some((wish, suffix)) = name.rsplit_once('_')
            && let Some(last) = self.suffixes.get_mut(wish)
            && suffix.parse() == Ok(*last)
        {
            *last = 1.max(*last - 1);
        }
    }
}
