//! `--trace`: the optimizer's spans and events, on standard error.

use std::{env, io};

use anstream::{AutoStream, ColorChoice};
use tracing_subscriber::EnvFilter;

/// Everything of skep's own, and nothing of its dependencies'.
const DEFAULT_FILTER: &str = "skep=trace";

/// Prints one line for each event, after the spans that it is in. Without times, two traces can be compared.
pub fn install() {
    let filter = env::var(EnvFilter::DEFAULT_ENV).ok().filter(|filter| !filter.is_empty());
    tracing_subscriber::fmt()
        .with_env_filter(EnvFilter::new(filter.as_deref().unwrap_or(DEFAULT_FILTER)))
        .with_writer(io::stderr)
        .with_ansi(AutoStream::choice(&io::stderr()) != ColorChoice::Never)
        .without_time()
        // It would report a closed standard error on standard error, and panic.
        .log_internal_errors(false)
        .init();
}
