//! What actions are given beside their arguments.

use std::borrow::Cow;

use fancy_regex::Regex;

use super::regex;
use super::text::Text;
use crate::agent::collections::Collections;
use crate::agent::cursor::Outcome;
use crate::agent::effect::Effects;
use crate::agent::focus::Focus;
use crate::agent::host::Host;
use crate::agent::outbox::Outbox;
use crate::agent::parse;
use crate::agent::plans::PlanLibrary;
use crate::agent::runtime::Runtime;
use crate::agent::state::State;
use crate::agent::waits::Wait;
use crate::compile::Code;
use crate::limits::{Level, Limits};
use crate::query::{Error, Fallible};
use crate::term::{Bindings, Sym, Term};

/// Comes before an action while the alarm is up, as a few thousand more of them could take any amount of memory.
#[cold]
pub(in crate::agent) fn heed_alarm(runtime: &Runtime, effects: &mut Effects) -> Fallible<()> {
    let (name, limits) = (runtime.name.to_string(), runtime.limits);
    limits.alarm.findings().at_work = Some(name);
    if limits.alarm.is_at(Level::Stop) {
        effects.yield_to_world();
    }
    match limits.alarm.is_at(Level::Cut) {
        // Nobody sees this error, as the world ends.
        true => Err(Error::limit("memory has run out", "memory", 0)),
        false => Ok(()),
    }
}

/// All that a pure action gets.
pub(in crate::agent) struct Call<'a> {
    pub bindings: &'a mut Bindings,
    pub limits: &'a Limits,
}

/// The agent and the world, to read.
pub(in crate::agent) struct Inspector<'a> {
    pub state: &'a State,
    pub runtime: &'a Runtime<'a>,
    pub focus: &'a Focus,
    /// The code that has the call, and the base of its variables.
    pub within: (&'a Code, u32),
}

/// For actions that send messages.
pub(in crate::agent) struct Post<'a, 'p> {
    pub outbox: Outbox<'a, 'p>,
    pub sender: &'p Sym,
    pub host: &'p dyn Host,
    focus: &'a mut Focus,
    may_wait: bool,
}

impl<'a, 'p> Post<'a, 'p> {
    pub fn new(
        outbox: Outbox<'a, 'p>,
        runtime: &Runtime<'p>,
        focus: &'a mut Focus,
        may_wait: bool,
    ) -> Self {
        Post {
            outbox,
            sender: runtime.name,
            host: runtime.host,
            focus,
            may_wait,
        }
    }

    /// Makes the intention wait for an answer once its step is over.
    pub(super) fn wait_for(&mut self, wait: Wait) -> Fallible<()> {
        self.focus.wait_after_step(wait, self.may_wait)
    }
}

impl Call<'_> {
    /// Unifies an argument with the action's result.
    pub(super) fn give(&mut self, argument: &Term, value: impl Into<Term>) -> Fallible<Outcome> {
        let value = self.within_size(value.into())?;
        Ok(self.bindings.unify(argument, 0, &value, 0).into())
    }

    /// The same with the result on the left, so that all of its annotations must be in the argument.
    pub(super) fn give_whole(&mut self, argument: &Term, value: Term) -> Fallible<Outcome> {
        let value = self.within_size(value)?;
        Ok(self.bindings.unify(&value, 0, argument, 0).into())
    }

    fn within_size(&self, value: Term) -> Fallible<Term> {
        self.check_size(value.size().into()).map(|()| value)
    }

    pub(super) fn check_size(&self, parts: u64) -> Fallible<()> {
        if parts > self.limits.term_size.into() {
            return Err(Error::limit(
                "a term is too large",
                "term_size",
                self.limits.term_size,
            ));
        }
        Ok(())
    }

    /// Like `give`, for free-standing terms, given as a list.
    pub(super) fn give_fresh(&mut self, argument: &Term, values: &[Term]) -> Fallible<Outcome> {
        let list = Term::list(values.iter().map(|value| self.bindings.import(value)));
        self.give(argument, list)
    }

    /// Like `give`, for a free-standing value, if there is one.
    pub(super) fn give_found(
        &mut self,
        argument: &Term,
        value: Option<&Term>,
    ) -> Fallible<Outcome> {
        let value = value.map(|value| self.bindings.import(value));
        value.map_or(Ok(Outcome::No), |value| self.give(argument, value))
    }

    /// Replaces each match of a regular expression.
    pub(super) fn replaced(&self, text: &str, regex: &Regex, replacement: &str) -> Fallible<Term> {
        let replace = |out: &mut Text| regex::replace_all(regex, text, replacement, out);
        Text::build(self.limits, replace).map(Term::string)
    }

    /// A string, or any other bound term as it prints.
    pub(super) fn text<'t>(&self, term: &'t Term) -> Fallible<Cow<'t, str>> {
        Text::of(term, self.limits)
    }

    /// Parses code that is given as a string, with its variables in the bindings. Other terms stay as they are.
    pub(super) fn code_in(&mut self, term: &Term) -> Fallible<Term> {
        match term.as_str() {
            Some(_) => {
                parse::code_in(term, self.limits).map(|parsed| self.bindings.import(&parsed))
            }
            None => Ok(term.clone()),
        }
    }

    /// The items of a list, set or queue, or the keys of a map.
    pub(super) fn items_of(
        &mut self,
        collections: &Collections,
        term: &Term,
    ) -> Fallible<Vec<Term>> {
        if term.is_list() {
            return Ok(term.items().cloned().collect());
        }
        let items = collections
            .get(term)
            .ok_or_else(|| Error::expected("a list", term))?
            .to_vec();
        Ok(items
            .iter()
            .map(|item| self.bindings.import(item))
            .collect())
    }
}

impl Inspector<'_> {
    pub(super) fn plans(&self) -> &PlanLibrary {
        self.state.library(self.runtime.program)
    }
}
