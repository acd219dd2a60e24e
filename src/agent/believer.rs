//! What an agent believed at some time, without its intentions. It costs little to make, to ask and to compare.

use std::cell::RefCell;
use std::sync::Arc;

use super::enactment;
use super::handle::Agent;
use super::host::Host;
use super::state::State;
use crate::compile::{Code, Definitions, Reads};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

#[derive(Clone)]
pub(crate) struct Believer {
    name: Sym,
    /// Asking builds indexes, which are kept.
    copy: RefCell<Agent>,
}

impl Believer {
    pub fn of(agent: &Agent) -> Believer {
        let own = &agent.state;
        let state = State {
            plans: own.plans.clone(),
            collections: own.collections.clone(),
            settings: own.settings.clone(),
            enactments: (agent.enactments()).map(|all| Box::new(all.without_turns())),
            ..State::new(own.beliefs.clone(), own.random.clone())
        };
        Believer {
            name: agent.name.clone(),
            copy: Agent::with_state(agent.name.clone(), agent.program.clone(), state).into(),
        }
    }

    pub fn name(&self) -> &Sym {
        &self.name
    }

    /// Like [`Agent::answers`], for a formula that is repeatable.
    pub fn answers(
        &self,
        host: &dyn Host,
        template: &Term,
        formula: &Term,
        limit: usize,
    ) -> Result<Vec<Term>, Diagnostic> {
        // The host may ask this believer in turn.
        let mut state = self.copy.borrow().state.clone();
        let answers = (self.copy.borrow()).answers_in(&mut state, host, template, formula, limit);
        if let Ok(mut copy) = self.copy.try_borrow_mut() {
            copy.state = state;
        }
        answers
    }

    /// Lets the agent keep up the indexes that asking has built. It must not have changed since.
    pub fn leave_indexes_to(&self, agent: &mut Agent) {
        let own = &self.copy.borrow().state;
        agent.state.beliefs = own.beliefs.clone();
        if let Some((theirs, own)) = agent.state.enactments.as_mut().zip(own.enactments.as_ref()) {
            theirs.take_lists_of(own);
        }
    }

    /// Patterns that together match each belief that has come, gone or changed. `None` if code has changed.
    pub fn changes_since(&self, earlier: &Believer) -> Option<Vec<Term>> {
        let (new, old) = (&*self.copy.borrow(), &*earlier.copy.borrow());
        if !Arc::ptr_eq(&new.program, &old.program) || !std::ptr::eq(new.library(), old.library()) {
            return None;
        }
        let mut patterns = Vec::new();
        for (after, before) in [(new, old), (old, new)] {
            let changes = after.beliefs().changes_since(before.beliefs());
            for clause in changes.into_iter().flat_map(|change| change.put) {
                patterns.push(clause.rule.is_none().then(|| clause.head.clone())?);
            }
        }
        if let Some(roles) = new.program.roles() {
            let (new, old) = new.enactments().zip(old.enactments())?;
            patterns.extend(enactment::changes_between(roles, old, new));
        }
        // Any belief may hold the handle of a collection.
        if !(new.state.collections).shares_all_with(&old.state.collections)
            && !new.state.collections.is_empty()
        {
            patterns.push(Term::var(0));
        }
        Some(patterns)
    }
}

/// All rules of a predicate count, so a value in a formula may stand for any other.
impl Definitions for Agent {
    fn rules(&self, literal: &Term) -> impl Iterator<Item = &Code> {
        (self.beliefs().rules_like(literal)).map(|rule| self.program.code.get(rule))
    }

    fn function(&self, call: &Term) -> Option<&Sym> {
        self.library().function(call)
    }
}

impl Agent {
    /// What a formula may read, if the agent can make sense of it.
    pub fn reads(&self, formula: &Term) -> Option<Reads> {
        let code = self.program.code.compile(&self.expanded(formula).ok()?);
        Some(Reads::of(&code, self))
    }

    /// The rules for a literal's predicate.
    pub fn rules_for(&self, literal: &Term) -> Vec<Term> {
        (Definitions::rules(self, literal).map(|rule| rule.term.clone())).collect()
    }
}
