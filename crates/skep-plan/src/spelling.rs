//! Guessing which name was meant.

/// The candidate that is the fewest slips of the hand from `name`, if any is within `slips`. Case does not count.
pub(crate) fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>, slips: usize) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distances = candidates.into_iter().map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other));
    distances.filter(|(distance, _)| *distance <= slips).min_by_key(|(distance, _)| *distance).map(|(_, other)| other)
}
