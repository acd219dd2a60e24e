//! How an action is declared.

use std::ops::RangeInclusive;

use super::context::{Call, Inspector, Post};
use crate::agent::collections::Collections;
use crate::agent::cursor::Outcome;
use crate::agent::effect::{Effects, Request};
use crate::agent::focus::Command;
use crate::agent::random::Random;
use crate::agent::revision::Reviser;
use crate::agent::settings::Settings;
use crate::agent::trigger::Trigger;
use crate::agent::waits::Wait;
use crate::compile::{Access, Form, Gathering};
use crate::query::Fallible;
use crate::term::Term;

pub(crate) struct Action {
    pub name: &'static str,
    pub arities: RangeInclusive<usize>,
    /// The arguments by name, as in `List, Index, Item`.
    pub usage: &'static str,
    pub help: &'static str,
    /// A plan body that succeeds. The tests run it.
    pub example: &'static str,
    pub(in crate::agent) perform: Perform,
}

/// What an action gives the solver.
pub(super) type Done = Fallible<Outcome>;
pub(super) const YES: Done = Ok(Outcome::Yes);

/// A request, and the term that gets its value.
pub(super) type Requested = Fallible<(Request, Option<Term>)>;

/// An event, and after how many milliseconds it comes if not at once.
pub(super) type Raised = Fallible<(Trigger, Option<f64>)>;

/// Any number of arguments.
pub(super) const MANY: usize = usize::MAX;

/// An action's function, by what it may touch. The arguments come resolved, with their variables at base 0.
pub(in crate::agent) enum Perform {
    Pure(fn(&mut Call, &[Term]) -> Done),
    ReadsCollections(ReadsCollections),
    ChangesCollections(fn(&mut Call, &mut Collections, &[Term]) -> Done),
    Chance(fn(&mut Call, &Collections, &mut Random, &[Term]) -> Done),
    /// Reads the agent or the world. The access says what, so that a condition with it is tried again in time.
    Inspects(Access, fn(&mut Call, &Inspector, &[Term]) -> Done),
    Outputs(fn(&mut Call, &Inspector, &mut Effects, &[Term]) -> Done),
    Sets(fn(&mut Call, &mut Settings, &[Term]) -> Done),
    Revises(fn(&mut Call, &mut Reviser, &[Term]) -> Done),
    /// The access is `Intentions` if the command looks at the goals on a stack.
    Commands(
        Access,
        fn(&mut Call, &Inspector, &[Term]) -> Fallible<Command>,
    ),
    Requests(fn(&Inspector, &[Term]) -> Requested),
    Raises(fn(&mut Call, &[Term]) -> Raised),
    /// The wait is skipped if it is for a condition that holds.
    Waits(fn(&mut Call, &Inspector, &[Term]) -> Fallible<Wait>),
    Mails(fn(&mut Call, &mut Post, &[Term]) -> Done),
    /// `.send` takes its arguments as written, with their base, to save a copy.
    Sends(fn(&mut Call, &mut Post, &[Term], u32) -> Done),
    /// The compiler turns it into ops where an argument is a formula; otherwise the function serves.
    Gathers(Gathering, Option<ReadsCollections>),
    /// `.eval`, which gets the count of its formula's solutions, 0 or 1, in place of the formula.
    Truth(fn(&mut Call, &[Term]) -> Done),
}

type ReadsCollections = fn(&mut Call, &Collections, &[Term]) -> Done;

impl Perform {
    pub(super) fn form(&self) -> Form {
        match self {
            Perform::Waits(_) => Form::Wait,
            Perform::Sends(_) => Form::Send,
            Perform::Gathers(gathering, _) => Form::Gathers(*gathering),
            Perform::Truth(_) => Form::Truth,
            _ => Form::Plain,
        }
    }

    pub(super) fn access(&self) -> Access {
        match self {
            Perform::Pure(_) | Perform::Truth(_) => Access::Nothing,
            Perform::ReadsCollections(_) | Perform::Gathers(..) => Access::Collections,
            Perform::Inspects(access, _) | Perform::Commands(access, _) => *access,
            _ => Access::Untracked,
        }
    }
}

/// `signature` is the name, a space, and the usage.
pub(super) const fn action(
    signature: &'static str,
    arities: RangeInclusive<usize>,
    help: &'static str,
    example: &'static str,
    perform: Perform,
) -> Action {
    let mut end = 0;
    while end < signature.len() && signature.as_bytes()[end] != b' ' {
        end += 1;
    }
    let (name, usage) = signature.split_at(end);
    Action {
        name,
        arities,
        usage: usage.trim_ascii(),
        help,
        example,
        perform,
    }
}

impl Action {
    /// Such as `.nth(Index, List, Item)`.
    pub fn signature(&self) -> String {
        if self.usage.is_empty() {
            self.name.into()
        } else {
            format!("{}({})", self.name, self.usage)
        }
    }
}

pub(crate) fn describe_arities(arities: &RangeInclusive<usize>) -> String {
    match (*arities.start(), *arities.end()) {
        (0, MANY) => "any number of".into(),
        (least, MANY) => format!("{least} or more"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    }
}
