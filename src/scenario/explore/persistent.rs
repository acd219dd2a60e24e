//! Picks the moves to try in a state: a persistent set, which commutes with all that can happen without it.
//!
//! A move is put in order of time only with the other members of its set. So independent parts of a system keep
//! their own times, and the search can finish with one before it begins the next.

use super::dependence::{Dependence, Extent, Known};
use super::item::{Choice, Fate, Label, What};
use super::knowledge::Lens;
use super::position::Position;
use super::zone::Duration;

/// What a selection rests on, and later knowledge may refute.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Assumption {
    Independent(Label, Label, (Extent, Extent)),
    TakesNoLock(Label),
    /// The item leads to no task of this agent.
    GivesNoWork(Label, u64, Extent),
}

pub(super) struct Selection {
    /// Indexes of items.
    pub members: Vec<usize>,
    /// Those that can happen now.
    pub ready: Vec<usize>,
    /// The part of the system that the search branches on.
    pub focus: Vec<usize>,
    /// How much of the members, and of the other items, has been compared.
    extents: (Extent, Extent),
    /// Each member that begins an atomic plan, with the part of the system that it belongs to.
    locks: Vec<(usize, Selection)>,
}

/// For a set that shares no dependence with the rest, now or later.
const APART: (Extent, Extent) = (Extent::Ever, Extent::Ever);

impl Default for Selection {
    fn default() -> Selection {
        Selection {
            members: Vec::new(),
            ready: Vec::new(),
            focus: Vec::new(),
            extents: APART,
            locks: Vec::new(),
        }
    }
}

/// What the bounds and the times have ruled out.
#[derive(Clone, Copy, Default)]
pub(super) struct Excluded {
    pub drops: bool,
    pub duplicates: bool,
    /// The least time by which an item was too late to come before one that it depends on.
    pub margin: Option<Duration>,
    /// A move has been put before others only because they would have to wait for some timer.
    pub relies_on_timers: bool,
    /// A timer was due just as the time of a `:run` was up.
    pub ties_with_deadline: bool,
}

pub(super) struct Selector<'s> {
    position: &'s Position,
    lens: &'s Lens,
    dependence: &'s Dependence,
    known: Vec<Known<'s>>,
    /// For each item, whether something other than time keeps it from happening.
    is_blocked: Vec<bool>,
}

impl Assumption {
    pub fn holds(self, dependence: &Dependence) -> bool {
        let known = |label| dependence.look_up(label);
        !dependence.is_total()
            && match self {
                Assumption::Independent(own, other, extents) => {
                    !known(own).depends_on(known(other), extents)
                }
                Assumption::TakesNoLock(label) => !known(label).takes_lock(),
                Assumption::GivesNoWork(label, agent, extent) => {
                    !known(label).gives_work_to(agent, extent)
                }
            }
    }
}

impl Excluded {
    pub fn add(&mut self, other: Excluded) {
        self.drops |= other.drops;
        self.duplicates |= other.duplicates;
        self.ties_with_deadline |= other.ties_with_deadline;
        self.relies_on_timers |= other.relies_on_timers;
        self.margin = self.margin.into_iter().chain(other.margin).min();
    }
}

impl<'s> Selector<'s> {
    pub fn new(position: &'s Position, lens: &'s Lens, dependence: &'s Dependence) -> Selector<'s> {
        let (items, simulation) = (position.items(), position.simulation());
        let has_work = items.iter().any(|item| item.is_work());
        let is_stalled = simulation.has_stalled() && !has_work && simulation.world().is_busy();
        let is_blocked = |at: usize| {
            let is_early = match &items[at].what {
                What::Mail(arrival) => !simulation.agenda().has_room(*arrival),
                What::Timer(timer) => is_stalled && timer.due() > simulation.now(),
                What::Deadline => is_stalled,
                What::Task(..) | What::Round => items[at].is_held,
            };
            is_early || (0..at).any(|earlier| position.waits_for(lens, at, earlier))
        };
        Selector {
            position,
            lens,
            dependence,
            known: items
                .iter()
                .map(|item| dependence.look_up(item.label))
                .collect(),
            is_blocked: (0..items.len()).map(is_blocked).collect(),
        }
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.known.len()
    }

    /// By how much an item is too late to come before all of these. 0 if it can.
    fn lateness(&self, at: usize, others: impl Iterator<Item = usize>) -> Duration {
        let (items, zone) = (self.position.items(), self.position.zone());
        others.fold(0, |most, other| {
            most.max(-zone.most_after(items[other].at, items[at].at))
        })
    }

    fn is_ready(&self, at: usize, others: impl Iterator<Item = usize>) -> bool {
        !self.is_blocked[at] && self.lateness(at, others) == 0
    }

    pub fn depends(&self, own: usize, other: usize, extents: (Extent, Extent)) -> bool {
        let is_deadline = |at: usize| self.position.items()[at].what == What::Deadline;
        self.dependence.is_total()
            || is_deadline(own)
            || is_deadline(other)
            || self.known[own].depends_on(self.known[other], extents)
    }

    /// Whether `other` has to happen before the blocked item can, or may have to.
    fn may_unblock(&self, blocked: usize, other: usize) -> bool {
        let items = self.position.items();
        let is_holder = |at: usize| {
            items[at].agent == items[blocked].agent && items[at].is_work() && !items[at].is_held
        };
        match items[blocked].what {
            What::Task(..) if self.all().any(is_holder) => is_holder(other),
            _ if (0..blocked)
                .any(|earlier| self.position.waits_for(self.lens, blocked, earlier)) =>
            {
                self.position.waits_for(self.lens, blocked, other)
            }
            _ => true,
        }
    }

    /// The least persistent set with this item. `None` if it has more than `most` members that can happen now.
    fn closure(&self, seed: usize, extents: (Extent, Extent), most: usize) -> Option<Selection> {
        let (mut members, mut next, mut surely_ready) = (vec![seed], 0, 0);
        let mut is_member = vec![false; self.known.len()];
        is_member[seed] = true;
        let mut locks = Vec::new();
        while let Some(&member) = members.get(next) {
            next += 1;
            let is_in_time = self.lateness(member, members.iter().copied()) == 0;
            let is_ready = is_in_time && !self.is_blocked[member];
            surely_ready += usize::from(is_ready && self.position.zone().is_point());
            if surely_ready > most {
                return None;
            }
            let is_compared = Self::is_compared(extents, is_ready, is_in_time);
            // An atomic plan holds back all other tasks of its agent, and with them whatever they lead to.
            // Only those of other parts of the system can be put off until it is over.
            let takes_lock =
                is_ready && extents.0 == Extent::Move && self.known[member].takes_lock();
            let part = takes_lock
                .then(|| self.closure(member, (extents.1, extents.1), usize::MAX))
                .flatten();
            let is_held_back = |other: usize| {
                part.as_ref()
                    .is_some_and(|part| part.members.contains(&other))
                    && self.gives_work(other, member, extents.1)
            };
            for other in self.all() {
                if !is_member[other]
                    && (self.is_blocked[member] && self.may_unblock(member, other)
                        || is_held_back(other)
                        || is_compared && self.depends(member, other, extents))
                {
                    is_member[other] = true;
                    members.push(other);
                }
            }
            locks.extend(part.map(|part| (member, part)));
        }
        members.sort_unstable();
        let selection = Selection {
            locks,
            ..self.selection(members, extents)
        };
        (1..=most)
            .contains(&selection.ready.len())
            .then_some(selection)
    }

    /// Whether one item is or leads to a task of the other's agent.
    fn gives_work(&self, at: usize, to: usize, extent: Extent) -> bool {
        let (item, agent) = (&self.position.items()[at], self.position.items()[to].agent);
        item.is_work() && item.agent == agent || self.known[at].gives_work_to(agent, extent)
    }

    /// Whether a member brings into the set whatever depends on it.
    fn is_compared(extents: (Extent, Extent), is_ready: bool, is_in_time: bool) -> bool {
        match extents.0 {
            Extent::Move => is_ready,
            Extent::Soon => is_in_time,
            Extent::Ever => true,
        }
    }

    /// Where all times are fixed, nothing that waits for a new timer can come before an item that is `first` of all.
    fn smallest(&self, seed: usize, is_first: bool, most: usize) -> Option<Selection> {
        let is_soon = is_first && self.position.zone().is_point();
        self.closure(
            seed,
            (
                Extent::Move,
                if is_soon { Extent::Soon } else { Extent::Ever },
            ),
            most,
        )
    }

    fn selection(&self, members: Vec<usize>, extents: (Extent, Extent)) -> Selection {
        let ready = members
            .iter()
            .copied()
            .filter(|&at| self.is_ready(at, members.iter().copied()));
        Selection {
            ready: ready.collect(),
            members,
            focus: Vec::new(),
            extents,
            locks: Vec::new(),
        }
    }

    /// Each member that has been compared, with each item outside the set.
    fn pairs<'a>(&'a self, selection: &'a Selection) -> impl Iterator<Item = (usize, usize)> + 'a {
        let members = || selection.members.iter().copied();
        let compared = members().filter(move |&at| {
            Self::is_compared(
                selection.extents,
                selection.ready.contains(&at),
                self.lateness(at, members()) == 0,
            )
        });
        compared.flat_map(move |own| {
            let others = self
                .all()
                .filter(|at| selection.members.binary_search(at).is_err());
            others.map(move |other| (own, other))
        })
    }

    pub fn everything(&self) -> Selection {
        self.selection(self.all().collect(), APART)
    }

    /// The part of the system to branch on, with one of these items. Turning to another part before the
    /// branches of the last have met again would multiply their states. If that one has split, the least goes first.
    fn next_part(&self, mut seeds: Vec<usize>) -> Option<Selection> {
        let items = self.position.items();
        let latest = seeds.iter().map(|&at| items[at].focus).max()?;
        seeds.retain(|&at| items[at].focus == latest);
        let mut parts: Vec<Selection> = Vec::new();
        for seed in seeds {
            if parts.iter().all(|part| !part.members.contains(&seed)) {
                parts.extend(self.closure(seed, APART, usize::MAX));
            }
        }
        let size = |part: &Selection| {
            part.members
                .iter()
                .map(|&at| self.known[at].future_size())
                .max()
        };
        parts.into_iter().min_by_key(size)
    }

    /// If it `runs_ahead`, one part of the system may go on to later times while others have work left.
    pub fn select(&self, runs_ahead: bool) -> Selection {
        if self.dependence.is_total() {
            return self.everything();
        }
        let first: Vec<usize> = self
            .all()
            .filter(|&at| self.is_ready(at, self.all()))
            .collect();
        // An atomic plan is finished first. Its part of the system may be ahead in time of the tasks that it holds back.
        if let Some(holder) = self.all().find(|&at| self.position.holds_lock(at)) {
            let selection = self.smallest(holder, first.contains(&holder), usize::MAX);
            return selection.unwrap_or_else(|| self.everything());
        }
        if let Some(only) = first.iter().find_map(|&seed| self.smallest(seed, true, 1)) {
            return only;
        }
        // What is not known yet may well have to come first.
        let runs_ahead = runs_ahead && self.known.iter().all(|known| known.has_known_future());
        let is_candidate = |at: &usize| runs_ahead && !self.is_blocked[*at] || first.contains(at);
        let Some(part) = self.next_part(self.all().filter(is_candidate).collect()) else {
            return self.everything();
        };
        let (focus, seeds) = (part.members.clone(), part.ready.clone());
        let mut best = part;
        for seed in seeds
            .into_iter()
            .filter(|seed| runs_ahead || first.contains(seed))
        {
            best = self
                .smallest(seed, first.contains(&seed), best.ready.len() - 1)
                .unwrap_or(best);
        }
        Selection { focus, ..best }
    }

    pub fn assumptions(&self, selection: &Selection) -> Vec<Assumption> {
        let items = self.position.items();
        let mut all = Vec::new();
        if selection.members.len() == items.len() {
            return all;
        }
        let independent = |(own, other): (usize, usize)| {
            Assumption::Independent(items[own].label, items[other].label, selection.extents)
        };
        all.extend(self.pairs(selection).map(independent));
        for &at in selection
            .ready
            .iter()
            .filter(|_| selection.extents.0 == Extent::Move)
        {
            let Some((_, part)) = selection.locks.iter().find(|(taker, _)| *taker == at) else {
                all.push(Assumption::TakesNoLock(items[at].label));
                continue;
            };
            let left_out = part
                .members
                .iter()
                .filter(|other| !selection.members.contains(other));
            all.extend(left_out.map(|&other| {
                Assumption::GivesNoWork(items[other].label, items[at].agent, part.extents.1)
            }));
            all.extend(self.assumptions(part));
        }
        all
    }

    /// The uneventful move comes first.
    pub fn choices(&self, selection: &Selection) -> (Vec<Choice>, Excluded) {
        let (items, mut excluded) = (self.position.items(), Excluded::default());
        let mut ready = selection.ready.clone();
        ready.sort_by_key(|&at| {
            (
                !items[at].is_work(),
                !matches!(items[at].what, What::Mail(_)),
            )
        });
        let with = |fate| {
            move |&at: &usize| Choice {
                item: at as u32,
                fate,
            }
        };
        let mut choices: Vec<Choice> = ready.iter().map(with(Fate::Happens)).collect();
        let lost = ready
            .iter()
            .filter(|&&at| items[at].may_be_lost)
            .map(with(Fate::Lost));
        match self.position.mishaps.drops > 0 {
            true => choices.extend(lost),
            false => excluded.drops = lost.count() > 0,
        }
        let doubled = ready
            .iter()
            .filter(|&&at| items[at].copy_by.is_some())
            .map(with(Fate::Doubled));
        match self.position.mishaps.duplicates > 0 {
            true => choices.extend(doubled),
            false => excluded.duplicates = doubled.count() > 0,
        }
        // Slow cycles only make things later, so they bring nothing in before a deadline.
        let members = || selection.members.iter().copied();
        let past_deadline = |at| {
            self.lateness(
                at,
                members().filter(|&other| items[other].what == What::Deadline),
            )
        };
        let is_up = selection
            .ready
            .iter()
            .any(|&at| items[at].what == What::Deadline);
        excluded.ties_with_deadline = is_up && members().any(|at| past_deadline(at) == 1);
        let margins = members()
            .filter(|&at| past_deadline(at) == 0)
            .map(|at| self.lateness(at, members()));
        excluded.margin = margins.filter(|margin| *margin > 0).min();
        excluded.relies_on_timers = selection.extents.1 == Extent::Soon
            && self
                .pairs(selection)
                .any(|(own, other)| self.depends(own, other, (Extent::Move, Extent::Ever)));
        (choices, excluded)
    }
}
