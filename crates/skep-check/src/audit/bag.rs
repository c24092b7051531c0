//! Comparing bags of rows.

use skep::Value;

use crate::Row;
use crate::answer::is_close;

/// Whether two values are the same but for rounding. Unlike SQL's `=`, it tells `0.0` from `-0.0`.
pub(super) fn agree(a: &Value, b: &Value) -> bool {
    let is_zero = |value: &Value| matches!(value, Value::Float(float) if float.0 == 0.0);
    a == b || is_close(a, b) && !(is_zero(a) && is_zero(b))
}

pub(super) fn equal(a: &[Row], b: &[Row]) -> bool {
    a == b || a.len() == b.len() && contains(a, b)
}

/// Whether each row of `part` has a row of `whole` to itself.
pub(super) fn contains(whole: &[Row], part: &[Row]) -> bool {
    let mut unused: Vec<&Row> = whole.iter().collect();
    let mut take = |fits: &dyn Fn(&Row) -> bool| unused.iter().position(|row| fits(row)).map(|at| unused.remove(at));
    let inexact: Vec<&Row> = part.iter().filter(|row| take(&|other| other == *row).is_none()).collect();
    let alike = |a: &Row, b: &Row| a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| agree(a, b));
    inexact.into_iter().all(|row| take(&|other| alike(row, other)).is_some())
}
