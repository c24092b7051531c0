//! Whether a CTE is computed once or in place, and how little of it has to be.

mod filter;
mod fuse;
mod inline;
mod repeated;
mod share;

use super::Rule;

pub(super) fn first_rules() -> Vec<Rule> {
    vec![
        Rule::normalize("RemoveInfrequentCte", "Inlines a CTE that is read once, and drops one that is never read.")
            .on_root(inline::remove_infrequent_ctes),
        Rule::explore("CommonRelSubExprRegister", "Computes a sub-plan that the query repeats once.")
            .at(repeated::repeated_sub_plans, repeated::share_repeated),
        Rule::explore(
            "ScalarAggregateFuse",
            "Computes aggregates without keys over the same tables in one pass, each with its own filter.",
        )
        .at(fuse::scalar_aggregates, fuse::scalar_aggregate_fuse),
        Rule::explore(
            "CteInline",
            "Computes a CTE anew for each of its readers, so that each can filter and prune its own copy.",
        )
        .on(inline::cte_inline),
    ]
}

/// The rules that wait for filters to reach the readers.
pub(super) fn last_rules() -> Vec<Rule> {
    vec![
        Rule::normalize("CteFilterPush", "Filters a shared CTE by the OR of its readers' filters.")
            .on_root(filter::cte_filter_push),
    ]
}
