//! Functions that choose among their arguments.

use std::cmp::Ordering;

use super::{NOT_KNOWN, Outcome};
use crate::{DataType, EvalError, Value};

pub fn null_if(args: &[Value], _: &DataType) -> Outcome {
    let [value, other] = args else { return NOT_KNOWN };
    Ok(if value.compare(other) == Some(Ordering::Equal) { Value::Null } else { value.clone() })
}

/// The greatest argument that is not NULL.
pub fn greatest(args: &[Value], _: &DataType) -> Outcome {
    extreme(args, Ordering::Greater)
}

/// The least argument that is not NULL.
pub fn least(args: &[Value], _: &DataType) -> Outcome {
    extreme(args, Ordering::Less)
}

fn extreme(args: &[Value], wanted: Ordering) -> Outcome {
    let mut present = args.iter().filter(|arg| !arg.is_null());
    let Some(mut best) = present.next() else { return Ok(Value::Null) };
    for arg in present {
        if arg.compare(best).ok_or(EvalError::NotKnown)? == wanted {
            best = arg;
        }
    }
    Ok(best.clone())
}
