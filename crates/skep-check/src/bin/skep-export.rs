//! `skep-export FILE...` prints each case of the golden files as a line of JSON. `docs/engines.md` describes its use.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use skep_check::golden::Document;

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args_os().skip(1) {
        if let Err(error) = export(Path::new(&path)) {
            eprintln!("error: {error}");
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn export(path: &Path) -> Result<(), Box<dyn Error>> {
    for case in Document::read(path)?.cases()? {
        writeln!(io::stdout(), "{}", serde_json::to_string(&case.export()?)?)?;
    }
    Ok(())
}
