//! `skep rules`: lists the rewrite rules.

use std::io::{self, BufWriter, Write};

use skep::Optimizer;

use crate::Status;
use crate::args::{ListFormat, RulesArgs};
use crate::json::{self, RuleRecord};

pub fn run(args: &RulesArgs) -> Status {
    Status::Success.after_writing(list(&Optimizer::new(), args.format))
}

fn list(optimizer: &Optimizer, format: ListFormat) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let width = optimizer.rules().map(|rule| rule.name().len()).max().unwrap_or(0);
    for rule in optimizer.rules() {
        let (name, kind, summary) = (rule.name(), rule.kind().to_string(), rule.summary());
        match format {
            ListFormat::Text => writeln!(out, "{name:width$}  {kind:9}  {summary}")?,
            ListFormat::Json => json::write_line(&mut out, &RuleRecord { name, kind, summary })?,
        }
    }
    out.flush()
}
