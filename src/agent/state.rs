//! Everything about an agent that changes.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::beliefs::{BeliefBase, Place};
use super::code::{Library, Program};
use super::collections::Collections;
use super::intention::{Event, Goal, Id, Intentions, Timer, TimerKey};
use super::random::Random;
use super::{Input, Message, Micros};
use crate::term::{Annotations, Prefix, Sym, Term};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct State {
    pub name: Sym,
    pub beliefs: BeliefBase,
    /// `None` while the plans are still those of the program.
    pub library: Option<Arc<Library>>,
    pub mailbox: VecDeque<Message>,
    pub events: VecDeque<Event>,
    pub intentions: Intentions,
    /// The intentions that can take a step, but for the atomic one.
    pub ready: VecDeque<Id>,
    /// The intention inside an atomic plan; nothing else runs meanwhile.
    pub atomic: Option<Id>,
    /// Intentions with a goal condition or sub-plans on their stack.
    pub scoped: Vec<Id>,
    pub timers: BTreeMap<TimerKey, Timer>,
    /// Waiting intentions, by a hash of what they wait for and then in order of arrival.
    pub watchers: BTreeMap<(u64, u64), Id>,
    pub random: Random,
    /// Numbers messages, tickets, timers and waits.
    pub counter: u64,
    /// `+jag_sleeping` has been posted, and `+jag_awaking` not yet.
    pub asleep: bool,
    /// Its last slice used the whole budget.
    #[serde(skip)]
    pub overran: bool,
    pub rare: Option<Box<Rare>>,
}

/// What most agents never have, kept apart so that a million of them stay small.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Rare {
    pub inputs: VecDeque<Input>,
    pub percepts: Vec<Term>,
    /// Goals suspended before a plan was chosen.
    pub suspended: Vec<Goal>,
    /// The timers of `.at`, so that a store finds them without visiting all timers.
    #[serde(skip)]
    pub scheduled: std::collections::BTreeSet<TimerKey>,
    pub collections: Collections,
    /// By namespace and key.
    pub namespace_properties: BTreeMap<(Sym, Term), Term>,
    /// Set by `.verbose`.
    pub verbosity: Option<u8>,
    pub enacting: super::native::Enacting,
}

impl State {
    pub fn new(name: Sym, program: &Program, beliefs: &[Term], goals: &[Term], seed: u64) -> State {
        let mut state = State {
            random: Random::for_agent(seed, name.stable_hash()),
            name,
            beliefs: program.beliefs.clone(),
            library: None,
            mailbox: VecDeque::new(),
            events: VecDeque::new(),
            intentions: Intentions::default(),
            ready: VecDeque::new(),
            atomic: None,
            scoped: Vec::new(),
            timers: BTreeMap::new(),
            watchers: BTreeMap::new(),
            counter: 0,
            asleep: false,
            overran: false,
            rare: None,
        };
        let mut announced = Vec::new();
        for belief in beliefs {
            let (literal, annots) = Annotations::split(belief.clone());
            let added = state.beliefs.add(&literal, annots.or_own(), Place::Last);
            announced.extend(added.map(|annots| Goal::new(Prefix::Add, literal, annots)));
        }
        announced.retain(|goal| program.library.is_relevant(goal.prefix, &goal.literal));
        let goals = goals
            .iter()
            .map(|goal| Goal::own(Prefix::Goal, goal.clone()));
        let all = announced
            .into_iter()
            .chain(program.belief_events.iter().cloned())
            .chain(goals);
        for goal in all.chain(program.goals.iter().cloned()) {
            let pending = goal.state_event("pending", &program.library);
            state
                .events
                .extend([goal].into_iter().chain(pending).map(Event::external));
        }
        state.take_roles(program);
        state
    }

    #[inline(always)]
    pub fn rare(&mut self) -> &mut Rare {
        #[cold]
        fn empty() -> Box<Rare> {
            Box::default()
        }
        self.rare.get_or_insert_with(empty)
    }

    /// Frees the storage of the queues that are empty.
    pub fn shed_spare_room(&mut self) {
        fn shed<T>(queue: &mut VecDeque<T>) {
            if queue.is_empty() {
                *queue = VecDeque::new();
            }
        }
        shed(&mut self.mailbox);
        shed(&mut self.events);
        shed(&mut self.ready);
        self.intentions.shed_spare_room();
    }

    #[inline(always)]
    pub fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    #[inline(always)]
    pub fn has_input(&self) -> bool {
        !self.mailbox.is_empty() || self.has_other_input()
    }

    #[inline(always)]
    pub(super) fn has_other_input(&self) -> bool {
        self.rare
            .as_ref()
            .is_some_and(|rare| !rare.inputs.is_empty())
    }

    /// Whether a cycle would do something, timers aside.
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.has_input() || self.has_event() || self.has_ready()
    }

    #[inline(always)]
    pub(super) fn has_event(&self) -> bool {
        self.events
            .front()
            .is_some_and(|event| self.atomic.is_none() || self.is_in_atomic(event.intention))
    }

    #[inline(always)]
    pub(super) fn has_ready(&self) -> bool {
        match self.atomic {
            None => !self.ready.is_empty(),
            Some(holder) => {
                self.intentions[holder].can_step() || self.is_in_atomic(self.ready.front().copied())
            }
        }
    }

    /// Whether this is the atomic intention, or a branch of one of its forks.
    #[inline(always)]
    pub(super) fn is_in_atomic(&self, intention: Option<Id>) -> bool {
        self.atomic.is_some_and(|holder| {
            intention == Some(holder) || self.descends_from(intention, holder)
        })
    }

    #[inline(never)]
    fn descends_from(&self, intention: Option<Id>, ancestor: Id) -> bool {
        std::iter::successors(intention, |&id| self.intentions[id].parent).any(|id| id == ancestor)
    }

    #[inline(always)]
    pub fn next_timer(&self) -> Option<Micros> {
        self.timers.first_key_value().map(|((due, _), _)| *due)
    }
}
