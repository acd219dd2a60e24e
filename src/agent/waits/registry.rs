//! Who waits, and who should look again after a change.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::accesses;
use super::index::{Filing, Found, Index, Waiter};
use super::key::{Concerns, Key};
use super::pending::Pending;
use super::wait::{Ask, Timer, Until, Wait};
use crate::agent::analysis::Analysis;
use crate::agent::host::{Micros, TimerKey};
use crate::agent::intention::Id;
use crate::agent::patterns::shrink;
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

/// Where a held timer is kept between its release and its expiry.
fn released((_, number): TimerKey) -> TimerKey {
    (0, number)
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

    fn remove_timer(&mut self, key: TimerKey) {
        let timers = &mut self.timers;
        timers
            .remove(&key)
            .or_else(|| timers.remove(&released(key)));
    }

    fn unpark(&mut self, id: Id) -> Option<Parked> {
        let parked = self.parked.remove(&id)?;
        shrink(&mut self.parked);
        self.index.remove(Waiter::Intention(id), &parked.filing);
        Some(*parked)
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

// Timers.
impl Waits {
    pub(super) fn registry(&mut self) -> &mut Registry {
        self.registry.get_or_insert_default()
    }

    pub fn set_timer(&mut self, due: Micros, timer: Timer) -> TimerKey {
        let key = (due, self.registry().next_number());
        self.put_timer(key, timer);
        key
    }

    /// With the key that it had when it was stored.
    pub fn put_timer(&mut self, key: TimerKey, timer: Timer) {
        let registry = self.registry();
        registry.counter = registry.counter.max(key.1);
        registry
            .posts
            .extend(matches!(timer, Timer::Post(_)).then_some(key));
        registry.timers.insert(key, timer);
    }

    pub fn cancel_timer(&mut self, key: TimerKey) {
        self.registry().remove_timer(key);
    }

    /// Makes a held timer expire in the next cycle.
    pub fn release_timer(&mut self, key: TimerKey) {
        let registry = self.registry();
        if let Some(timer) = registry.timers.remove(&key) {
            registry.posts.remove(&key);
            self.put_timer(released(key), timer);
        }
    }

    /// Whether it has neither expired nor been released or cancelled.
    pub fn has_timer(&self, key: TimerKey) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| registry.timers.contains_key(&key))
    }

    /// Cancels what `.at` has set.
    pub fn cancel_posts(&mut self) {
        let registry = self.registry();
        for key in std::mem::take(&mut registry.posts) {
            registry.timers.remove(&key);
        }
    }

    /// The keys of what `.at` has set. The set shares its storage with the registry.
    pub fn post_keys(&self) -> im::OrdSet<TimerKey> {
        self.registry
            .as_ref()
            .map(|registry| registry.posts.clone())
            .unwrap_or_default()
    }

    /// What `.at` has set, earliest first.
    pub fn posts(&self) -> impl Iterator<Item = (TimerKey, &Trigger)> {
        self.registry.iter().flat_map(|registry| {
            registry
                .posts
                .iter()
                .filter_map(|key| match registry.timers.get(key)? {
                    Timer::Post(event) => Some((*key, event)),
                    _ => None,
                })
        })
    }

    #[inline]
    pub fn next_timer(&self) -> Option<Micros> {
        self.registry
            .as_ref()?
            .timers
            .first_key_value()
            .map(|((due, _), _)| *due)
    }

    #[inline]
    pub fn is_timer_due(&self, now: Micros) -> bool {
        self.next_timer().is_some_and(|due| due <= now)
    }

    #[inline]
    pub fn take_due_timer(&mut self, now: Micros) -> Option<Timer> {
        let registry = self.is_timer_due(now).then(|| self.registry())?;
        let (key, timer) = registry.timers.pop_first()?;
        if let Timer::Post(_) = timer {
            registry.posts.remove(&key);
        }
        Some(timer)
    }

    /// Earliest first.
    pub fn timers(&self) -> impl Iterator<Item = (&TimerKey, &Timer)> {
        self.registry.iter().flat_map(|registry| &registry.timers)
    }
}

// Intentions.
impl Waits {
    /// `timer` has been set to the wait's [`Timer::Timeout`].
    pub fn park(&mut self, id: Id, wait: Wait, timer: Option<TimerKey>, analysis: &Analysis) {
        accesses::note_wait(&wait.until);
        if let Until::Request { .. } = wait.until
            && let free @ None = &mut **self.request.get_or_insert_default()
        {
            // A registry that is made later counts from 1.
            let arrival = self.registry.as_mut().map_or(0, |it| it.next_number());
            let concerns = Concerns::default();
            let parked = Parked {
                wait,
                timer,
                filing: Filing { arrival, concerns },
                is_untried: false,
            };
            *free = Some((id, parked));
            return;
        }
        let registry = self.registry();
        let arrival = registry.next_number();
        let concerns = Concerns::of_wait(&wait.until, analysis);
        let is_untried = concerns.is_tracked;
        if is_untried {
            registry.woken.push((id, None));
        }
        let parked = Parked {
            wait,
            timer,
            filing: (registry.index).file(Waiter::Intention(id), concerns, arrival),
            is_untried,
        };
        registry.parked.insert(id, Box::new(parked));
    }

    /// True once for a wait that has just begun, and is woken only to learn what its condition asks for.
    pub fn take_untried(&mut self, id: Id) -> bool {
        (self.parked_mut(id)).is_some_and(|parked| std::mem::take(&mut parked.is_untried))
    }

    /// Whether to note what a waiter's condition asks for, and to pass that to [`Waits::has_asked`] if it fails.
    pub fn is_tracked(&mut self, waiter: Waiter) -> bool {
        let condition = self
            .registry
            .as_mut()
            .and_then(|it| it.condition_of(waiter));
        condition.is_some_and(|(_, filing, _)| filing.concerns.is_tracked)
    }

    pub fn has_asked(&mut self, waiter: Waiter, asked: Option<Vec<Term>>, analysis: &Analysis) {
        self.registry().refile(waiter, asked, analysis);
    }

    pub fn unpark(&mut self, id: Id) -> Option<Wait> {
        let request = self.request.as_mut();
        let parked = match request.and_then(|it| it.take_if(|(own, _)| *own == id)) {
            Some((_, parked)) => parked,
            None => self.registry.as_mut()?.unpark(id)?,
        };
        accesses::note_wait(&parked.wait.until);
        if let Some(timer) = parked.timer {
            self.cancel_timer(timer);
        }
        Some(parked.wait)
    }

    #[inline]
    fn request(&self) -> Option<&(Id, Parked)> {
        self.request.as_deref()?.as_ref()
    }

    fn parked(&self, id: Id) -> Option<&Parked> {
        match self.request() {
            Some((own, parked)) if *own == id => Some(parked),
            _ => Some(self.registry.as_ref()?.parked.get(&id)?),
        }
    }

    fn parked_mut(&mut self, id: Id) -> Option<&mut Parked> {
        match self.request.as_deref_mut() {
            Some(Some((own, parked))) if *own == id => Some(parked),
            _ => Some(self.registry.as_mut()?.parked.get_mut(&id)?),
        }
    }

    pub fn of(&self, id: Id) -> Option<&Wait> {
        Some(&self.parked(id)?.wait)
    }

    /// A number that rises with the order in which waits began, and the timer of the timeout.
    pub fn arrival_of(&self, id: Id) -> Option<(u64, Option<TimerKey>)> {
        (self.parked(id)).map(|parked| (parked.filing.arrival, parked.timer))
    }

    fn intention_under(&self, key: Key) -> Option<Id> {
        match self.registry.as_ref()?.index.under(key).next()? {
            (_, Waiter::Intention(id)) => Some(id),
            _ => None,
        }
    }

    fn until_mut(&mut self, id: Id) -> Option<&mut Until> {
        Some(&mut self.parked_mut(id)?.wait.until)
    }

    /// Who waits for the answer to this message.
    pub fn asker_of(&mut self, message: u64) -> Option<(Id, &mut Ask)> {
        accesses::note_answer(message);
        let id = self.intention_under(Key::Answer(message))?;
        if let Until::Answer(ask) = self.until_mut(id)? {
            Some((id, ask))
        } else {
            None
        }
    }

    /// Who waits for the request with this ticket.
    pub fn holder_of(&self, ticket: u64) -> Option<Id> {
        match self.request() {
            Some((id, parked)) if matches!(parked.wait.until, Until::Request { ticket: own, .. } if own == ticket) => {
                Some(*id)
            }
            _ => self.intention_under(Key::Request(ticket)),
        }
    }

    /// Gives the request that an intention waits for a sequel and a timeout, or takes those away. Gives the old sequel.
    pub fn set_sequel(&mut self, id: Id, new: Option<(Term, f64, TimerKey)>) -> Option<Term> {
        let parked = self.parked_mut(id)?;
        let Until::Request { sequel, .. } = &mut parked.wait.until else {
            return None;
        };
        parked.wait.timeout = new.as_ref().map(|(_, millis, _)| *millis);
        parked.timer = new.as_ref().map(|(.., timer)| *timer);
        std::mem::replace(sequel, new.map(|(sequel, ..)| sequel))
    }

    /// The branches that an intention waits for.
    pub fn branches_of(&self, id: Id) -> &[Id] {
        match self.of(id).map(|wait| &wait.until) {
            Some(Until::Branches { running, .. }) => running,
            _ => &[],
        }
    }

    /// Strikes a branch off its parent's list, and says whether the parent has waited enough.
    pub fn branch_ended(&mut self, parent: Id, branch: Id) -> bool {
        let Some(Until::Branches { running, needs_all }) = self.until_mut(parent) else {
            return false;
        };
        running.retain(|&other| other != branch);
        running.is_empty() || !*needs_all
    }

    /// The same for one that has failed. Says whether the parent may still succeed, by another branch of a `|||`.
    pub fn branch_failed(&mut self, parent: Id, branch: Id) -> bool {
        self.branch_ended(parent, branch) && !self.branches_of(parent).is_empty()
    }

    #[inline]
    pub fn has_woken(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| !registry.woken.is_empty())
    }

    /// The intentions to look at again, each with the event that it may have waited for.
    pub fn take_woken(&mut self) -> Vec<(Id, Option<Term>)> {
        self.registry
            .as_mut()
            .map(|registry| std::mem::take(&mut registry.woken))
            .unwrap_or_default()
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
