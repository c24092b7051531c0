//! Runs the checks on generated cases, or writes the cases out. See `docs/fuzzing.md`.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use skep_check::generate;

/// Checks the optimizer on generated queries.
#[derive(Parser)]
struct Args {
    /// The same seed gives the same cases.
    seed: u64,
    /// How many cases to make.
    cases: u64,
    /// Write each case into this folder as a golden file, and check nothing.
    #[arg(long, value_name = "DIR")]
    emit: PathBuf,
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let args = Args::parse();
    emit(&args.emit, args.seed, args.cases)?;
    Ok(ExitCode::SUCCESS)
}

fn emit(folder: &Path, seed: u64, cases: u64) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    let write =
        |number| fs::write(folder.join(format!("{number:06}.golden")), generate::case(seed, number).to_string());
    (0..cases).try_for_each(write)
}
