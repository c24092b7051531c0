//! SQL and DDL to plans, and plans back to SQL.

mod print;

pub use print::*;
