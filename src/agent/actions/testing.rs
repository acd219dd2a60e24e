//! The action behind the assertions of `std/test`.

use super::action::{Action, Done, MANY, Perform, YES, action};
use super::context::{Call, Inspector};
use super::text::Text;
use crate::agent::circumstance::Failure;
use crate::agent::effect::Effects;
use crate::syntax::Diagnostic;
use crate::term::Term;

pub(super) const ACTIONS: &[Action] = &[action(
    ".fail_test Part, ...",
    0..=MANY,
    "Reports a fault that fails the running test, and that no failure plan can hide. The plan goes on.",
    "if (1 + 1 \\== 2) { .fail_test(\"the sum is \", 1 + 1) }",
    Perform::Outputs(fail_test),
)];

/// The report points at the assertion's caller, not inside the library.
fn fail_test(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let why = Text::build(call.limits, |why| {
        (args.iter()).try_for_each(|arg| why.plain(arg, &agent.state.collections))
    })?;
    let frames = agent
        .focus
        .intention()
        .into_iter()
        .flat_map(|id| agent.state.circumstance[id].frames.iter().rev());
    let span = frames
        .filter_map(|frame| agent.runtime.program.span_of(frame))
        .find(|span| !span.source.name.starts_with("std/test/"));
    let report = Diagnostic::error(format!(
        "[{}] an assertion failed: {why}",
        agent.runtime.name
    ));
    effects.report(Box::new(Failure {
        goals: Vec::new(),
        report: report.near(span.as_ref(), "asserted here"),
    }));
    YES
}
