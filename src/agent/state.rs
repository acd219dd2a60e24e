//! The owners of all that changes in an agent. Each keeps its own invariants, and none knows the others' state.

use std::sync::Arc;

use super::analysis::Analysis;
use super::beliefs::BeliefBase;
use super::circumstance::Circumstance;
use super::collections::Collections;
use super::enactment::{self, Enactments, Roles};
use super::intention::Id;
use super::mailbox::Mailbox;
use super::percepts::Percepts;
use super::plans::{OwnPlans, PlanLibrary};
use super::program::Program;
use super::random::Random;
use super::settings::Settings;
use super::waits::Waits;
use crate::protocol::adapter::Membership;
use crate::query::Clause;
use crate::term::{Span, Sym, Term, names};

#[derive(Clone)]
pub(crate) struct State {
    pub(super) beliefs: BeliefBase,
    pub(super) plans: OwnPlans,
    pub(super) mailbox: Mailbox,
    pub(super) circumstance: Circumstance,
    pub(super) waits: Waits,
    /// Only in an agent that plays a role.
    pub(super) enactments: Option<Box<Enactments>>,
    pub(super) collections: Collections,
    pub(super) settings: Settings,
    pub(super) random: Random,
    /// What the environment showed last.
    pub(super) percepts: Option<Arc<Percepts>>,
    /// It has deleted a belief that it perceives. As in Jason, that comes back with its next percepts.
    pub(super) has_lost_percept: bool,
    /// `+jag_sleeping` has been posted, and `+jag_awaking` not yet.
    pub(super) asleep: bool,
    /// Choosing a plan may take more than the library: the agent has had sub-plans, or a `select__option` rule.
    pub(super) has_own_choices: bool,
    /// Its last turn used the whole budget.
    pub(super) overran: bool,
    /// Its initial beliefs or goals may still have functions in them.
    pub(super) lacks_start_values: bool,
}

impl State {
    pub(super) fn new(beliefs: BeliefBase, random: Random) -> State {
        State {
            beliefs,
            plans: OwnPlans::default(),
            mailbox: Mailbox::default(),
            circumstance: Circumstance::default(),
            waits: Waits::default(),
            enactments: None,
            collections: Collections::default(),
            settings: Settings::default(),
            random,
            percepts: None,
            has_lost_percept: false,
            asleep: false,
            has_own_choices: false,
            overran: false,
            lacks_start_values: false,
        }
    }

    #[inline]
    pub(super) fn library<'a>(&'a self, program: &'a Program) -> &'a PlanLibrary {
        self.plans.or(&program.plans)
    }

    /// Whether some plan or rule names an action that can see the goals below the top of a stack.
    #[inline]
    pub(super) fn observes_goals(&self, program: &Program) -> bool {
        self.library(program).features().observes_goals || self.beliefs.observes_goals()
    }

    pub(super) fn selects_options(&self) -> bool {
        let any = Term::structure(&names::SELECT_OPTION, (0..4).map(Term::var));
        self.beliefs.clauses_like(&any).next().is_some()
    }

    /// Only for an agent that plays a role.
    #[inline]
    pub(super) fn enactments_mut(&mut self) -> &mut Enactments {
        #[cold]
        fn empty() -> Box<Enactments> {
            Box::default()
        }
        self.enactments.get_or_insert_with(empty)
    }

    /// The registry of waits, with what it needs to find out what a formula reads.
    pub(super) fn waits_and_analysis<'a>(
        &'a mut self,
        program: &'a Program,
    ) -> (&'a mut Waits, Analysis<'a>) {
        let plans = self.plans.or(&program.plans);
        (
            &mut self.waits,
            Analysis {
                code: &program.code,
                beliefs: &self.beliefs,
                plans,
            },
        )
    }

    /// The messages received and sent, the complete enactments, and the stages of commitments.
    pub(super) fn protocol_beliefs(&self, program: &Program) -> Vec<Term> {
        let both = program.roles().zip(self.enactments.as_ref());
        both.map_or(Vec::new(), |(roles, enactments)| {
            enactment::all_beliefs(roles, enactments)
        })
    }

    /// Its facts with their annotations, and its rules: all, or those that may fit a pattern.
    pub(super) fn clauses(&self, program: &Program, like: Option<&Term>) -> Vec<Term> {
        let as_term = |clause: &Clause| match &clause.rule {
            Some(rule) => program.code.get(rule).term.clone(),
            None => clause.annotated(),
        };
        match like {
            Some(pattern) => self
                .beliefs
                .clauses_for(pattern)
                .into_iter()
                .map(as_term)
                .collect(),
            None => self.beliefs.clauses().map(as_term).collect(),
        }
    }

    /// Brings the `plays` beliefs up to date, for the role of this name or else for all.
    pub(super) fn catch_up_on_players(
        &mut self,
        roles: &Roles,
        membership: &Membership,
        only: Option<&Sym>,
    ) {
        if let Some(enactments) = &mut self.enactments {
            (enactments.believed_mut()).catch_up(&mut self.beliefs, (roles, membership), only);
        }
    }

    /// Where an intention's latest step is written.
    pub(super) fn span_of(&self, intention: Option<Id>, program: &Program) -> Option<Span> {
        program.span_of(self.circumstance[intention?].frames.last()?)
    }

    /// Whether an intention that waited behind a new event would let something else go first.
    #[inline]
    pub(super) fn has_event_ahead(&self) -> bool {
        (!self.circumstance.queue().is_empty() || self.waits.has_woken())
            && self.circumstance.atomic().is_none()
    }

    /// Whether a cycle would do something, timers aside.
    #[inline(always)]
    pub(super) fn is_busy(&self) -> bool {
        !self.mailbox.is_empty() || self.circumstance.has_event() || self.circumstance.has_ready()
    }
}
