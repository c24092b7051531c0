//! Aggregate functions as sums and counts, which can be computed in stages.

use skep_plan::{
    Aggregate, AggregateCall, AggregateFunction, Comparison, DataType, Definition, Expr, Operator, ScalarOp,
};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

pub(super) fn rules() -> Vec<Rule> {
    let summary = "Computes averages, variances and deviations from sums and counts.";
    vec![Rule::explore("AggregateReduceFunctions", summary).on(aggregate_reduce_functions)]
}

/// `avg(x)` → `sum(x) / count(x)`, and likewise for the variance and deviation of integers.
///
/// Their sums of squares are exact. With floats the subtraction would cancel most digits, so those stay.
fn aggregate_reduce_functions(g: &mut Graph, aggregate: Matched<Aggregate>) -> Rewritten {
    aggregate.calls.iter().any(is_reducible).or_skip("no function is made of sums")?;
    let is_staged = aggregate.sets.is_some()
        || matches!(g.eldest(aggregate.input()).operator(), Operator::Join(_) | Operator::SetOp(_));
    is_staged.or_skip("there is nothing beneath it for sums to move past")?;
    g.first_try(aggregate.node()).or_skip("it has been reduced")?;
    let (mut calls, mut results) = (Vec::new(), Vec::new());
    for call in &aggregate.calls {
        if is_reducible(call) {
            let expr = Sums { g, call, calls: &mut calls }.value().or_skip("the engine cannot type the sums")?;
            results.push(Definition { column: call.column, expr });
        } else {
            calls.push(call.clone());
        }
    }
    let summed = g.add(Aggregate { calls, ..Aggregate::clone(&aggregate) }, [aggregate.input()]);
    Ok(g.supply(&g.columns(aggregate.class()).clone(), results, summed))
}

fn is_reducible(call: &AggregateCall) -> bool {
    use AggregateFunction::{Avg, StddevPop, StddevSamp, VarPop, VarSamp};
    let [arg] = &call.args[..] else { return false };
    !call.distinct
        && !call.exprs().any(Expr::is_volatile)
        && match call.function {
            Avg => arg.ty().is_numeric(),
            VarPop | VarSamp | StddevPop | StddevSamp => small_integer(arg).is_some(),
            _ => false,
        }
}

/// The argument before the engine made a float of it, if its square fits 64 bits.
fn small_integer(arg: &Expr) -> Option<&Expr> {
    let integer = if *arg.op() == ScalarOp::Cast && *arg.ty() == DataType::Double { &arg.args()[0] } else { arg };
    matches!(integer.ty(), DataType::TinyInt | DataType::SmallInt | DataType::Int).then_some(integer)
}

/// States one call in sums and counts.
struct Sums<'a> {
    g: &'a mut Graph,
    call: &'a AggregateCall,
    /// Where they are added.
    calls: &'a mut Vec<AggregateCall>,
}

impl Sums<'_> {
    fn value(&mut self) -> Option<Expr> {
        let arg = &self.call.args[0];
        match self.call.function {
            _ if *self.g.ids().ty(self.call.column) != DataType::Double => None,
            AggregateFunction::Avg => {
                let (sum, count) = (self.total("sum", arg)?, self.total("count", arg)?);
                Some(if_more_than(0, &count, self.apply("/", [&double(&sum), &double(&count)])?))
            }
            AggregateFunction::VarPop => self.variance(0),
            AggregateFunction::VarSamp => self.variance(1),
            AggregateFunction::StddevPop => self.variance(0).and_then(|variance| self.apply("sqrt", [&variance])),
            _ => self.variance(1).and_then(|variance| self.apply("sqrt", [&variance])),
        }
    }

    /// `(n Σx² - (Σx)²) / (n (n - lost))`, where a sample loses one degree of freedom.
    fn variance(&mut self, lost: i64) -> Option<Expr> {
        let x = small_integer(&self.call.args[0])?.clone().converted(&DataType::BigInt);
        let square = self.apply("*", [&x, &x])?;
        let (squares, sum, n) = (self.total("sum", &square)?, self.total("sum", &x)?, self.total("count", &x)?);
        let (scaled, squared) = (self.apply("*", [&n, &squares])?, self.apply("*", [&sum, &sum])?);
        let (spread, freedom) = (self.apply("-", [&scaled, &squared])?, self.apply("-", [&n, &Expr::bigint(lost)])?);
        let divisor = self.apply("*", [&double(&n), &double(&freedom)])?;
        Some(if_more_than(lost, &n, self.apply("/", [&double(&spread), &divisor])?))
    }

    fn total(&mut self, name: &str, arg: &Expr) -> Option<Expr> {
        let (function, args, ty) = self.g.dialect().aggregate(name, vec![arg.clone()])?.ok()?;
        let column = self.g.ids_mut().column(name, ty);
        self.calls.push(AggregateCall { column, function, args, ..self.call.clone() });
        Some(self.g.column(column))
    }

    fn apply<const N: usize>(&mut self, name: &str, args: [&Expr; N]) -> Option<Expr> {
        self.g.dialect().call(name, args.into_iter().cloned().collect(), self.g.ids_mut()).ok()
    }
}

fn double(expr: &Expr) -> Expr {
    expr.clone().converted(&DataType::Double)
}

fn if_more_than(rows: i64, count: &Expr, value: Expr) -> Expr {
    Expr::case(
        [(Expr::compare(Comparison::Gt, count.clone(), Expr::bigint(rows)), value)],
        Expr::null(DataType::Double),
    )
}
