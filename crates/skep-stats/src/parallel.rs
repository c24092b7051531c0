//! Numbered tasks, shared among threads.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use crate::Error;

/// Runs every task, and returns the state of each thread. Tasks start in order, so the error is always that of the first
/// one that fails, as it would be on one thread.
pub(crate) fn fold<S: Send>(
    threads: usize,
    tasks: usize,
    start: impl Fn() -> S + Sync,
    step: impl Fn(&mut S, usize) -> Result<(), Error> + Sync,
) -> Result<Vec<S>, Error> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut state = start();
        loop {
            let task = next.fetch_add(1, Ordering::Relaxed);
            if task >= tasks {
                return Ok(state);
            }
            if let Err(error) = step(&mut state, task) {
                next.fetch_max(tasks, Ordering::Relaxed);
                return Err((task, error));
            }
        }
    };
    let mut results = thread::scope(|scope| {
        // This thread works too, so one that cannot be started is merely missed.
        let others: Vec<_> =
            (1..threads.min(tasks)).filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        let mut results = vec![work()];
        results.extend(others.into_iter().map(|other| other.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_by_key(|result| result.as_ref().err().map(|(task, _)| *task));
    results.into_iter().map(|result| result.map_err(|(_, error)| error)).collect()
}

/// The result for each item, in order.
pub(crate) fn map<T: Sync, R: Send>(
    threads: usize,
    items: &[T],
    result: impl Fn(&T) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let step = |results: &mut Vec<_>, task: usize| result(&items[task]).map(|result| results.push((task, result)));
    let mut results: Vec<_> = fold(threads, items.len(), Vec::new, step)?.into_iter().flatten().collect();
    results.sort_by_key(|(task, _)| *task);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
