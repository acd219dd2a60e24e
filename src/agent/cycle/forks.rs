//! `|&|` and `|||`. Each branch is an intention of its own, which starts on a copy of the frame.

use super::Run;
use crate::agent::code::StepKind;
use crate::agent::intention::{Frame, Goal, Id, Status, Wait, Waiting};
use crate::term::{Bindings, Prefix, Renaming, Term};

impl Run<'_> {
    pub(super) fn fork(&mut self, id: Id, fork: &StepKind) {
        let (
            StepKind::Fork {
                needs_all,
                branches,
                join,
            },
            Some(frame),
        ) = (fork, self.top(id))
        else {
            return;
        };
        frame.next = *join;
        // A branch remembers in `vars` how many slots it shares with its parent.
        let goal = Goal {
            vars: frame.slots.len(),
            ..Goal::new(Prefix::Spawn, Term::boolean(true), Default::default())
        };
        let copy = Frame {
            goal,
            atomic: false,
            awaiting: Default::default(),
            extra: None,
            ..frame.clone()
        };
        let start = |&first: &u32| {
            let branch = self.state.intentions.start();
            self.state.intentions[branch].parent = Some(id);
            self.state.intentions[branch].frames.push(Frame {
                next: first,
                ..copy.clone()
            });
            branch
        };
        let running: Vec<Id> = branches.iter().map(start).collect();
        running.iter().for_each(|&branch| self.make_ready(branch));
        self.park(
            id,
            Waiting::new(
                Wait::Branches {
                    running,
                    needs_all: *needs_all,
                },
                self.host.now(),
            ),
        );
    }

    pub(super) fn join(&mut self, branch: Id) {
        let (parent, frame) = (self.state.intentions[branch].parent, self.pop_frame(branch));
        self.end(branch);
        let (Some(parent), Some(frame)) = (parent, frame) else {
            return;
        };
        let (shared, mut renaming) = (frame.goal.vars, Renaming::default());
        let theirs = Bindings::over(frame.slots);
        let values: Vec<Term> = (0..shared)
            .map(|slot| theirs.export_with(&Term::var(slot), 0, &mut renaming))
            .collect();
        self.in_frame(parent, |run| {
            let base = run.bindings.allocate(renaming.count());
            // Where two branches bound one variable differently, the first to finish wins.
            for (slot, value) in (0..).zip(&values) {
                run.bindings.try_unify(&Term::var(slot), 0, value, base);
            }
        });
        if self.leave_fork(parent, branch) {
            self.detach(parent);
            self.proceed(parent);
        }
    }

    /// Strikes a branch off its parent's list, and says whether the parent has waited enough.
    pub(super) fn leave_fork(&mut self, parent: Id, branch: Id) -> bool {
        let Status::Waiting(waiting) = &mut self.state.intentions[parent].status else {
            return false;
        };
        let Wait::Branches { running, needs_all } = &mut waiting.wait else {
            return false;
        };
        running.retain(|&other| other != branch);
        running.is_empty() || !*needs_all
    }

    pub(crate) fn root_of(&self, id: Id) -> Id {
        std::iter::successors(Some(id), |&id| self.state.intentions[id].parent)
            .last()
            .unwrap_or(id)
    }
}
