//! A cost-based SQL optimizer.

mod simplify;
