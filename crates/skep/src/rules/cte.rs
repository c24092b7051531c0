//! Whether a CTE is computed once or in place.

use hashbrown::HashMap;
use recursive::recursive;
use skep_plan::{ColumnSet, CteRef, Definition, InstanceId, Operator, Project};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Class, Graph, Tree};

pub(super) fn rules() -> Vec<Rule> {
    let summary = "Inlines a CTE that is read once, and drops one that is never read.";
    vec![Rule::normalize("RemoveInfrequentCte", summary).on_root(remove_infrequent_ctes)]
}

/// `With(c, body(Ref(c)))` → `body(c)`, for every such CTE at once, since each rebuilds the whole of its body.
///
/// Inside a subquery the producer would run again for each outer row, so there it must not be volatile.
fn remove_infrequent_ctes(g: &mut Graph, root: Class) -> Rewritten {
    g.has_ctes().or_skip("there is no CTE")?;
    let tree = g.tree(root);
    let mut reads = HashMap::new();
    count_reads(g, &tree, false, &mut reads);
    let inlined = Inliner { g, reads, producers: HashMap::new() }.inline(&tree);
    (inlined != tree.class).or_skip("every CTE is read more than once")?;
    Ok(inlined)
}

#[recursive]
fn count_reads(g: &Graph, tree: &Tree, in_subquery: bool, reads: &mut HashMap<InstanceId, usize>) {
    if let Operator::CteRef(reader) = tree.operator() {
        let is_volatile = g.producer(reader.cte).is_some_and(|producer| g.facts(producer).is_volatile());
        *reads.entry(reader.cte).or_default() += if in_subquery && is_volatile { 2 } else { 1 };
    }
    for (position, input) in tree.inputs.iter().enumerate() {
        let is_subquery = position == 1 && matches!(tree.operator(), Operator::Apply(_));
        count_reads(g, input, in_subquery || is_subquery, reads);
    }
}

struct Inliner<'g> {
    g: &'g mut Graph,
    reads: HashMap<InstanceId, usize>,
    /// The producers that are waiting for their one reader.
    producers: HashMap<InstanceId, Class>,
}

impl Inliner<'_> {
    #[recursive]
    fn inline(&mut self, tree: &Tree) -> Class {
        match (tree.operator(), &tree.inputs[..]) {
            (Operator::With(with), [producer, body]) if self.reads.get(&with.cte).is_none_or(|&reads| reads == 1) => {
                let producer = self.inline(producer);
                self.producers.insert(with.cte, producer);
                self.inline(body)
            }
            (Operator::CteRef(reader), _) => {
                self.producers.remove(&reader.cte).map_or(tree.class, |producer| read(self.g, reader, producer))
            }
            (_, inputs) => {
                let inputs: Vec<Class> = inputs.iter().map(|input| self.inline(input)).collect();
                self.g.with_inputs(tree, &inputs)
            }
        }
    }
}

/// A producer's rows under a reader's columns.
fn read(g: &mut Graph, reader: &CteRef, producer: Class) -> Class {
    let columns = reader.columns.iter().map(|&(column, source)| Definition { column, expr: g.column(source) });
    g.project(Project::new(ColumnSet::new(), columns), producer)
}
