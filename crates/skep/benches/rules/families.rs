//! The exploring rules, by what they are for.

/// Each family's name, with its rules.
pub const FAMILIES: &[(&str, &[&str])] = &[
    ("join order", &["JoinReorder", "JoinCommute"]),
    (
        "aggregation below joins and unions",
        &["AggregateJoinTranspose", "AggregateUnionTranspose", "AggregateReduceFunctions", "AggregateReduceKeys"],
    ),
    ("distinct and grouping-set staging", &["ExpandDistinctAggregates", "AggregateSplit"]),
    (
        "semi-join forms",
        &[
            "SemiJoin",
            "SemiJoinToJoin",
            "SemiJoinAggregateTranspose",
            "JoinAggregateSemiReduce",
            "ScalarSubqueryReduce",
        ],
    ),
    ("set operations", &["SetOpToSemiJoin", "IntersectRewrite", "ExceptRewrite"]),
    ("top-N", &["SortJoinReduce", "SortUnionReduce", "WindowTopN", "CardinalityPreservingJoin"]),
    (
        "constants and projections",
        &["SortLimitPullUpConstants", "UnionPullUpConstants", "ProjectSortTranspose", "ProjectJoinTranspose"],
    ),
    ("CTEs and sharing", &["CteInline", "CommonRelSubExprRegister", "ScalarAggregateFuse"]),
];
