//! What a script demands of a run, and the faults that have been found.

use super::explain::Explainer;
use super::patterns::fits;
use super::question::Question;
use super::vigil::Vigil;
use crate::agent::Failure;
use crate::footprint;
use crate::syntax::Diagnostic;
use crate::term::{Span, Sym, Term};
use crate::world::World;

#[derive(Clone)]
struct Invariant {
    span: Span,
    agent: Option<Sym>,
    question: Question,
    /// It is reported when it stops holding, not at every step after.
    is_broken: bool,
}

#[derive(Clone)]
struct ExpectedFailure {
    span: Span,
    agent: Sym,
    goal: Term,
    has_come: bool,
}

#[derive(Clone, Default)]
pub(super) struct Expectations {
    invariants: Vec<Invariant>,
    vigil: Vigil,
    failures: Vec<ExpectedFailure>,
    faults: Vec<Diagnostic>,
}

impl Expectations {
    pub fn add_invariant(&mut self, span: Span, agent: Option<Sym>, question: Question) {
        self.invariants.push(Invariant {
            span,
            agent,
            question,
            is_broken: false,
        });
    }

    /// The explorer tries each as a whole: it must learn all that they read, and it keeps many states.
    pub fn check_invariants(&mut self, explainer: Explainer, is_explored: bool) {
        let (observer, tries_all) = (
            explainer.observer(),
            is_explored || footprint::is_recording(),
        );
        match tries_all {
            true => self.vigil = Vigil::default(),
            false => self.vigil.catch_up(&observer),
        }
        for (number, invariant) in self.invariants.iter_mut().enumerate() {
            let Invariant {
                span,
                agent,
                question,
                is_broken,
                ..
            } = invariant;
            let holds = match tries_all {
                true => {
                    Some(question.aside(Some(number), || observer.holds(agent.as_ref(), question)))
                }
                false => {
                    (self.vigil).verdict(&observer, (number, !*is_broken), agent.as_ref(), question)
                }
            };
            let Some(holds) = holds else {
                continue;
            };
            let was_broken = std::mem::replace(is_broken, holds != Ok(true));
            if *is_broken && !was_broken {
                self.faults.push(match holds {
                    Err(error) => error.at(span, "while checking this"),
                    Ok(_) => {
                        explainer.unmet("an invariant is broken", span, agent.as_ref(), question)
                    }
                });
            }
        }
    }

    /// To follow a check of the invariants.
    pub fn leave_indexes(&mut self, world: &mut World) {
        self.vigil.leave_indexes(world);
    }

    pub fn is_about_invariant(&self, fault: &Diagnostic) -> bool {
        let mut invariants = self.invariants.iter();
        invariants.any(|invariant| fault.span() == Some(&invariant.span))
    }

    pub fn expect_failure(&mut self, span: Span, agent: Sym, goal: Term) {
        self.failures.push(ExpectedFailure {
            span,
            agent,
            goal,
            has_come: false,
        });
    }

    /// A goal that fails unhandled is a fault, unless the script expects it.
    pub fn judge(&mut self, agent: &Sym, failure: Failure) {
        let mut is_expected = false;
        for expected in &mut self.failures {
            if expected.agent == *agent
                && failure.goals.iter().any(|goal| fits(&expected.goal, goal))
            {
                (expected.has_come, is_expected) = (true, true);
            }
        }
        if !is_expected {
            self.faults.push(failure.report);
        }
    }

    /// For each expected failure, whether it has come.
    pub fn failures_seen(&self) -> impl Iterator<Item = bool> {
        self.failures.iter().map(|expected| expected.has_come)
    }

    /// An error if a test cannot end here, as an expected failure has not come.
    pub fn check_end(&self) -> Result<(), Diagnostic> {
        let Some(expected) = self.failures.iter().find(|expected| !expected.has_come) else {
            return Ok(());
        };
        let message = format!(
            "the goal `{}` of {} was expected to fail, and did not",
            expected.goal.brief(),
            expected.agent
        );
        Err(Diagnostic::error(message).at(&expected.span, "expected here"))
    }

    pub fn add_fault(&mut self, fault: Diagnostic) {
        self.faults.push(fault);
    }

    pub fn first_fault(&self) -> Option<&Diagnostic> {
        self.faults.first()
    }

    pub fn take_faults(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.faults)
    }
}
