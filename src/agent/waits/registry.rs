//! Who waits, and who should look again after a change.

mod intentions;
mod timers;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::accesses;
use super::index::{Filing, Found, Index, Waiter};
use super::key::{Concerns, Key};
use super::pending::Pending;
use super::wait::{Timer, Until, Wait};
use crate::agent::analysis::Analysis;
use crate::agent::host::TimerKey;
use crate::agent::intention::Id;
use crate::agent::trigger::Trigger;
use crate::term::{Annotations, Term};

/// Most agents wait for nothing, and then this is two null pointers.
#[derive(Clone, Default)]
pub(crate) struct Waits {
    pub(super) registry: Option<Box<Registry>>,
    /// One wait for a request, which is in no index. An agent that only acts so needs no registry.
    /// The box stays for the next request.
    request: Option<Box<Option<(Id, Parked)>>>,
}

#[derive(Clone, Default)]
pub(super) struct Registry {
    pub index: Index,
    timers: BTreeMap<TimerKey, Timer>,
    /// The timers of `.at`, to be found without visiting the others.
    posts: im::OrdSet<TimerKey>,
    parked: FxHashMap<Id, Box<Parked>>,
    /// By intention and depth: the condition as it was bound when its plan was chosen.
    goal_conditions: BTreeMap<(Id, usize), (Term, Filing)>,
    pub pending: Pending,
    /// Orders arrivals and timers.
    counter: u64,
    /// Intentions to look at again, each with the event that it may have waited for.
    woken: Vec<(Id, Option<Term>)>,
    /// The goals whose conditions may have come to hold, by intention and depth.
    woken_goals: Vec<(Id, usize)>,
}

#[derive(Clone)]
struct Parked {
    wait: Wait,
    timer: Option<TimerKey>,
    filing: Filing,
    /// What its condition asks for is still to be learnt.
    is_untried: bool,
}

impl Registry {
    pub fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Waiters look again in the order of their arrival, whatever their keys.
    fn wake(&mut self, mut found: Found, event: Option<&Trigger>) {
        if found.is_empty() {
            return;
        }
        found.sort_unstable();
        found.dedup();
        accesses::note_woken(found.iter().filter(|(_, waiter)| *waiter != Waiter::Gate));
        let event = event.map(Trigger::to_term);
        for (arrival, waiter) in found {
            match waiter {
                Waiter::Intention(id) => self.woken.push((id, event.clone())),
                Waiter::GoalCondition(id, depth) => self.woken_goals.push((id, depth)),
                Waiter::Gate => self.pending.wake(&mut self.index, arrival),
            }
        }
    }

    /// The formula of a waiter, where it is filed, and the index.
    fn condition_of(&mut self, waiter: Waiter) -> Option<(&Term, &mut Filing, &mut Index)> {
        let (formula, filing) = match waiter {
            Waiter::Intention(id) => {
                let Parked { wait, filing, .. } = &mut **self.parked.get_mut(&id)?;
                let Until::Condition(formula) = &wait.until else {
                    return None;
                };
                (formula, filing)
            }
            Waiter::GoalCondition(id, depth) => {
                let (formula, filing) = self.goal_conditions.get_mut(&(id, depth))?;
                (&*formula, filing)
            }
            Waiter::Gate => return None,
        };
        Some((formula, filing, &mut self.index))
    }

    /// Files a condition under what it has asked for, or else under all that it may read now.
    fn refile(&mut self, waiter: Waiter, asked: Option<Vec<Term>>, analysis: &Analysis) {
        let Some((formula, filing, index)) = self.condition_of(waiter) else {
            return;
        };
        if asked.as_deref() == Some(&filing.concerns.literals) {
            return;
        }
        let concerns = Concerns::of_condition(analysis.reads(formula), asked);
        let concerns = match waiter {
            Waiter::GoalCondition(id, _) => concerns.for_goal_of(id),
            _ => concerns,
        };
        index.refile(waiter, filing, concerns);
    }

    /// The code that these waiters read has changed.
    fn refile_and_wake(&mut self, mut found: Found, analysis: &Analysis) {
        found.sort_unstable();
        found.dedup();
        for &(_, waiter) in &found {
            self.refile(waiter, None, analysis);
        }
        self.wake(found, None);
    }
}

impl Waits {
    pub(super) fn registry(&mut self) -> &mut Registry {
        self.registry.get_or_insert_default()
    }

    pub fn shed_spare_room(&mut self) {
        self.request.take_if(|request| request.is_none());
        // The order of waits follows the registry's counter.
        self.registry.take_if(|registry| {
            self.request.is_none()
                && registry.timers.is_empty()
                && registry.parked.is_empty()
                && registry.goal_conditions.is_empty()
                && registry.pending.is_empty()
        });
    }
}

// Goal conditions.
impl Waits {
    pub fn watch_goal(&mut self, id: Id, depth: usize, condition: Term, analysis: &Analysis) {
        let registry = self.registry();
        let concerns = Concerns::of_condition(analysis.reads(&condition), None).for_goal_of(id);
        let arrival = registry.next_number();
        let filing = registry
            .index
            .file(Waiter::GoalCondition(id, depth), concerns, arrival);
        registry
            .goal_conditions
            .insert((id, depth), (condition, filing));
        registry.woken_goals.push((id, depth));
    }

    pub fn unwatch_goal(&mut self, id: Id, depth: usize) {
        let registry = self.registry();
        if let Some((_, filing)) = registry.goal_conditions.remove(&(id, depth)) {
            (registry.index).remove(Waiter::GoalCondition(id, depth), &filing);
        }
    }

    pub fn watches_goal(&self, id: Id, depth: usize) -> bool {
        (self.registry.as_ref()).is_some_and(|it| it.goal_conditions.contains_key(&(id, depth)))
    }

    pub fn intention_moved(&mut self, id: Id) {
        if let Some(registry) = &mut self.registry {
            (registry.woken_goals).extend(registry.index.under(Key::Step(id)).filter_map(as_goal));
        }
    }

    /// The goals whose conditions may have come to hold, by intention and depth. They are in no order that
    /// matters, and some may have ended.
    pub fn take_woken_goals(&mut self) -> Vec<(Id, usize)> {
        let Some(registry) = &mut self.registry else {
            return Vec::new();
        };
        let mut woken = std::mem::take(&mut registry.woken_goals);
        woken.extend(registry.index.under(Key::EveryCycle).filter_map(as_goal));
        woken
    }
}

fn as_goal((_, waiter): (u64, Waiter)) -> Option<(Id, usize)> {
    match waiter {
        Waiter::GoalCondition(id, depth) => Some((id, depth)),
        _ => None,
    }
}

// Changes.
impl Waits {
    /// Whether a change of belief or an event may concern anyone.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| !registry.index.is_empty())
    }

    /// Whether anyone may have to look again between two steps. `+enabled` events do so through the event queue.
    #[inline]
    pub fn is_watching_steps(&self) -> bool {
        self.registry.as_ref().is_some_and(|registry| {
            !registry.index.has_only_enabled() || !registry.woken.is_empty()
        })
    }

    /// Whether anyone waits for more than certain beliefs, events, answers and times.
    #[inline]
    pub fn is_watching_broadly(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| registry.index.has_broad())
    }

    /// Whether anyone may wait for a belief or an event with the name and arity of this literal.
    pub fn may_watch(&self, literal: &Term) -> bool {
        (self.registry.as_ref()).is_some_and(|registry| registry.index.may_concern(literal))
    }

    /// A belief that unifies with this literal may have come or gone, with any annotations.
    pub fn belief_changed(&mut self, literal: &Term) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        let found = registry.index.reading(literal, None, || true);
        registry.wake(found, None);
    }

    /// A fact has gained or lost these annotations. `is_whole` says whether it has come or gone with just these.
    pub fn fact_changed(
        &mut self,
        literal: &Term,
        annots: &Annotations,
        is_whole: impl FnOnce() -> bool,
    ) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        let found = registry.index.reading(literal, Some(annots), is_whole);
        registry.wake(found, None);
    }

    /// A rule whose head is as general as this, or less, has come or gone.
    pub fn rule_changed(&mut self, head: &Term, analysis: &Analysis) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        let found = registry.index.reading(head, None, || true);
        registry.refile_and_wake(found, analysis);
    }

    /// Any rule or function may have changed. The caller sees to the pending `+enabled` events.
    pub fn code_changed(&mut self, analysis: &Analysis) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        let conditions = registry
            .parked
            .iter()
            .filter(|(_, parked)| matches!(parked.wait.until, Until::Condition(_)));
        let conditions =
            conditions.map(|(&id, parked)| (parked.filing.arrival, Waiter::Intention(id)));
        let goals = registry.goal_conditions.iter();
        let goals = goals
            .map(|(&(id, depth), (_, filing))| (filing.arrival, Waiter::GoalCondition(id, depth)));
        registry.refile_and_wake(conditions.chain(goals).collect(), analysis);
    }

    pub fn event_raised(&mut self, event: &Trigger) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        let found = (registry.index).awaiting_event(event.prefix, &event.literal, &event.annots);
        registry.wake(found, Some(event));
    }

    pub fn collection_changed(&mut self) {
        self.wake_under(Key::Collections);
    }

    pub fn intentions_changed(&mut self) {
        self.wake_under(Key::Intentions);
    }

    pub fn cycle_ended(&mut self) {
        self.wake_under(Key::EveryCycle);
    }

    fn wake_under(&mut self, key: Key) {
        let Some(registry) = &mut self.registry else {
            return;
        };
        registry.wake(registry.index.under(key).collect(), None);
    }
}
