//! Internal actions. Each is declared once, and arity checks, help and the reference page follow from that.

mod agents;
mod arguments;
mod beliefs;
mod collections;
mod goals;
mod lists;
mod messages;
mod output;
mod plans;
mod printf;
mod reference;
mod strings;
mod system;
mod terms;
mod testing;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use self::reference::{describe_arities, reference_page};
pub(crate) use self::terms::source_url;
use super::code::Gathering;
use super::cycle::Run;
use super::error::{Error, Fallible};
use super::solver::Answers;
use crate::term::Term;

pub(crate) struct Action {
    pub name: &'static str,
    pub arities: RangeInclusive<usize>,
    /// The arguments by name, as in `List, Index, Item`.
    pub usage: &'static str,
    pub help: &'static str,
    /// A plan body that succeeds. The tests run it.
    pub example: &'static str,
    pub(super) behaviour: Behaviour,
}

/// The arguments come resolved; their unbound variables are at base 0.
type Perform = fn(&mut Run, &[Term]) -> Fallible<Outcome>;

pub(super) enum Behaviour {
    Plain(Perform),
    /// Takes its arguments as written, with their base, to save a copy.
    Raw(fn(&mut Run, &[Term], u32) -> Fallible<Outcome>),
    /// The compiler turns it into ops where an argument is a formula; otherwise the function serves.
    Gathers(Gathering, Option<Perform>),
    /// `.eval`, whose formula the compiler turns into a count of 0 or 1.
    Truth,
}

pub(crate) enum Outcome {
    No,
    Yes,
    Answers(Box<Answers>),
}

impl From<bool> for Outcome {
    fn from(succeeded: bool) -> Outcome {
        if succeeded { Outcome::Yes } else { Outcome::No }
    }
}

impl Outcome {
    /// One solution for each value that unifies with the pattern.
    pub fn each(
        pattern: Term,
        values: impl IntoIterator<Item = Term, IntoIter: 'static>,
    ) -> Outcome {
        Outcome::answers(pattern, values.into_iter(), false)
    }

    /// The same, for free-standing values.
    pub fn fresh(
        pattern: Term,
        values: impl IntoIterator<Item = Term, IntoIter: 'static>,
    ) -> Outcome {
        Outcome::answers(pattern, values.into_iter(), true)
    }

    fn answers(
        pattern: Term,
        mut values: impl Iterator<Item = Term> + 'static,
        free_standing: bool,
    ) -> Outcome {
        Outcome::Answers(Box::new(Answers {
            pattern,
            next: Box::new(move |_| values.next()),
            free_standing,
        }))
    }
}

/// Any number of arguments.
const MANY: usize = usize::MAX;
const YES: Fallible<Outcome> = Ok(Outcome::Yes);

/// `signature` is the name, a space, and the usage.
const fn declare(
    signature: &'static str,
    arities: RangeInclusive<usize>,
    help: &'static str,
    example: &'static str,
    behaviour: Behaviour,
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
        behaviour,
    }
}

const fn action(
    signature: &'static str,
    arities: RangeInclusive<usize>,
    help: &'static str,
    example: &'static str,
    perform: Perform,
) -> Action {
    declare(signature, arities, help, example, Behaviour::Plain(perform))
}

static FAMILIES: [(&str, &[Action]); 13] = [
    ("Beliefs", beliefs::ACTIONS),
    ("Goals and intentions", goals::ACTIONS),
    ("Plans", plans::ACTIONS),
    ("Lists", lists::ACTIONS),
    ("Strings", strings::ACTIONS),
    ("Terms", terms::ACTIONS),
    ("Messages", messages::ACTIONS),
    ("Agents and the directory", agents::ACTIONS),
    ("Time and chance", system::TIME),
    ("System", system::ACTIONS),
    ("Output", output::ACTIONS),
    ("Sets, queues and maps", collections::ACTIONS),
    ("Testing", testing::ACTIONS),
];

pub(crate) fn all() -> impl Iterator<Item = &'static Action> {
    FAMILIES.iter().flat_map(|(_, actions)| actions.iter())
}

pub(crate) fn find(name: &str) -> Option<&'static Action> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Action>> =
        LazyLock::new(|| all().map(|action| (action.name, action)).collect());
    // Jason also knows its actions by the name of their Java package.
    BY_NAME
        .get(name.strip_prefix("jason.stdlib").unwrap_or(name))
        .copied()
}

/// Whether a call makes its intention wait.
pub(super) fn blocks(call: &Term) -> bool {
    let is_ask = |performative: &Term| {
        performative
            .as_atom()
            .is_some_and(|name| name.as_str().starts_with("ask"))
    };
    match call.name().map(|name| name.as_str()) {
        Some(".wait") => true,
        Some(".send") => call.args().len() > 3 && is_ask(&call.args()[1]),
        _ => false,
    }
}

impl Run<'_> {
    #[inline]
    pub(super) fn perform(
        &mut self,
        action: &'static Action,
        call: &Term,
        base: u32,
    ) -> Fallible<Outcome> {
        let args = call.args();
        let outcome = match action.behaviour {
            _ if !action.arities.contains(&args.len()) => Err(wrong_arity(action, args.len())),
            Behaviour::Raw(perform) => perform(self, args, base),
            Behaviour::Plain(perform) | Behaviour::Gathers(_, Some(perform)) => {
                let args = self.bindings.resolve_all(args, base);
                self.checked(()).and_then(|()| perform(self, &args))
            }
            Behaviour::Truth => {
                let holds = self.bindings.number(&args[1], base) == Some(1.0);
                Ok(self
                    .bindings
                    .unify(&args[0], base, &Term::boolean(holds), 0)
                    .into())
            }
            Behaviour::Gathers(_, None) => Err(wrong_arity(action, args.len())),
        };
        outcome.map_err(|mut error| {
            if error.id == Some("wrong_arguments") {
                error.message = format!("`{}`: {}", action.name, error.message);
                error.hint.get_or_insert_with(|| {
                    format!("the arguments are {}({})", action.name, action.usage)
                });
            }
            error
        })
    }

    /// Unifies an argument with the action's result.
    fn give(&mut self, argument: &Term, value: impl Into<Term>) -> Fallible<Outcome> {
        let value = value.into();
        if value.size() > self.limits.term_size {
            return Err(Error::limit(
                "a term is too large",
                "term_size",
                self.limits.term_size,
            ));
        }
        Ok(self.bindings.unify(argument, 0, &value, 0).into())
    }

    /// The same, for free-standing terms, given as a list.
    fn give_fresh(&mut self, argument: &Term, values: &[Term]) -> Fallible<Outcome> {
        let list = Term::list(values.iter().map(|value| self.bindings.import(value)));
        self.give(argument, list)
    }
}

fn wrong_arity(action: &Action, given: usize) -> Box<Error> {
    Error::wrong_arguments(format!(
        "it takes {} arguments, not {given}",
        describe_arities(&action.arities)
    ))
}
