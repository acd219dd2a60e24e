//! An intention: a stack of plans that are being carried out.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::cursor::Cursor;
use super::host::TimerKey;
pub(crate) use super::id::Id;
use super::scope::{Scope, Scopes};
use super::trigger::Trigger;
use crate::compile::{Code, CodeRef, Step, StepKind};
use crate::query::{Search, Solution};
use crate::term::{Slots, Sym, Term, Var, VarName};

#[derive(Clone)]
pub(crate) struct Intention {
    /// What programs and people know it by.
    pub number: u64,
    pub frames: Vec<Frame>,
    pub status: Status,
    pub suspended: bool,
    /// The intention whose fork this is a branch of.
    pub parent: Option<Id>,
    /// Who gets the answer, when the intention serves an `askOne`.
    pub asker: Option<Box<Asker>>,
    /// One for each failure that is being handled, outermost first.
    #[expect(clippy::box_collection, reason = "few intentions have any")]
    pub failures: Option<Box<Vec<Failed>>>,
}

/// The plans that a failure has popped. To a program they are still on the stack, below the failure plan.
#[derive(Clone, Hash)]
pub(crate) struct Failed {
    /// That of the failure plan, which may not have been chosen yet.
    pub depth: usize,
    /// Innermost first. A failure plan that fails passes these on, which must not copy them.
    pub goals: im::Vector<Trigger>,
    /// The plans as `.intention` gives them, each free-standing. Empty if the program cannot ask.
    pub described: im::Vector<Term>,
    /// Those of the step that failed, in which the failure plan is looked for.
    pub scopes: Scopes,
}

/// Costs as much as the shorter of the two. `Vector::append` gets slow when it is used over and over.
pub(crate) fn append<T: Clone>(front: &mut im::Vector<T>, back: &im::Vector<T>) {
    if front.len() >= back.len() {
        return front.extend(back.iter().cloned());
    }
    let short = std::mem::replace(front, back.clone());
    short.into_iter().rev().for_each(|it| front.push_front(it));
}

/// An intention in which a sub-plan reacts to an external event.
#[derive(Clone)]
pub(crate) struct Reaction {
    /// It may have ended.
    pub id: Id,
    pub number: u64,
    /// The innermost trigger of the plan's own intention when the event came. `.done` ends that goal.
    pub goal: Term,
}

#[derive(Clone, Copy, PartialEq, Hash)]
pub(crate) enum Status {
    Ready,
    /// The cycle is working on it, and it is in no queue.
    Running,
    /// It is in a queued event, for which a plan will be chosen.
    InEvent,
    /// The registry of waits says for what.
    Waiting,
}

#[derive(Clone, Hash)]
pub(crate) struct Asker {
    pub agent: Sym,
    pub message: u64,
    pub question: Term,
}

impl Asker {
    /// No message has this id.
    const CLIENT: u64 = 0;

    /// Stands for a client of a live system, who waits for the end of a goal.
    #[cfg(feature = "http")]
    pub fn client(agent: Sym, question: Term) -> Asker {
        Asker {
            agent,
            message: Asker::CLIENT,
            question,
        }
    }

    pub fn is_client(&self) -> bool {
        self.message == Asker::CLIENT
    }
}

/// A plan that is being carried out: what Jason's papers call an intended means.
#[derive(Clone)]
pub(crate) struct Frame {
    pub plan: CodeRef,
    /// Its prefix is a step's if the frame is a branch of a fork, or a body held in a variable.
    pub trigger: Trigger,
    /// The trigger's variables come first; the plan's start at `base`.
    pub slots: Slots,
    pub base: u32,
    /// The step to take next.
    pub next: u32,
    /// The step taken last.
    pub last: u32,
    pub atomic: bool,
    /// The slots that the results of the current subgoal will fill.
    pub awaiting: SmallVec<[u32; 4]>,
    pub extra: Option<Box<FrameExtra>>,
}

/// What few frames have.
#[derive(Clone, Default)]
pub(crate) struct FrameExtra {
    /// Innermost last.
    pub loops: Vec<Loop>,
    /// The trigger as the plan's head and context bound it, if they bound any of its variables.
    pub bound_trigger: Option<Trigger>,
    pub deadline: Option<TimerKey>,
    pub completing: Completing,
    /// Those that the plan is written in, and last its own if it has one.
    pub scopes: Scopes,
    pub reactions: Vec<Reaction>,
}

/// A `while` or a `for` that has begun. Each round starts with the slots as they were then.
#[derive(Clone)]
pub(crate) struct Loop {
    pub slot_count: u32,
    pub unbound: SmallVec<[u32; 4]>,
    /// Of a `for` that may have more rounds.
    pub(super) search: Option<Box<Search<Cursor>>>,
    /// A stored `for` may list its rounds in place of a search. The address also tells one loop from another.
    pub solutions: Arc<Vec<Solution>>,
    /// How many rounds a `for` has had.
    pub taken: usize,
}

/// How far the frame of a `!complete` or an `!enact` has come.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) enum Completing {
    #[default]
    Start,
    /// The next of the candidate plans for this one message.
    Message {
        index: usize,
        plan: usize,
    },
    Defaults,
}

impl Loop {
    /// Whether what is stored of it changes with the beliefs.
    pub fn is_scanning(&self) -> bool {
        self.search.as_ref().is_some_and(|it| it.is_scanning())
    }
}

impl Intention {
    #[inline]
    pub fn can_step(&self) -> bool {
        self.status == Status::Ready && !self.suspended
    }

    pub fn failures(&self) -> &[Failed] {
        self.failures.as_deref().map_or(&[], Vec::as_slice)
    }

    /// The failure that the plan at this depth is for.
    pub fn failure_at(&self, depth: usize) -> Option<&Failed> {
        let failures = self.failures();
        let at = failures.binary_search_by_key(&depth, |it| it.depth);
        at.ok().map(|at| &failures[at])
    }

    /// Innermost first, each with the depth of its frame. Goals that have failed go by that of their failure plan.
    pub fn goals(&self) -> impl Iterator<Item = (usize, &Trigger)> {
        (0..=self.frames.len()).rev().flat_map(|depth| {
            let own = self.frames.get(depth).map(Frame::pursued);
            let failed = self.failure_at(depth).into_iter().flat_map(|it| &it.goals);
            own.into_iter().chain(failed).map(move |goal| (depth, goal))
        })
    }

    /// How many results the frame at this depth must hand back. An asker gets the whole goal.
    #[inline]
    pub fn results_awaited(&self, depth: usize) -> usize {
        match depth.checked_sub(1) {
            Some(below) => self.frames[below].awaiting.len(),
            None => usize::from(self.asker.is_some()),
        }
    }
}

impl Frame {
    /// A frame that is about to take its first step.
    #[inline]
    pub fn new(plan: CodeRef, trigger: Trigger, slots: Slots) -> Frame {
        let (base, awaiting) = (trigger.vars, SmallVec::new());
        Frame {
            plan,
            trigger,
            slots,
            base,
            next: 0,
            last: 0,
            atomic: false,
            awaiting,
            extra: None,
        }
    }

    /// Moves on to the next step of its plan, and gives it. `None` at the end.
    #[inline(always)]
    pub fn advance<'c>(&mut self, plan: &'c Code) -> Option<&'c Step> {
        let mut at = self.next;
        loop {
            let step = &plan.steps[at as usize];
            match step.kind {
                StepKind::Jump(to) => at = to,
                StepKind::End => return None,
                _ => {
                    (self.last, self.next) = (at, at + 1);
                    return Some(step);
                }
            }
        }
    }

    /// False for a branch of a fork, and for a body held in a variable.
    pub fn is_plan(&self) -> bool {
        self.trigger.prefix.is_trigger()
    }

    /// The trigger as it was bound when the plan was chosen.
    pub fn pursued(&self) -> &Trigger {
        self.extra
            .as_ref()
            .and_then(|extra| extra.bound_trigger.as_ref())
            .unwrap_or(&self.trigger)
    }

    pub fn scopes(&self) -> &[Scope] {
        self.extra.as_ref().map_or(&[], |extra| &extra.scopes)
    }

    pub fn reactions(&self) -> &[Reaction] {
        self.extra.as_ref().map_or(&[], |extra| &extra.reactions)
    }

    /// Outermost first.
    pub fn loops(&self) -> &[Loop] {
        self.extra.as_ref().map_or(&[], |extra| &extra.loops)
    }

    pub fn extra(&mut self) -> &mut FrameExtra {
        self.extra.get_or_insert_default()
    }

    /// Takes the values that it awaits from the slots of a goal that has ended. False if it has come to one
    /// that is not ground, and so needs renaming.
    #[inline(always)]
    pub fn take_ground_results(&mut self, goal: &Trigger, ended: &Slots) -> bool {
        let awaiting = self.awaiting.as_slice();
        if !awaiting.is_empty() && goal.results.is_some() {
            return false;
        }
        for (&slot, own) in awaiting.iter().zip(0..) {
            match ended.get(own) {
                Some(Term::Num(number)) => self.slots.settle(slot, Term::Num(*number)),
                Some(value) if value.is_ground() => self.slots.settle(slot, value.clone()),
                _ => return false,
            }
        }
        self.awaiting.clear();
        true
    }
}

/// The named variables of a plan, in order of first use.
pub(crate) fn named_variables(plan: &Code) -> impl Iterator<Item = Var> + use<> {
    let mut named = BTreeMap::new();
    plan.term.each_var(|var| {
        named.extend((var.name() != VarName::ANONYMOUS).then_some((var.index(), var)))
    });
    named.into_values()
}
