//! The benchmark of rules keeps up with the rules.

#[path = "../../benches/rules/families.rs"]
mod families;

use families::FAMILIES;
use skep::{Optimizer, Plan, Rule, RuleKind};

use crate::{bind, statistics};

const WORKLOAD: &str = include_str!("../../../../fixtures/example/workload.sql");

#[test]
fn each_exploring_rule_is_in_one_family() {
    let optimizer = Optimizer::new();
    let mut exploring: Vec<&str> =
        optimizer.rules().filter(|rule| rule.kind() == RuleKind::Explore).map(Rule::name).collect();
    let mut listed: Vec<&str> = FAMILIES.iter().flat_map(|(_, rules)| *rules).copied().collect();
    exploring.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, exploring, "benches/rules/families.rs must list each exploring rule once");
}

#[test]
fn each_family_makes_some_query_of_the_workload_cheaper() {
    let plans: Vec<Plan> = skep::sql::statements(WORKLOAD).map(|statement| bind(statement.text())).collect();
    let (all_on, statistics) = (Optimizer::new(), statistics());
    let cost = |optimizer: &Optimizer, plan| optimizer.optimize(plan, &statistics).unwrap().root.cost;
    let best: Vec<_> = plans.iter().map(|plan| cost(&all_on, plan)).collect();
    for (family, rules) in FAMILIES {
        let without = all_on.clone().disable(*rules).unwrap();
        assert!(plans.iter().zip(&best).any(|(plan, &best)| cost(&without, plan) > best * 1.01), "{family}");
    }
}
