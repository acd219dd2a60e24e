//! Who waits, and who should look again after a change.

use std::collections::BTreeMap;

use im::ordmap::DiffItem;
use rustc_hash::FxHashMap;

use super::accesses;
use super::index::{Filing, Found, Index, Waiter};
use super::key::{self, BeliefKey, Key};
use super::wait::{Ask, Timer, Until, Wait};
use crate::agent::analysis::Analysis;
use crate::agent::enactment::{EnactmentId, FormId, SchemaRef};
use crate::agent::host::Micros;
use crate::agent::intention::{Id, TimerKey};
use crate::agent::trigger::Trigger;
use crate::term::Term;

/// Most agents wait for nothing, and then this is one null pointer.
#[derive(Clone, Default)]
pub(crate) struct Waits(Option<Box<Registry>>);

#[derive(Clone, Default)]
struct Registry {
    index: Index,
    timers: BTreeMap<TimerKey, Timer>,
    /// The timers of `.at`, to be found without visiting the others.
    posts: im::OrdSet<TimerKey>,
    parked: FxHashMap<Id, Box<Parked>>,
    /// By intention and depth: the condition as it was bound when its plan was chosen.
    goal_conditions: BTreeMap<(Id, usize), (Term, Filing)>,
    /// The `+enabled` events that have relevant plans, none of which applied.
    pending: im::OrdMap<FormId, Filing>,
    /// Orders arrivals and timers.
    counter: u64,
    /// Intentions to look at again, each with the event that it may have waited for.
    woken: Vec<(Id, Option<Term>)>,
    /// Intentions whose goal conditions may have come to hold.
    woken_goals: Vec<Id>,
    /// Events that were pending, and are to be raised again.
    woken_enabled: Vec<FormId>,
}

#[derive(Clone)]
struct Parked {
    wait: Wait,
    timer: Option<TimerKey>,
    filing: Filing,
}

/// The pending `+enabled` events at some time. It shares their storage, so comparing costs only what differs.
#[derive(Default)]
pub(crate) struct PendingForms(im::OrdMap<FormId, Filing>);

impl PendingForms {
    /// Each form that has come, with true, or gone, with false.
    pub fn changes_since<'a>(
        &'a self,
        earlier: &'a PendingForms,
    ) -> impl Iterator<Item = (&'a FormId, bool)> {
        earlier
            .0
            .diff(&self.0)
            .filter_map(|difference| match difference {
                DiffItem::Add(form, _) => Some((form, true)),
                DiffItem::Remove(form, _) => Some((form, false)),
                DiffItem::Update { .. } => None,
            })
    }
}

/// Where a held timer is kept between its release and its expiry.
fn released((_, number): TimerKey) -> TimerKey {
    (0, number)
}

impl Registry {
    fn next_number(&mut self) -> u64 {
        self.counter += 1;
        self.counter
    }

    /// Waiters look again in the order of their arrival, whatever their keys.
    fn wake(&mut self, mut found: Found, event: Option<&Trigger>) {
        found.sort_unstable_by_key(|(arrival, _)| *arrival);
        found.dedup_by_key(|(arrival, _)| *arrival);
        accesses::note_woken(
            found
                .iter()
                .filter(|(_, waiter)| !matches!(waiter, Waiter::Enabled(_))),
        );
        for (_, waiter) in found {
            match waiter {
                Waiter::Intention(id) => self.woken.push((id, event.map(Trigger::to_term))),
                Waiter::GoalCondition(id, _) => self.woken_goals.push(id),
                Waiter::Enabled(form) => {
                    self.drop_pending(&form);
                    self.woken_enabled.push(form);
                }
            }
        }
    }

    fn remove_timer(&mut self, key: TimerKey) {
        let timers = &mut self.timers;
        timers
            .remove(&key)
            .or_else(|| timers.remove(&released(key)));
    }

    fn drop_pending(&mut self, form: &FormId) {
        if let Some(filing) = self.pending.remove(form) {
            self.index.remove(&filing);
        }
    }

    /// Files a condition under what it reads now.
    fn refile(&mut self, waiter: &Waiter, analysis: &Analysis) {
        let (formula, filing) = match *waiter {
            Waiter::Intention(id)
                if let Some(Parked {
                    wait:
                        Wait {
                            until: Until::Condition(formula),
                            ..
                        },
                    filing,
                    ..
                }) = self.parked.get_mut(&id).map(Box::as_mut) =>
            {
                (formula, filing)
            }
            Waiter::GoalCondition(id, depth)
                if let Some((formula, filing)) = self.goal_conditions.get_mut(&(id, depth)) =>
            {
                (formula, filing)
            }
            _ => return,
        };
        self.index.remove(filing);
        *filing = self.index.file(
            waiter.clone(),
            key::of_condition(formula, analysis),
            filing.arrival,
        );
    }
}

// Timers.
impl Waits {
    fn registry(&mut self) -> &mut Registry {
        self.0.get_or_insert_default()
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
        self.0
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
        self.0
            .as_ref()
            .map(|registry| registry.posts.clone())
            .unwrap_or_default()
    }

    /// What `.at` has set, earliest first.
    pub fn posts(&self) -> impl Iterator<Item = (TimerKey, &Trigger)> {
        self.0.iter().flat_map(|registry| {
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
        self.0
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
        self.0.iter().flat_map(|registry| &registry.timers)
    }
}

// Intentions.
impl Waits {
    /// `timer` has been set to the wait's [`Timer::Timeout`].
    pub fn park(&mut self, id: Id, wait: Wait, timer: Option<TimerKey>, analysis: &Analysis) {
        accesses::note_wait(&wait.until);
        let registry = self.registry();
        let arrival = registry.next_number();
        let filing = registry.index.file(
            Waiter::Intention(id),
            key::of_wait(&wait.until, analysis),
            arrival,
        );
        registry.parked.insert(
            id,
            Box::new(Parked {
                wait,
                timer,
                filing,
            }),
        );
    }

    pub fn unpark(&mut self, id: Id) -> Option<Wait> {
        let registry = self.0.as_mut()?;
        let parked = registry.parked.remove(&id)?;
        registry.index.remove(&parked.filing);
        accesses::note_wait(&parked.wait.until);
        if let Some(timer) = &parked.timer {
            registry.remove_timer(*timer);
        }
        Some(parked.wait)
    }

    pub fn of(&self, id: Id) -> Option<&Wait> {
        Some(&self.0.as_ref()?.parked.get(&id)?.wait)
    }

    /// A number that rises with the order in which waits began, and the timer of the timeout.
    pub fn arrival_of(&self, id: Id) -> Option<(u64, Option<TimerKey>)> {
        self.0
            .as_ref()?
            .parked
            .get(&id)
            .map(|parked| (parked.filing.arrival, parked.timer))
    }

    fn intention_under(&self, key: Key) -> Option<Id> {
        match self.0.as_ref()?.index.under(key).next()? {
            (_, Waiter::Intention(id)) => Some(id),
            _ => None,
        }
    }

    fn until_mut(&mut self, id: Id) -> Option<&mut Until> {
        Some(&mut self.0.as_mut()?.parked.get_mut(&id)?.wait.until)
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
        self.intention_under(Key::Request(ticket))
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
        self.0
            .as_ref()
            .is_some_and(|registry| !registry.woken.is_empty())
    }

    /// The intentions to look at again, each with the event that it may have waited for.
    pub fn take_woken(&mut self) -> Vec<(Id, Option<Term>)> {
        self.0
            .as_mut()
            .map(|registry| std::mem::take(&mut registry.woken))
            .unwrap_or_default()
    }
}

// Goal conditions.
impl Waits {
    pub fn watch_goal(&mut self, id: Id, depth: usize, condition: Term, analysis: &Analysis) {
        let registry = self.registry();
        let keys = key::of_condition(&condition, analysis);
        let arrival = registry.next_number();
        let filing = registry
            .index
            .file(Waiter::GoalCondition(id, depth), keys, arrival);
        registry
            .goal_conditions
            .insert((id, depth), (condition, filing));
        registry.woken_goals.push(id);
    }

    pub fn unwatch_goal(&mut self, id: Id, depth: usize) {
        let registry = self.registry();
        if let Some((_, filing)) = registry.goal_conditions.remove(&(id, depth)) {
            registry.index.remove(&filing);
        }
    }

    /// The depths of an intention's goals that have a condition, outermost first.
    pub fn watched_goals(&self, id: Id) -> impl Iterator<Item = usize> {
        let conditions = self
            .0
            .iter()
            .flat_map(move |registry| registry.goal_conditions.range((id, 0)..=(id, usize::MAX)));
        conditions.map(|((_, depth), _)| *depth)
    }

    /// The intention may have bound variables of its goal conditions.
    pub fn intention_moved(&mut self, id: Id) {
        if self.watched_goals(id).next().is_some() {
            self.registry().woken_goals.push(id);
        }
    }

    /// The intentions whose goal conditions may have come to hold, in no order that matters.
    pub fn take_woken_goals(&mut self) -> Vec<Id> {
        let Some(registry) = &mut self.0 else {
            return Vec::new();
        };
        let mut woken = std::mem::take(&mut registry.woken_goals);
        woken.extend(registry.index.under(Key::EveryCycle).filter_map(
            |(_, waiter)| match waiter {
                Waiter::GoalCondition(id, _) => Some(id),
                _ => None,
            },
        ));
        woken.sort_unstable();
        woken.dedup();
        woken
    }
}

// `+enabled` events.
impl Waits {
    /// Keeps an event whose plans have these contexts, none of which holds.
    pub fn keep_pending(&mut self, form: FormId, contexts: &[Term], analysis: &Analysis) {
        let registry = self.registry();
        registry.drop_pending(&form);
        let (keys, arrival) = (key::of_contexts(contexts, analysis), registry.next_number());
        let filing = registry
            .index
            .file(Waiter::Enabled(form.clone()), keys, arrival);
        registry.pending.insert(form, filing);
    }

    #[inline]
    pub fn drop_pending(&mut self, form: &FormId) {
        if let Some(registry) = self
            .0
            .as_mut()
            .filter(|registry| !registry.pending.is_empty())
        {
            registry.drop_pending(form);
        }
    }

    /// Drops the pending events of one kind of message in an enactment.
    pub fn drop_pending_in(&mut self, schema: SchemaRef, enactment: &EnactmentId) {
        let Some(registry) = &mut self.0 else { return };
        let forms = registry
            .pending
            .range(FormId::first_in(schema, enactment)..)
            .map(|(form, _)| form);
        let forms: Vec<FormId> = forms
            .take_while(|form| form.is_in(schema, enactment))
            .cloned()
            .collect();
        forms.iter().for_each(|form| registry.drop_pending(form));
    }

    pub fn pending(&self) -> impl Iterator<Item = &FormId> {
        self.0.iter().flat_map(|registry| registry.pending.keys())
    }

    pub fn pending_now(&self) -> PendingForms {
        PendingForms(
            self.0
                .as_ref()
                .map(|registry| registry.pending.clone())
                .unwrap_or_default(),
        )
    }

    pub fn drop_all_pending(&mut self) {
        let forms: Vec<FormId> = self.pending().cloned().collect();
        forms.iter().for_each(|form| self.drop_pending(form));
    }

    /// The events that a change has ended the wait of, in the protocols' order.
    #[inline]
    pub fn take_woken_enabled(&mut self) -> Vec<FormId> {
        let mut woken = self
            .0
            .as_mut()
            .map(|registry| std::mem::take(&mut registry.woken_enabled))
            .unwrap_or_default();
        woken.sort();
        accesses::note_sorted(&woken);
        woken
    }
}

// Changes.
impl Waits {
    /// Whether a change of belief or an event may concern anyone.
    #[inline]
    pub fn is_watching(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|registry| !registry.index.is_empty())
    }

    /// Whether anyone may have to look again between two steps. `+enabled` events do so through the event queue.
    #[inline]
    pub fn is_watching_steps(&self) -> bool {
        self.0.as_ref().is_some_and(|registry| {
            !registry.index.has_only_enabled() || !registry.woken.is_empty()
        })
    }

    /// Whether anyone waits for more than certain beliefs, events, answers and times.
    #[inline]
    pub fn is_watching_broadly(&self) -> bool {
        self.0
            .as_ref()
            .is_some_and(|registry| registry.index.has_broad())
    }

    /// A belief that unifies with this literal may have come or gone.
    pub fn belief_changed(&mut self, literal: &Term) {
        let Some(registry) = &mut self.0 else { return };
        registry.wake(registry.index.reading_belief(BeliefKey::of(literal)), None);
    }

    /// A rule with this head has come or gone, so the conditions that use it read something else now.
    pub fn rule_changed(&mut self, head: &Term, analysis: &Analysis) {
        let Some(registry) = &mut self.0 else { return };
        let found = registry.index.reading_predicate(BeliefKey::of(head));
        found
            .iter()
            .for_each(|(_, waiter)| registry.refile(waiter, analysis));
        registry.wake(found, None);
    }

    /// Any rule, function or plan may have changed.
    pub fn code_changed(&mut self, analysis: &Analysis) {
        let Some(registry) = &mut self.0 else { return };
        let conditions = registry
            .parked
            .iter()
            .filter(|(_, parked)| matches!(parked.wait.until, Until::Condition(_)));
        let conditions =
            conditions.map(|(&id, parked)| (parked.filing.arrival, Waiter::Intention(id)));
        let goals = registry.goal_conditions.iter();
        let goals = goals
            .map(|(&(id, depth), (_, filing))| (filing.arrival, Waiter::GoalCondition(id, depth)));
        let pending = registry
            .pending
            .iter()
            .map(|(form, filing)| (filing.arrival, Waiter::Enabled(form.clone())));
        let found: Found = conditions.chain(goals).chain(pending).collect();
        found
            .iter()
            .for_each(|(_, waiter)| registry.refile(waiter, analysis));
        registry.wake(found, None);
    }

    pub fn event_raised(&mut self, event: &Trigger) {
        let Some(registry) = &mut self.0 else { return };
        let found = registry
            .index
            .awaiting_event(Key::event(event.prefix, &event.literal));
        if !found.is_empty() {
            registry.wake(found, Some(event));
        }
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
        let Some(registry) = &mut self.0 else { return };
        registry.wake(registry.index.under(key).collect(), None);
    }

    pub fn shed_spare_room(&mut self) {
        self.0.take_if(|registry| {
            registry.timers.is_empty()
                && registry.parked.is_empty()
                && registry.goal_conditions.is_empty()
                && registry.pending.is_empty()
        });
    }
}
