//! The action behind the assertions of `std/test`.

use super::{Action, MANY, Outcome, YES, action};
use crate::agent::cycle::Run;
use crate::agent::error::Fallible;
use crate::agent::{Effect, Failure};
use crate::syntax::Diagnostic;
use crate::term::Term;

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".fail_test Part, ...", 0..=MANY, "Reports a fault that fails the running test, and that no failure plan can hide. The plan goes on.",
        "if (1 + 1 \\== 2) { .fail_test(\"the sum is \", 1 + 1) }",
        fail_test),
];

/// The fault is placed at the assertion's caller, not inside the library.
fn fail_test(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let why: String = args.iter().map(Term::to_plain).collect();
    let frames = run
        .current
        .iter()
        .flat_map(|&id| run.state.intentions[id].frames.iter().rev());
    let place = frames
        .filter_map(|frame| run.program.place_of(frame))
        .find(|place| !place.source.name.starts_with("std/test/"));
    let report = Diagnostic::error(format!("[{}] an assertion failed: {why}", run.state.name))
        .near(place.as_ref(), "asserted here");
    run.effects.push(Effect::Failure(Box::new(Failure {
        goals: Vec::new(),
        report,
    })));
    YES
}
