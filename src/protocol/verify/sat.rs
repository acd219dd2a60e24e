//! The SAT solver, with a limit on its work that does not depend on the clock.

use batsat::{Callbacks, ClauseKind, Solver, SolverInterface, SolverOpts, lbool};

pub(super) use batsat::Lit;

/// For one question about one protocol. Each call and each learnt clause costs the number of variables.
const MAX_WORK: usize = 60_000_000;

pub(super) struct Exhausted;

struct Budget {
    left: usize,
    variables: usize,
}

impl Callbacks for Budget {
    fn on_start(&mut self) {
        self.left = self.left.saturating_sub(self.variables);
    }

    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.on_start();
        }
    }

    fn stop(&self) -> bool {
        self.left == 0
    }
}

pub(super) struct Sat(Solver<Budget>);

impl Sat {
    pub fn new() -> Sat {
        Sat(Solver::new(
            SolverOpts::default(),
            Budget {
                left: MAX_WORK,
                variables: 0,
            },
        ))
    }

    pub fn variable(&mut self) -> Lit {
        self.0.cb_mut().variables += 1;
        Lit::new(self.0.new_var_default(), true)
    }

    /// Demands that one of the literals holds.
    pub fn clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.0.add_clause_reuse(&mut literals.into_iter().collect());
    }

    /// A new literal that implies one of these.
    pub fn some(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let some = self.variable();
        self.clause(literals.into_iter().chain([!some]));
        some
    }

    /// A new literal that implies all of these.
    pub fn all(&mut self, literals: impl IntoIterator<Item = Lit>) -> Lit {
        let all = self.variable();
        literals
            .into_iter()
            .for_each(|literal| self.clause([!all, literal]));
        all
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<bool, Exhausted> {
        match self.0.solve_limited(assumptions) {
            outcome if outcome == lbool::UNDEF || self.0.cb().stop() => Err(Exhausted),
            outcome => Ok(outcome == lbool::TRUE),
        }
    }

    /// In the solution just found.
    pub fn holds(&self, literal: Lit) -> bool {
        self.0.value_lit(literal) == lbool::TRUE
    }

    /// Whether this assumption is among those that the last call found contradictory.
    pub fn is_blamed(&self, assumption: Lit) -> bool {
        self.0.unsat_core_contains_var(assumption.var())
    }
}
