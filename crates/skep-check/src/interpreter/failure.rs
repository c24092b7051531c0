//! Which part of an expression raised an error.

use skep_plan::{EvalError, Expr, Failure, Ids, ScalarOp, Value};

/// An evaluation that failed.
#[derive(Clone, Debug)]
pub(crate) struct Failed {
    /// The expression that an operator evaluated.
    pub whole: Expr,
    /// The call or cast in it that failed on good arguments.
    pub part: Expr,
}

impl Failed {
    pub(super) fn new(whole: &Expr, evaluate: impl Fn(&Expr) -> Result<Value, EvalError>) -> Failed {
        let (error, mut part) = (evaluate(whole), whole);
        while let Some(arg) = part.args().iter().find(|arg| evaluate(arg) == error) {
            part = arg;
        }
        Failed { whole: whole.clone(), part: part.clone() }
    }

    /// How the failing part is declared to fail, apart from its arguments.
    pub fn kind(&self) -> Failure {
        let mut ids = Ids::default();
        let harmless = |arg: &Expr| match arg.failure() {
            Failure::Never => arg.clone(),
            _ => Expr::column(ids.column("argument", arg.ty().clone()), arg.ty().clone()),
        };
        self.part.map_args(harmless).failure()
    }

    /// Whether `expr` has the failing part where no CASE or COALESCE decides if it is evaluated.
    pub fn is_exposed_in(&self, expr: &Expr) -> bool {
        let mut pending = vec![expr];
        while let Some(next) = pending.pop() {
            match next.parts() {
                _ if *next == self.part => return true,
                (ScalarOp::Case | ScalarOp::Coalesce, args) => pending.extend(args.first()),
                (_, args) => pending.extend(args),
            }
        }
        false
    }
}
