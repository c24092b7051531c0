//! Running a plan on three workers, each of which sees only its own rows. A missing exchange then changes the answer.

use std::hash::{DefaultHasher, Hash, Hasher};

use recursive::recursive;
use skep_plan::{Datum, Exchange, Method, Operator, PhysicalNode, Scan, SortKey, Value};

use super::{Bindings, Interpreter, Result, Row, order};

const WORKERS: usize = 3;

/// Where an operator's rows are.
enum Spread {
    /// On one worker, which alone runs what is above them.
    Single(Vec<Row>),
    Parts([Vec<Row>; WORKERS]),
    Replicated(Vec<Row>),
}

impl Spread {
    fn dealt(rows: Vec<Row>, mut worker_of: impl FnMut(usize, &Row) -> Result<usize>) -> Result<Spread> {
        let mut parts = <[Vec<Row>; WORKERS]>::default();
        for (position, row) in rows.into_iter().enumerate() {
            parts[worker_of(position, &row)? % WORKERS].push(row);
        }
        Ok(Spread::Parts(parts))
    }

    fn on(&self, worker: usize) -> Vec<Row> {
        match self {
            Spread::Single(_) if worker > 0 => Vec::new(),
            Spread::Single(rows) | Spread::Replicated(rows) => rows.clone(),
            Spread::Parts(parts) => parts[worker].clone(),
        }
    }

    fn collected(&self) -> Vec<Row> {
        (0..WORKERS).flat_map(|worker| self.on(worker)).collect()
    }
}

/// Equal values hash alike, 0.0 and -0.0 among them.
fn hash<'a>(values: impl Iterator<Item = &'a Value>) -> usize {
    let mut hasher = DefaultHasher::new();
    values.for_each(|value| Datum::of(value).hash(&mut hasher));
    hasher.finish() as usize
}

impl Interpreter<'_> {
    /// The rows of a physical tree with exchanges, worker by worker.
    pub(crate) fn distributed(&self, node: &PhysicalNode, bindings: &Bindings) -> Result<Vec<Row>> {
        Ok(self.spread(node, bindings)?.collected())
    }

    #[recursive]
    fn spread(&self, node: &PhysicalNode, bindings: &Bindings) -> Result<Spread> {
        let whole = |at: usize, bindings: &Bindings| self.distributed(&node.inputs[at], bindings);
        match (&node.operator, &node.method, &node.inputs[..]) {
            (_, Method::Exchange(exchange), _) => self.exchange(exchange, whole(0, bindings)?, bindings),
            // States are not modelled, so the two stages of an aggregate run as one, and its groups are moved.
            (Operator::Aggregate(_), _, [PhysicalNode { method: Method::Exchange(exchange), inputs, .. }])
                if inputs[0].method == Method::Partial =>
            {
                let rows = self.distributed(&inputs[0].inputs[0], bindings)?;
                self.exchange(exchange, self.operator(&node.operator, &|_, _| Ok(rows.clone()), bindings)?, bindings)
            }
            (Operator::Scan(scan), ..) => self.stored(scan, self.step(node, &whole, bindings)?),
            (Operator::Values(_), ..) => Ok(Spread::Single(self.step(node, &whole, bindings)?)),
            (Operator::CteRef(_) | Operator::Recursive(_), ..) => {
                Spread::dealt(self.step(node, &whole, bindings)?, |position, _| Ok(position))
            }
            (Operator::With(with), _, [_, body]) => {
                let mut bindings = bindings.clone();
                bindings.producers.insert(with.cte, whole(0, &bindings)?.into());
                self.spread(body, &bindings)
            }
            _ => self.on_each_worker(node, bindings),
        }
    }

    fn on_each_worker(&self, node: &PhysicalNode, bindings: &Bindings) -> Result<Spread> {
        // A subquery is run whole, for each row.
        let spread = if matches!(node.operator, Operator::Apply(_)) { &node.inputs[..1] } else { &node.inputs };
        let inputs = spread.iter().map(|input| self.spread(input, bindings)).collect::<Result<Vec<_>>>()?;
        let run = |worker: usize| {
            let input = |at: usize, bindings: &Bindings| {
                inputs.get(at).map_or_else(|| self.distributed(&node.inputs[at], bindings), |it| Ok(it.on(worker)))
            };
            self.step(node, &input, bindings)
        };
        match inputs.iter().any(|input| matches!(input, Spread::Parts(_))) {
            true => Ok(Spread::Parts([run(0)?, run(1)?, run(2)?])),
            false => Ok(Spread::Single(run(0)?)),
        }
    }

    /// A table's rows, in its buckets as far as the scan reads their columns.
    fn stored(&self, scan: &Scan, rows: Vec<Row>) -> Result<Spread> {
        let read = |&position: &usize| Some(scan.source.columns[position]).filter(|id| scan.columns.contains(*id));
        let Some(buckets) = &scan.source.table.layout.buckets else { return Spread::dealt(rows, |at, _| Ok(at)) };
        let order: Vec<SortKey> = buckets.sorted_by.iter().map_while(read).map(SortKey::ascending).collect();
        let keys: Option<Vec<_>> = buckets.columns.iter().map(read).collect();
        Spread::dealt(order::sorted(&order, rows), |position, row| {
            Ok(keys.as_ref().map_or(position, |keys| hash(keys.iter().map(|key| &row[key]))))
        })
    }

    fn exchange(&self, exchange: &Exchange, rows: Vec<Row>, bindings: &Bindings) -> Result<Spread> {
        let rows = order::scrambled(rows);
        match exchange {
            Exchange::Hash(keys) => Spread::dealt(rows, |_, row| {
                // If a key fails, the join or the aggregate that it is for says so.
                let values: Vec<_> = keys.iter().flat_map(|key| self.value(key, &[row, &bindings.outer])).collect();
                Ok(hash(values.iter()))
            }),
            Exchange::Range(keys) => {
                let before = |row: &Row| rows.iter().filter(|other| order::compare(keys, other, row).is_lt()).count();
                Spread::dealt(rows.clone(), |_, row| Ok(before(row) * WORKERS / rows.len()))
            }
            Exchange::Broadcast => Ok(Spread::Replicated(rows)),
            _ => Ok(Spread::Single(rows)),
        }
    }
}
