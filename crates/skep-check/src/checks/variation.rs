//! Other ways to run the optimizer, none of which may change an answer. Each case gets one.

use proptest::prelude::Rng;
use proptest::test_runner::TestRng;
use skep::{Cost, CostModel, Optimizer, PhysicalPlan, Pruning, Rule, SingleMachine, Statistics, Work};

use super::{Fault, Subject, finding};
use crate::{Finding, audit, generate};

/// Sums in another order round differently.
const ROUNDING: f64 = 1e-9;

type Check = fn(&Optimizer, &Subject, &mut TestRng) -> Result<(), Fault>;

/// Rules that are off let the others meet shapes that they otherwise never would, so that check comes up most.
const CHECKS: &[Check] =
    &[half_the_rules, half_the_rules, half_the_rules, other_costs, other_statistics, tiny_budget, unpruned, twice];

pub(super) struct Variation {
    seed: u64,
}

impl Variation {
    pub fn new(seed: u64) -> Variation {
        Variation { seed }
    }

    /// Whether it is for the engine that has every physical operator.
    pub fn takes_all_operators(&self) -> bool {
        self.seed.is_multiple_of(2)
    }

    /// Whether the case is also planned for a cluster.
    pub fn takes_a_cluster(&self) -> bool {
        (self.seed >> 32).is_multiple_of(2)
    }

    pub fn check(&self, optimizer: &Optimizer, subject: &Subject) -> Result<(), Fault> {
        let mut random = generate::random(self.seed, 0);
        CHECKS[(self.seed / 2) as usize % CHECKS.len()](optimizer, subject, &mut random)
    }
}

fn half_the_rules(optimizer: &Optimizer, subject: &Subject, random: &mut TestRng) -> Result<(), Fault> {
    let off: Vec<&str> = optimizer.rules().map(Rule::name).filter(|_| random.next_u32().is_multiple_of(2)).collect();
    let audited = optimizer.clone().disable(&off).map_err(Finding::from).and_then(|it| subject.audit(&it));
    let options = || format!("disable {}\n", off.join(", "));
    audited.map(drop).map_err(|finding| Fault { check: "half the rules", options: options(), finding })
}

fn other_costs(optimizer: &Optimizer, subject: &Subject, random: &mut TestRng) -> Result<(), Fault> {
    let optimizer = optimizer.clone().with_cost_model(Perturbed(random.next_u64()));
    subject.audit(&optimizer).map(drop).map_err(Fault::of("perturbed costs"))
}

/// The case's own statistics are false already. These are none, or those of other tables with the same names.
fn other_statistics(optimizer: &Optimizer, subject: &Subject, random: &mut TestRng) -> Result<(), Fault> {
    let text = generate::case(random.next_u64(), 0).statistics;
    let statistics = Statistics::from_json(&text).ok().filter(|_| !random.next_u32().is_multiple_of(4));
    let audited = audit(optimizer, &subject.plan, &statistics.unwrap_or_default(), &subject.database);
    audited.map(drop).map_err(Fault::of("other statistics"))
}

fn tiny_budget(optimizer: &Optimizer, subject: &Subject, random: &mut TestRng) -> Result<(), Fault> {
    let budget = random.next_u64() % (4 << (random.next_u32() % 8));
    let audited = subject.audit(&optimizer.clone().with_budget(budget));
    audited.map(drop).map_err(|finding| Fault {
        check: "tiny budget",
        options: format!("# budget {budget}\n"),
        finding,
    })
}

fn unpruned(optimizer: &Optimizer, subject: &Subject, _: &mut TestRng) -> Result<(), Fault> {
    let alike = |a: &PhysicalPlan, b: &PhysicalPlan| is_close(a.root.cost, b.root.cost);
    agree([optimizer, &optimizer.clone().with_pruning(Pruning::Off)], subject, alike).map_err(Fault::of("pruning"))
}

fn twice(optimizer: &Optimizer, subject: &Subject, _: &mut TestRng) -> Result<(), Fault> {
    let alike = |a: &PhysicalPlan, b: &PhysicalPlan| a.to_string() == b.to_string() && a.root.cost == b.root.cost;
    agree([optimizer; 2], subject, alike).map_err(Fault::of("the same plan twice"))
}

/// Checks that the plans of two optimizers are `alike`.
pub(super) fn agree(
    optimizers: [&Optimizer; 2],
    subject: &Subject,
    alike: impl Fn(&PhysicalPlan, &PhysicalPlan) -> bool,
) -> Result<(), Finding> {
    let [first, second] = optimizers.map(|optimizer| optimizer.optimize(&subject.plan, &subject.statistics));
    let (first, second) = (first?, second?);
    if alike(&first, &second) { Ok(()) } else { Err(finding(format!("the plans differ\n{first}\n{second}"))) }
}

pub(super) fn is_close(a: Cost, b: Cost) -> bool {
    (a.get() - b.get()).abs() <= ROUNDING * a.max(b).get()
}

/// The usual costs, each scaled by a factor between 1/256 and 128 that depends on the cost itself.
struct Perturbed(u64);

impl CostModel for Perturbed {
    fn cost(&self, work: &Work) -> Cost {
        let usual = SingleMachine::default().cost(work);
        let mixed = (usual.get().to_bits() ^ self.0).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        usual * (f64::from(1 << (mixed >> 60)) / 256.0)
    }
}
