//! The types that generated columns have, and their values.

use super::Choices;

/// A family of types that can stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Int,
    Text,
    Float,
    Bool,
    Decimal,
    Date,
}

/// How a family is declared and written. Its domain is small, so that joins match and groups have several rows.
struct Family {
    declared: &'static [&'static str],
    /// Each value as a data section has it, and as a query does.
    values: &'static [(usize, [&'static str; 2])],
}

#[rustfmt::skip]
const FAMILIES: [Family; 6] = [
    Family { declared: &["INT", "INT", "BIGINT"], values: &[
        (24, ["0", "0"]), (30, ["1", "1"]), (24, ["2", "2"]), (10, ["3", "3"]), (5, ["-1", "(-1)"]),
        (1, ["2147483647", "2147483647"]), (1, ["-2147483648", "(-2147483648)"]),
    ] },
    Family { declared: &["VARCHAR"], values: &[
        (6, ["'a'", "'a'"]), (3, ["'ab'", "'ab'"]), (4, ["'1'", "'1'"]), (2, ["'2'", "'2'"]), (2, ["''", "''"]),
        (1, ["'A'", "'A'"]), (1, ["'01'", "'01'"]), (1, ["'é%'", "'é%'"]),
    ] },
    Family { declared: &["DOUBLE"], values: &[
        (4, ["0.0", "0e0"]), (4, ["-0.0", "CAST('-0.0' AS DOUBLE)"]), (4, ["1.0", "1e0"]), (2, ["-2.5", "(-2.5e0)"]),
        (2, ["NaN", "CAST('NaN' AS DOUBLE)"]), (1, ["inf", "CAST('inf' AS DOUBLE)"]),
    ] },
    Family { declared: &["BOOLEAN"], values: &[(1, ["true", "TRUE"]), (1, ["false", "FALSE"])] },
    Family { declared: &["DECIMAL(6, 2)", "DECIMAL(9, 3)"], values: &[
        (2, ["0", "0.0"]), (3, ["1", "1.00"]), (3, ["1.5", "1.5"]), (2, ["-0.25", "(-0.25)"]), (1, ["9999.99", "9999.99"]),
    ] },
    Family { declared: &["DATE"], values: &[
        (3, ["2020-01-01", "DATE '2020-01-01'"]), (2, ["2019-12-31", "DATE '2019-12-31'"]),
        (2, ["2020-02-29", "DATE '2020-02-29'"]), (1, ["2021-01-01", "DATE '2021-01-01'"]),
    ] },
];

/// The values of a BIGINT column in place of those that are extreme for an INT.
const WIDENED: [[&str; 2]; 2] = [["2147483647", "9223372036854775807"], ["-2147483648", "-9223372036854775808"]];

impl Type {
    pub fn any(choices: &Choices) -> Type {
        use Type::*;
        choices.weighted(&[(12, Int), (3, Text), (3, Float), (1, Bool), (1, Decimal), (1, Date)])
    }

    pub fn named(name: &str) -> Option<Type> {
        use Type::*;
        let names = [("int", Int), ("text", Text), ("float", Float), ("bool", Bool), ("dec", Decimal), ("date", Date)];
        names.into_iter().find(|(known, _)| *known == name).map(|(_, ty)| ty)
    }

    /// One of the family's types.
    pub fn declared(self, choices: &Choices) -> &'static str {
        choices.pick::<&str>(FAMILIES[self as usize].declared)
    }

    /// A value for the data of a column that is declared so.
    pub fn datum(self, declared: &str, choices: &Choices) -> &'static str {
        let [datum, _] = choices.weighted(FAMILIES[self as usize].values);
        WIDENED.iter().find(|[narrow, _]| declared == "BIGINT" && *narrow == datum).map_or(datum, |[_, wide]| wide)
    }

    /// A constant, which is now and then NULL.
    pub fn literal(self, choices: &Choices) -> String {
        let family = &FAMILIES[self as usize];
        let [_, literal] = choices.weighted(family.values);
        if choices.chance(5) { format!("CAST(NULL AS {})", family.declared[0]) } else { literal.to_owned() }
    }
}
