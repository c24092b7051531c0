//! What is expected of an expression, from the estimates of its columns.

use recursive::recursive;
use skep_plan::{DataType, DatePart, Expr, Role, ScalarOp, Value};

use super::column::{ColumnEstimate, Lookup, step};

const DAYS_PER_YEAR: f64 = 365.2425;

/// The years of a date whose range is not known.
const DEFAULT_YEARS: (f64, f64) = (1980.0, 2030.0);

/// The functions that give what is left after a division.
const REMAINDERS: [&str; 3] = ["%", "mod", "pmod"];

/// Each character of a substring multiplies its possible values by this.
const VALUES_PER_CHARACTER: f64 = 8.0;

impl ColumnEstimate {
    /// The estimate of an expression, or `None` if it reads an outer column and no other.
    #[recursive]
    pub(super) fn of_expr(expr: &Expr, columns: Lookup<'_>) -> Option<ColumnEstimate> {
        let (op, args) = match expr.parts() {
            (ScalarOp::Column(column), _) => return columns(*column).cloned(),
            (ScalarOp::Literal(value), _) => return Some(ColumnEstimate::of_literal(value, expr.ty())),
            (ScalarOp::Case, args) => {
                let results = args.iter().skip(1).step_by(2).chain(args.last());
                let distinct = |result| ColumnEstimate::of_expr(result, columns).map_or(1.0, |result| result.distinct);
                return Some(ColumnEstimate::with_distinct(results.map(distinct).sum(), expr.ty()));
            }
            parts => parts,
        };
        let inputs: smallvec::SmallVec<[_; 2]> =
            args.iter().filter_map(|arg| ColumnEstimate::of_expr(arg, columns)).collect();
        let mut estimate =
            ColumnEstimate::with_distinct(inputs.iter().map(|input| input.distinct).product(), expr.ty());
        estimate.nulls = inputs.iter().map(|input| input.nulls).reduce(f64::max).unwrap_or(0.0);
        let role = if let ScalarOp::Call { function, .. } = op { function.role() } else { None };
        match (op, role, &inputs[..]) {
            _ if expr.is_volatile() => estimate = ColumnEstimate::with_distinct(f64::MAX, expr.ty()),
            (_, _, []) if !expr.columns().is_empty() => return None,
            (ScalarOp::Cast | ScalarOp::TryCast, _, [input]) if is_truncation(expr) => estimate.truncate(input, 1.0),
            (ScalarOp::Call { function, .. }, _, [_, divisor]) if REMAINDERS.contains(&function.name()) => {
                estimate.limit_to(
                    divisor.range.filter(|_| expr.ty().is_integer()).map(|(_, most)| (0.0, most.abs().max(1.0) - 1.0)),
                );
            }
            (ScalarOp::Call { function, .. }, _, [_, input]) if function.name() == "date_trunc" => {
                estimate.truncate(input, days_in_unit(&args[0]).unwrap_or(0.0));
            }
            (ScalarOp::Cast | ScalarOp::TryCast, _, [input]) if *expr.ty() != DataType::Boolean => {
                return Some(ColumnEstimate { width: estimate.width, ..input.clone() });
            }
            (ScalarOp::Coalesce, _, [first, ..]) => {
                return Some(ColumnEstimate { nulls: 0.0, common: None, sample: None, ..first.clone() });
            }
            (_, Some(Role::DatePart(part)), [input]) => estimate.limit_to(date_part_range(part, input)),
            (_, Some(Role::Add), [a, b]) => estimate.range = a.range.zip(b.range).map(|(a, b)| (a.0 + b.0, a.1 + b.1)),
            (_, Some(Role::Subtract), [a, b]) => {
                estimate.range = a.range.zip(b.range).map(|(a, b)| (a.0 - b.1, a.1 - b.0))
            }
            (_, Some(Role::Substring), [text, _, length]) => {
                estimate.width = length.range.map_or(text.width, |(_, most)| most.clamp(0.0, text.width));
                estimate.narrow((libm::pow(VALUES_PER_CHARACTER, estimate.width) / estimate.distinct).min(1.0));
            }
            _ => {}
        }
        estimate.range = estimate.range.filter(|(min, max)| (max - min).is_finite());
        Some(estimate)
    }

    fn of_literal(value: &Value, ty: &DataType) -> ColumnEstimate {
        let plain = ColumnEstimate::with_distinct(1.0, ty);
        let width = if let Value::Text(text) = value { text.len() as f64 } else { plain.width };
        let range = value.magnitude().map(|magnitude| (magnitude, magnitude));
        ColumnEstimate { nulls: f64::from(u8::from(value.is_null())), width, range, ..plain }
    }

    /// Accounts for the values being those of `input`, each cut down to a multiple of `unit`.
    fn truncate(&mut self, input: &ColumnEstimate, unit: f64) {
        if let Some((min, max)) = input.range.filter(|_| unit > 0.0) {
            self.narrow((((max - min) / unit + 1.0) / self.distinct).min(1.0));
            self.range = Some((min.floor(), max));
        }
    }

    /// Accounts for the values being whole numbers in a range.
    fn limit_to(&mut self, range: Option<(f64, f64)>) {
        if let Some((min, max)) = range {
            self.narrow(((max - min + 1.0) / self.distinct).min(1.0));
            self.range = range;
        }
    }
}

/// Whether a cast drops a time of day or a fraction.
fn is_truncation(cast: &Expr) -> bool {
    step(cast.ty()) == 1.0 && cast.args().iter().all(|arg| step(arg.ty()) < 1.0 && *arg.ty() != DataType::Text)
}

fn days_in_unit(unit: &Expr) -> Option<f64> {
    let Value::Text(unit) = unit.as_literal()? else { return None };
    Some(match unit.to_ascii_lowercase().trim_end_matches('s') {
        "year" => DAYS_PER_YEAR,
        "quarter" => DAYS_PER_YEAR / 4.0,
        "month" => DAYS_PER_YEAR / 12.0,
        "week" => 7.0,
        "day" => 1.0,
        "hour" => 1.0 / 24.0,
        "minute" => 1.0 / 24.0 / 60.0,
        _ => return None,
    })
}

fn date_part_range(part: DatePart, date: &ColumnEstimate) -> Option<(f64, f64)> {
    let year = |days: f64| (1970.0 + (days + 0.5) / DAYS_PER_YEAR).floor();
    Some(match part {
        DatePart::Year => date.range.map_or(DEFAULT_YEARS, |(first, last)| (year(first), year(last))),
        DatePart::Quarter => (1.0, 4.0),
        DatePart::Month => (1.0, 12.0),
        DatePart::Week => (1.0, 53.0),
        DatePart::Day => (1.0, 31.0),
        DatePart::DayOfWeek => (0.0, 6.0),
        DatePart::IsoDayOfWeek => (1.0, 7.0),
        DatePart::DayOfYear => (1.0, 366.0),
        DatePart::Hour => (0.0, 23.0),
        DatePart::Minute | DatePart::Second => (0.0, 59.0),
        _ => return None,
    })
}
