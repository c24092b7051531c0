//! Statistics of Parquet and CSV files, gathered in one pass. This crate knows nothing of plans.

mod batch;
mod csv;
mod error;
mod source;

pub use error::Error;
