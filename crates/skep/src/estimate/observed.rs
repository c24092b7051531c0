//! Row counts known from a run, matched to the plan.

use hashbrown::HashMap;
use skep_plan::{InstanceId, Observation, Operator};

use crate::egraph::{Class, Graph, Tree};

/// A set of the tables that observations name, a bit for each.
pub(super) type Relations = u128;

#[derive(Default)]
pub(super) struct Observed {
    relations: HashMap<InstanceId, Relations>,
    rows: HashMap<Relations, f64>,
    /// The counts of single tables, by the lasting index of the class that has all their filters.
    filtered_tables: HashMap<usize, f64>,
}

impl Observed {
    /// Matches observations to a normalized plan. One that names an alias which the plan lacks, or has twice, is unused.
    pub(super) fn new(g: &Graph, observations: &[Observation]) -> Observed {
        let mut observed = Observed::default();
        if observations.is_empty() {
            return observed;
        }
        let tree = g.tree(g.root());
        let mut by_alias = HashMap::<String, Option<Relations>>::new();
        let scans = tree
            .descendants()
            .filter_map(|tree| if let Operator::Scan(scan) = tree.operator() { Some(scan) } else { None });
        for (bit, scan) in (0..Relations::BITS).zip(scans) {
            observed.relations.insert(scan.source.id, 1 << bit);
            by_alias
                .entry(scan.source.alias.to_lowercase())
                .and_modify(|twice| *twice = None)
                .or_insert(Some(1 << bit));
        }
        for observation in observations {
            let bit =
                |alias: &String| by_alias.get(alias).or_else(|| by_alias.get(&alias.to_lowercase())).copied().flatten();
            if let Some(set) = observation.relations.iter().try_fold(0, |set, alias| Some(set | bit(alias)?)) {
                observed.rows.insert(set, observation.rows);
            }
        }
        let mut pending = vec![&tree];
        while let Some(tree) = pending.pop() {
            match filtered_table(tree) {
                Some((class, table)) => {
                    let rows = observed.rows_of(observed.relation(table));
                    observed.filtered_tables.extend(rows.map(|rows| (g.lasting_index(class), rows)));
                }
                None => pending.extend(&tree.inputs),
            }
        }
        observed
    }

    pub(super) fn relation(&self, table: InstanceId) -> Option<Relations> {
        self.relations.get(&table).copied()
    }

    pub(super) fn rows_of(&self, relations: Option<Relations>) -> Option<f64> {
        self.rows.get(&relations?).copied()
    }

    pub(super) fn rows_of_class(&self, index: usize) -> Option<f64> {
        self.filtered_tables.get(&index).copied()
    }
}

/// The table, if a tree is a scan beneath nothing but filters.
fn filtered_table(tree: &Tree) -> Option<(Class, InstanceId)> {
    let mut below = tree;
    while let (Operator::Filter(_), [input]) = (below.operator(), &below.inputs[..]) {
        below = input;
    }
    if let Operator::Scan(scan) = below.operator() { Some((tree.class, scan.source.id)) } else { None }
}
