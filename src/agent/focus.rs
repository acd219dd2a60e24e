//! What the current cycle is working on, and what it has put off. Nothing in here outlasts a cycle.

use std::cell::RefCell;

use super::effect::{Effects, Request};
use super::host::Micros;
use super::intention::Id;
use super::mailbox::Mailbox;
use super::trigger::Trigger;
use super::waits::{Until, Wait};
use crate::query::{Error, Fallible};
use crate::term::{Bindings, Term};

/// A condition that asks for more literals than this waits for all that it may read.
const MOST_ASKED: usize = 4096;

/// A change to intentions. It is put off until no step is under way, since it may be about the very
/// plan that asks for it. Patterns are free-standing.
pub(super) enum Command {
    DropIntention(Term),
    DropEvent(Term),
    DropDesire(Term),
    /// Drops the intentions that will post the goal later.
    DropFuture(Term),
    Drop(Id),
    DropAll {
        intentions: bool,
        events: bool,
        spared: Option<Id>,
    },
    Succeed(Term),
    Fail(Term),
    /// `.done`: ends a goal of this intention, by default the innermost.
    Done(Id, Option<Term>),
    Suspend(Term),
    SuspendSelf(Id),
    /// Pops the plan whose last step gave the commands before this one, if they have left it to end.
    Clear(Id),
    Resume(Term),
}

#[derive(Default)]
pub(super) struct Focus {
    intention: Option<Id>,
    in_step: bool,
    /// The goal for which a plan is being chosen, if the program can ask for its goals.
    pub selected: Option<Box<Trigger>>,
    wait: Option<Box<Wait>>,
    commands: Vec<Command>,
    /// While the condition of a waiter is tried: the literals that it has asked for, free-standing.
    asked: Option<RefCell<Vec<Term>>>,
}

impl Focus {
    /// The intention whose step is running, or for whose event a plan is being chosen.
    #[inline]
    pub fn intention(&self) -> Option<Id> {
        self.intention
    }

    #[inline]
    pub fn set_intention(&mut self, intention: Option<Id>) {
        self.intention = intention;
    }

    /// The intention, if the bindings are now the slots of its top frame.
    #[inline]
    pub fn stepping(&self) -> Option<Id> {
        self.intention.filter(|_| self.in_step)
    }

    #[inline]
    pub fn begin_step(&mut self, id: Id) {
        (self.intention, self.in_step) = (Some(id), true);
    }

    /// False if it had ended already.
    #[inline]
    pub fn end_step(&mut self) -> bool {
        std::mem::take(&mut self.in_step)
    }

    /// Makes the intention wait once its step is over. `may_wait` is false inside a rule.
    pub fn wait_after_step(&mut self, wait: Wait, may_wait: bool) -> Fallible<()> {
        if !self.in_step || !may_wait {
            return Err(Error::new(
                "internal_action",
                "only a step of a plan's body can wait",
            ));
        }
        self.wait = Some(Box::new(wait));
        Ok(())
    }

    /// Asks the world for something. In a body the intention waits for the outcome, which `result` gets.
    pub fn request(
        &mut self,
        request: Request,
        result: Option<Term>,
        now: Micros,
        mailbox: &mut Mailbox,
        effects: &mut Effects,
    ) {
        let (ticket, is_action) = (mailbox.next_number(), matches!(request, Request::Act(_)));
        effects.request(ticket, request);
        if self.in_step {
            self.wait = Some(Box::new(Wait::new(
                Until::Request {
                    ticket,
                    result,
                    is_action,
                    sequel: None,
                },
                now,
            )));
        }
    }

    #[inline]
    pub fn has_wait(&self) -> bool {
        self.wait.is_some()
    }

    pub fn take_wait(&mut self) -> Option<Wait> {
        self.wait.take().map(|wait| *wait)
    }

    pub fn begin_asking(&mut self) {
        self.asked = Some(RefCell::default());
    }

    /// If so, a query must report each literal that it looks up to [`Focus::note_asked`].
    #[inline(always)]
    pub fn is_asking(&self) -> bool {
        self.asked.is_some()
    }

    /// Without bindings, the variables of the literal stand for any value.
    #[inline(always)]
    pub fn note_asked(&self, literal: &Term, bindings: Option<(&Bindings, u32)>) {
        #[cold]
        fn note(asked: &mut Vec<Term>, literal: &Term, bindings: Option<(&Bindings, u32)>) {
            if asked.len() <= MOST_ASKED {
                asked.push(match bindings {
                    Some((bindings, base)) => bindings.export_or_keep(literal, base),
                    None => literal.clone(),
                });
            }
        }
        if let Some(asked) = &self.asked {
            note(&mut asked.borrow_mut(), literal, bindings);
        }
    }

    /// In order. `None` if they were too many.
    pub fn end_asking(&mut self) -> Option<Vec<Term>> {
        let asked = self.asked.take().map(RefCell::into_inner);
        let mut asked = asked.filter(|asked| asked.len() <= MOST_ASKED)?;
        asked.sort_unstable();
        asked.dedup();
        Some(asked)
    }

    pub fn put_off(&mut self, command: Command) {
        self.commands.push(command);
    }

    #[inline]
    pub fn has_commands(&self) -> bool {
        !self.commands.is_empty()
    }

    pub fn take_commands(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.commands)
    }
}
