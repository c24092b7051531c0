//! The strongly connected components of the classes that the root reaches, by Tarjan's algorithm.

use recursive::recursive;

use crate::egraph::{Class, Graph, Node};

#[derive(Clone, Copy, Default)]
struct Entry {
    /// From 1, in order of discovery; 0 until then.
    number: u32,
    /// The number of the component's first class, once the component is complete.
    component: Option<u32>,
    is_cyclic: bool,
}

/// Holds canonical classes only.
pub(super) struct Components {
    entries: Vec<Entry>,
    stack: Vec<Class>,
    discovered: u32,
}

impl Components {
    pub(super) fn new(g: &Graph) -> Components {
        let mut components =
            Components { entries: vec![Entry::default(); g.index_bound()], stack: Vec::new(), discovered: 0 };
        components.visit(g, g.root());
        components
    }

    /// Whether some chain of members leads from the class back to it.
    pub(super) fn is_cyclic(&self, class: Class) -> bool {
        self.entries[class.index()].is_cyclic
    }

    pub(super) fn are_together(&self, a: Class, b: Class) -> bool {
        self.entries[a.index()].component == self.entries[b.index()].component
    }

    /// Gives the lowest number of an incomplete class that this one reaches.
    #[recursive]
    fn visit(&mut self, g: &Graph, class: Class) -> u32 {
        self.discovered += 1;
        let (number, depth) = (self.discovered, self.stack.len());
        self.entries[class.index()].number = number;
        self.stack.push(class);
        let mut lowest = u32::MAX;
        for input in g.members(class).iter().flat_map(Node::inputs).map(|input| g.canonical(input)) {
            match self.entries[input.index()] {
                Entry { number: 0, .. } => lowest = lowest.min(self.visit(g, input)),
                Entry { number, component: None, .. } => lowest = lowest.min(number),
                _ => {}
            }
        }
        if lowest < number {
            return lowest;
        }
        for member in self.stack.drain(depth..) {
            let entry = &mut self.entries[member.index()];
            (entry.component, entry.is_cyclic) = (Some(number), lowest == number);
        }
        u32::MAX
    }
}
