//! Says why a goal failed: as annotations for a failure plan, and as a report in case none applies.

use crate::agent::actions::source_url;
use crate::agent::circumstance::{Circumstance, Failure};
use crate::agent::intention::{Frame, Id};
use crate::agent::runtime::Runtime;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::query::Error;
use crate::syntax::Diagnostic;
use crate::term::{Annotations, Bindings, Prefix, Span, Step, Sym, Term, names};

/// A report shows this many goals from each end of a stack.
const SHOWN: usize = 8;

/// `unserved` is a goal that got no plan; otherwise the intention's last step failed.
pub(super) fn describe(
    state: &State,
    runtime: &Runtime,
    intention: Option<Id>,
    unserved: Option<&Trigger>,
    error: &Error,
) -> (Annotations, Box<Failure>) {
    let span = state.span_of(intention, runtime.program);
    let code = match (
        unserved,
        intention.and_then(|id| state.circumstance[id].frames.last()),
    ) {
        (Some(goal), _) if goal.prefix == Prefix::TestGoal => goal.literal.clone(),
        (Some(goal), _) => goal.annotated(),
        (None, Some(frame)) => last_step(runtime, frame),
        (None, None) => Term::boolean(true),
    };
    let (shown, skipped) =
        intention.map_or((Vec::new(), 0), |id| ends_of_stack(&state.circumstance, id));
    let goals: Vec<&Trigger> = unserved
        .into_iter()
        .chain(shown.iter().map(|frame| &frame.trigger))
        .collect();
    let subject = goals
        .first()
        .map_or("a goal".into(), |goal| format!("`{}`", goal.brief()));
    let why = if error.message.is_empty() {
        "`.fail` was called"
    } else {
        &error.message
    };
    let mut report = Diagnostic::error(format!("[{}] {subject} failed: {why}", runtime.name))
        .near(span.as_ref(), error.id.unwrap_or("failed here"));
    if let Some(stack) = stack_text(runtime, &shown, skipped) {
        report = report.note(format!("the goal stack, innermost first:\n{stack}"));
    }
    report.hint = error.hint.clone();
    let goals = goals.into_iter().map(|goal| goal.literal.clone()).collect();
    (
        details(error, code, span.as_ref()),
        Box::new(Failure { goals, report }),
    )
}

/// For a failure event whose plans are all inapplicable. A stored event has lost its report.
pub(super) fn unhandled(
    agent: &Sym,
    event: &Trigger,
    failure: Option<Box<Failure>>,
) -> Box<Failure> {
    let mut failure = failure.unwrap_or_else(|| {
        let report = Diagnostic::error(format!(
            "[{agent}] the goal `{}` failed",
            event.literal.brief()
        ));
        Box::new(Failure {
            goals: vec![event.literal.clone()],
            report,
        })
    });
    let written = event.brief();
    failure.report.hint = Some(format!(
        "there are plans for `{written}`, but none applies, so the whole intention is dropped"
    ));
    failure
}

fn details(error: &Error, code: Term, span: Option<&Span>) -> Annotations {
    let annot = |name, value| Term::structure(name, [value]);
    let usual = error
        .id
        .map(|id| annot(&names::ERROR, Term::atom(id)))
        .into_iter()
        .chain([
            annot(&names::ERROR_MSG, Term::string(error.message.as_str())),
            annot(&names::CODE, code),
            annot(&names::CODE_LINE, Term::from(span.map_or(0, Span::line))),
            annot(&names::CODE_SRC, source_url(span)),
        ]);
    // What `.fail` was given replaces the usual detail of the same name.
    let is_kept = |own: &Term| error.annots.iter().all(|given| given.name() != own.name());
    Annotations::new(error.annots.iter().cloned().chain(usual.filter(is_kept)))
}

/// As far as it is bound, and free-standing.
pub(super) fn last_step(runtime: &Runtime, frame: &Frame) -> Term {
    let Some(step) = runtime
        .program
        .code
        .get(&frame.plan)
        .steps
        .get(frame.last as usize)
    else {
        return Term::boolean(true);
    };
    let written = step.source.first_step();
    let written = if let Step::Prefixed(_, operand) = written.as_step() {
        operand
    } else {
        written
    };
    let bindings = Bindings::over(frame.slots.clone());
    let step = bindings.export(written, frame.base);
    // It must leave room for the failure plan to work with the event.
    if bindings.is_faulted() || step.size() > runtime.limits.term_size / 2 {
        Term::string(written.brief())
    } else {
        step
    }
}

/// The plans at both ends of a stack, innermost first, and how many frames lie between.
fn ends_of_stack(circumstance: &Circumstance, id: Id) -> (Vec<&Frame>, usize) {
    let frames = circumstance
        .lineage(id)
        .flat_map(|id| circumstance[id].frames.iter().rev());
    let depth: usize = circumstance
        .lineage(id)
        .map(|id| circumstance[id].frames.len())
        .sum();
    let outermost = &circumstance[circumstance.root_of(id)].frames;
    let skipped = depth.saturating_sub(SHOWN + outermost.len().min(SHOWN));
    let mut shown: Vec<&Frame> = match skipped {
        0 => frames.collect(),
        _ => frames
            .take(SHOWN)
            .chain(outermost.iter().take(SHOWN).rev())
            .collect(),
    };
    shown.retain(|frame| frame.is_plan());
    (shown, skipped)
}

fn stack_text(runtime: &Runtime, shown: &[&Frame], skipped: usize) -> Option<String> {
    let line = |frame: &&Frame| match runtime.program.span_of(frame) {
        Some(span) => format!("  {} at {span}", frame.trigger.brief()),
        None => format!("  {}", frame.trigger.brief()),
    };
    let mut lines: Vec<String> = shown.iter().map(line).collect();
    if skipped > 0 {
        lines.insert(SHOWN.min(lines.len()), format!("  ... {skipped} more"));
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}
