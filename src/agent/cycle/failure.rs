//! Takes a failure to the nearest goal that has a plan for it, or reports it.

use super::Run;
use crate::agent::error::Error;
use crate::agent::intention::{Event, Frame, Goal, Id};
use crate::agent::{Effect, Failure};
use crate::syntax::Diagnostic;
use crate::term::{Annotations, Bindings, Kind, Prefix, Span, Term, names};

/// A report shows this many goals from each end of a stack.
const SHOWN: usize = 8;

impl Run<'_> {
    /// `unserved` is a goal that got no plan; otherwise the intention's last step failed.
    /// The intention must be in no queue.
    #[cold]
    pub(crate) fn fail(
        &mut self,
        intention: Option<Id>,
        unserved: Option<Goal>,
        error: Box<Error>,
    ) {
        self.bindings.take_fault();
        self.current = intention;
        let place = self.place();
        let details = self.details(&error, unserved.as_ref(), place.as_ref());
        let failure = Some(Box::new(self.report(
            intention,
            unserved.as_ref(),
            &error,
            place.as_ref(),
        )));
        if let Some(goal) = unserved {
            if self.handles_failure_of(&goal) {
                return self.raise_failure(goal, intention, &details, failure);
            }
            self.announce(&goal, &["failed", "finished"]);
        }
        let mut intention = intention;
        while let Some(id) = intention {
            self.current = Some(id);
            if let Some(depth) = self.state.intentions[id]
                .frames
                .iter()
                .rposition(|frame| self.handles_failure_of(&frame.goal))
            {
                self.unwind(id, depth + 1, &["failed", "finished"]);
                self.release_atomic(id);
                let Some(frame) = self.pop_frame(id) else {
                    return;
                };
                let goal = frame
                    .extra
                    .and_then(|extra| extra.bound_goal)
                    .unwrap_or(frame.goal);
                return self.raise_failure(goal, Some(id), &details, failure);
            }
            let is_asked = self.state.intentions[id].asker.is_some();
            intention = self.state.intentions[id].parent;
            self.unwind(id, 0, &["failed", "finished"]);
            self.end(id);
            match intention {
                Some(parent) => {
                    self.leave_fork(parent, id);
                    self.detach(parent);
                }
                // The asker hears `false`, which is an answer like any other.
                None if is_asked && !error.is_limit() => return,
                None => {}
            }
        }
        self.effects.extend(failure.map(Effect::Failure));
    }

    pub(super) fn raise_failure(
        &mut self,
        mut goal: Goal,
        intention: Option<Id>,
        details: &Annotations,
        failure: Option<Box<Failure>>,
    ) {
        self.announce(&goal, &["failed"]);
        goal.prefix = goal.failure_prefix().unwrap_or(goal.prefix);
        // The failed step has variables of its own, which follow the goal's.
        let mut shifted = Bindings::default();
        shifted.allocate(goal.vars);
        let details = Annotations::new(shifted.import(&details.to_list()).items().cloned());
        let is_detail = |annot: &Term| {
            [
                &names::ERROR,
                &names::ERROR_MSG,
                &names::CODE,
                &names::CODE_LINE,
                &names::CODE_SRC,
            ]
            .iter()
            .any(|name| annot.args_of(name, 1).is_some())
        };
        goal.annots = Annotations::new(
            goal.annots
                .to_vec()
                .into_iter()
                .filter(|annot| !is_detail(annot)),
        )
        .union(&details);
        goal.vars = shifted.slots.len();
        self.queue(Event {
            goal,
            intention,
            failure,
        });
    }

    /// No plan for a failure applies: the intention is lost, and outer goals are not asked.
    pub(super) fn give_up(
        &mut self,
        intention: Option<Id>,
        failure: Option<Box<Failure>>,
        goal: &Goal,
    ) {
        let written = format!("{}{}", goal.prefix.text(), goal.literal.brief());
        let mut failure = failure.unwrap_or_else(|| {
            let report = Diagnostic::error(format!(
                "[{}] the goal `{}` failed",
                self.state.name,
                goal.literal.brief()
            ));
            Box::new(Failure {
                goals: vec![goal.literal.clone()],
                report,
            })
        });
        failure.report.hint = Some(format!(
            "there are plans for `{written}`, but none applies, so the whole intention is dropped"
        ));
        self.effects.push(Effect::Failure(failure));
        if let Some(id) = intention {
            self.discard(self.root_of(id));
        }
    }

    pub(super) fn miss_deadline(&mut self, id: Id, depth: usize) {
        self.fail_at(
            id,
            depth,
            Error::new("deadline_reached", "the goal's deadline has passed"),
        );
    }

    /// Fails the goal at this depth, whatever it was doing.
    pub(super) fn fail_at(&mut self, id: Id, depth: usize, error: Box<Error>) {
        self.detach(id);
        self.state.intentions[id].suspended = false;
        self.unwind(id, depth + 1, &["failed", "finished"]);
        self.fail(Some(id), None, error);
    }

    /// The annotations of the failure event.
    fn details(&self, error: &Error, unserved: Option<&Goal>, place: Option<&Span>) -> Annotations {
        let frame = self
            .current
            .and_then(|id| self.state.intentions[id].frames.last());
        let code = match (unserved, frame) {
            (Some(goal), _) if goal.prefix == Prefix::TestGoal => goal.literal.clone(),
            (Some(goal), _) => goal.annotated(),
            (None, Some(frame)) => self.failed_step(frame),
            (None, None) => Term::boolean(true),
        };
        let annot = |name, value| Term::structure(name, [value]);
        let mut all = error.annots.clone();
        all.extend(error.id.map(|id| annot(&names::ERROR, Term::atom(id))));
        all.extend([
            annot(&names::ERROR_MSG, Term::string(error.message.as_str())),
            annot(&names::CODE, code),
            annot(&names::CODE_LINE, Term::from(place.map_or(0, Span::line))),
            annot(&names::CODE_SRC, crate::agent::actions::source_url(place)),
        ]);
        // What `.fail` was given replaces the usual detail of the same name.
        let is_replaced = |at: usize, own: &Term| {
            at >= error.annots.len() && error.annots.iter().any(|given| given.name() == own.name())
        };
        Annotations::new(
            all.into_iter()
                .enumerate()
                .filter(|(at, own)| !is_replaced(*at, own))
                .map(|(_, own)| own),
        )
    }

    fn failed_step(&self, frame: &Frame) -> Term {
        let Some(step) = self.program.get(&frame.plan).steps.get(frame.last as usize) else {
            return Term::boolean(true);
        };
        let written = step.term();
        let written = if matches!(written.kind(), Some(Kind::Prefixed(_))) {
            &written.args()[0]
        } else {
            written
        };
        let bindings = Bindings::over(frame.slots.clone());
        let step = bindings.export(written, frame.base);
        // It must leave room for the failure plan to work with the event.
        if bindings.is_faulted() || step.size() > self.limits.term_size / 2 {
            Term::string(written.brief())
        } else {
            step
        }
    }

    fn report(
        &self,
        intention: Option<Id>,
        unserved: Option<&Goal>,
        error: &Error,
        place: Option<&Span>,
    ) -> Failure {
        let lineage = || std::iter::successors(intention, |&id| self.state.intentions[id].parent);
        let frames = || lineage().flat_map(|id| self.state.intentions[id].frames.iter().rev());
        let depth: usize = lineage()
            .map(|id| self.state.intentions[id].frames.len())
            .sum();
        let outermost = lineage()
            .last()
            .map_or(&[][..], |id| &self.state.intentions[id].frames[..]);
        let skipped = depth.saturating_sub(SHOWN + outermost.len().min(SHOWN));
        let shown: Vec<&Frame> = match skipped {
            0 => frames().collect(),
            _ => frames()
                .take(SHOWN)
                .chain(outermost.iter().take(SHOWN).rev())
                .collect(),
        };
        let shown: Vec<&Frame> = shown
            .into_iter()
            .filter(|frame| frame.goal.prefix.is_trigger())
            .collect();
        let goals: Vec<&Goal> = unserved
            .into_iter()
            .chain(shown.iter().map(|frame| &frame.goal))
            .collect();
        let written = |goal: &Goal| format!("{}{}", goal.prefix.text(), goal.literal.brief());
        let subject = goals
            .first()
            .map_or("a goal".into(), |goal| format!("`{}`", written(goal)));
        let why = if error.message.is_empty() {
            "`.fail` was called"
        } else {
            &error.message
        };
        let mut report =
            Diagnostic::error(format!("[{}] {subject} failed: {why}", self.state.name));
        report = report.near(place, error.id.unwrap_or("failed here"));
        let mut lines: Vec<String> = shown
            .iter()
            .map(|frame| match self.program.place_of(frame) {
                Some(place) => format!("  {} at {place}", written(&frame.goal)),
                None => format!("  {}", written(&frame.goal)),
            })
            .collect();
        if skipped > 0 {
            lines.insert(SHOWN.min(lines.len()), format!("  ... {skipped} more"));
        }
        if !lines.is_empty() {
            report = report.note(format!(
                "the goal stack, innermost first:\n{}",
                lines.join("\n")
            ));
        }
        report.hint = error.hint.clone();
        Failure {
            goals: goals.into_iter().map(|goal| goal.literal.clone()).collect(),
            report,
        }
    }
}
