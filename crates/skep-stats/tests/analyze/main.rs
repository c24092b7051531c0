//! Analyzing files that the tests write.

mod figures;
mod files;
mod folder;
mod tables;
mod types;
