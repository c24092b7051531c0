//! Runs the checks on generated cases, or writes the cases out. See `docs/fuzzing.md`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use skep::Optimizer;
use skep_check::{Campaign, generate};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Checks the optimizer on generated queries.
#[derive(Parser)]
struct Args {
    /// The same seed gives the same cases.
    seed: u64,
    /// How many cases to make.
    cases: u64,
    /// The number of the first case.
    #[arg(long, default_value_t = 0, value_name = "NUMBER")]
    from: u64,
    /// Write each case into this folder as a golden file, and check nothing.
    #[arg(long, value_name = "DIR")]
    emit: Option<PathBuf>,
}

fn main() -> ExitCode {
    let Args { seed, cases, from, emit } = Args::parse();
    let numbers = from..from.saturating_add(cases);
    if let Some(folder) = emit {
        let Err(error) = write_cases(&folder, seed, numbers) else { return ExitCode::SUCCESS };
        eprintln!("error: cannot write to {}: {error}", folder.display());
        return ExitCode::from(2);
    }
    let (report, status) = match Campaign::new(Optimizer::new(), seed).run(numbers) {
        Ok(summary) => (format!("{cases} cases of seed {seed} pass.\n{summary}"), ExitCode::SUCCESS),
        Err(failure) => (failure.to_string(), ExitCode::FAILURE),
    };
    match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            ExitCode::from(2)
        }
        _ => status,
    }
}

fn write_cases(folder: &Path, seed: u64, numbers: impl Iterator<Item = u64>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    for number in numbers {
        fs::write(folder.join(format!("{number:06}.golden")), generate::case(seed, number).to_string())?;
    }
    Ok(())
}
