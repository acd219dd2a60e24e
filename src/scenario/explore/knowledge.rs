//! What the moves so far have been seen to do. It only grows.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::Label;
use super::zone::Duration;
use crate::agent::Visible;
use crate::footprint::{Access, Footprint, Region, Sight, Use, hash_of};
use crate::scenario::schedule::Pace;

/// What one move did.
#[derive(Default)]
pub(super) struct Lesson {
    /// 0 for the lines of the script before the first move.
    pub label: Label,
    pub agent: u64,
    /// It was a task of that agent.
    pub is_work: bool,
    pub accesses: Vec<Access>,
    /// The items that it made.
    pub made: Vec<Label>,
    /// Those of them that are timers, each with its length.
    pub timers: Vec<(Label, Duration)>,
    /// The items that it took away, such as the timer of a wait that it ended.
    pub cancelled: Vec<Label>,
    /// It changed what all agents share, or ended a `:run` that had more to do.
    pub is_wide: bool,
    /// It began an atomic plan.
    pub takes_lock: bool,
    pub sights: Vec<(u64, Sight)>,
    /// What the script read, each with the number of its invariant, if it is one.
    pub asked: Vec<(Option<usize>, Access)>,
    pub has_timers: bool,
    pub has_delays: bool,
    pub has_stalled: bool,
    /// The most ids that one agent has generated.
    pub most_ids: u64,
}

/// All that moves with one label have done.
#[derive(Default)]
pub(super) struct Behaviour {
    pub agent: u64,
    pub is_work: bool,
    pub accesses: FxHashSet<Access>,
    /// Indexes of behaviours.
    pub made: BTreeSet<usize>,
    pub cancelled: BTreeSet<usize>,
    pub is_wide: bool,
    pub takes_lock: bool,
    /// An item with this label has been seen to happen, or to be cancelled.
    pub is_known: bool,
    pub is_timer: bool,
}

/// What holds for the system as a whole, at any pace.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Traits {
    pub sights: BTreeSet<(u64, Sight)>,
    /// The accesses that have seen an order.
    pub scans: BTreeSet<Access>,
    pub has_timers: bool,
    pub has_delays: bool,
    pub has_stalled: bool,
    pub has_wide_moves: bool,
    /// As text, the tenth id comes before the ninth.
    pub has_ten_ids: bool,
    /// Timers of one agent and length expire in the order in which they were set. Until a fault depends on that,
    /// any order is tried, so that the moves that set them commute.
    pub keeps_timer_order: bool,
}

#[derive(Default)]
pub(super) struct Knowledge {
    pub traits: Traits,
    pub indexes: FxHashMap<Label, usize>,
    pub behaviours: Vec<Behaviour>,
    /// What each invariant has read.
    pub watched: BTreeSet<(usize, Access)>,
    pub shortest_timer: Option<Duration>,
    /// The digests of the lessons so far.
    learnt: FxHashSet<u64>,
}

/// What makes two states the same, and what moves there are. A search starts again when it changes.
#[derive(Clone, PartialEq)]
pub(super) struct Lens {
    usual: Visible,
    by_agent: BTreeMap<u64, Visible>,
    /// Without timers, no order of mail needs any delay.
    pub uses_delays: bool,
    pub reads_clock: bool,
    pub keeps_timer_order: bool,
    /// The order of the agents in a round counts.
    pub orders_agents: bool,
}

impl Lesson {
    pub fn add_move(&mut self, footprint: Footprint) {
        self.is_wide |= footprint
            .accesses
            .iter()
            .any(|access| access.place.region == Region::World);
        self.accesses.extend(footprint.accesses);
        self.sights.extend(footprint.sights);
        self.asked.extend(footprint.asked);
    }

    /// Lines of the script commute with nothing, so only the orders that they see matter.
    pub fn add_lines(&mut self, footprint: Footprint) {
        let scans = footprint
            .accesses
            .into_iter()
            .filter(|access| access.how == Use::Scan);
        self.asked
            .extend(scans.map(|access| (None, access)).chain(footprint.asked));
        self.sights.extend(footprint.sights);
    }

    /// Keeps only what is true of the system as a whole.
    pub fn forget_move(&mut self) {
        (self.label, self.takes_lock) = (0, false);
        self.accesses.retain(|access| access.how == Use::Scan);
        self.made.clear();
        self.timers.clear();
        self.cancelled.clear();
        self.asked.retain(|(_, access)| access.how == Use::Scan);
    }

    fn digest(&self) -> u64 {
        fn sum<T: std::hash::Hash>(items: &[T]) -> u64 {
            items
                .iter()
                .fold(0, |sum, item| sum.wrapping_add(hash_of(item)))
        }
        let lists = [
            sum(&self.accesses),
            sum(&self.made),
            sum(&self.cancelled),
            sum(&self.sights),
            sum(&self.asked),
        ];
        let flags = [
            self.is_wide,
            self.takes_lock,
            self.has_timers,
            self.has_delays,
            self.has_stalled,
        ];
        hash_of((self.label, lists, flags, self.most_ids >= 10))
    }
}

impl Traits {
    pub fn has_seen(&self, wanted: Sight) -> bool {
        self.sights.iter().any(|(_, sight)| *sight == wanted)
    }

    pub fn reads_clock(&self) -> bool {
        self.has_seen(Sight::Clock) || self.has_seen(Sight::FineClock)
    }

    /// Whether it matters which enactment gets which generated id.
    pub fn tells_ids_apart(&self) -> bool {
        let orders_keys = self.has_seen(Sight::KeyOrder);
        let orders_sub_keys = orders_keys || self.has_seen(Sight::SubKeyOrder);
        // Within one enactment, ids keep their order whatever others have been made in between.
        self.has_seen(Sight::IdText)
            || orders_keys && self.has_seen(Sight::KeyIds)
            || orders_sub_keys && self.has_seen(Sight::SubKeyIds) && self.has_ten_ids
    }

    /// The agents in which no two moves commute.
    pub fn entangled(&self) -> BTreeSet<u64> {
        let entangles = |sight| {
            matches!(
                sight,
                Sight::Intentions | Sight::Numbers | Sight::Everything | Sight::Cycles
            )
        };
        self.sights
            .iter()
            .filter(|(_, sight)| entangles(*sight))
            .map(|(agent, _)| *agent)
            .collect()
    }

    pub fn lens(&self, pace: Pace, reduces: bool) -> Lens {
        let reads_clock = self.reads_clock();
        let usual = Visible {
            belief_order: !reduces,
            ages: !reduces || self.keeps_timer_order,
            queues: pace != Pace::Tasks,
            times: reads_clock,
            ..Visible::default()
        };
        let mut by_agent = BTreeMap::new();
        for agent in self.entangled() {
            let sees = |sight| self.sights.contains(&(agent, sight));
            let visible = by_agent.entry(agent).or_insert_with(|| usual.clone());
            // Whoever sees the intentions sees the event queue too.
            (visible.ages, visible.queues) = (true, true);
            visible.numbers = sees(Sight::Numbers);
            visible.belief_order |= sees(Sight::Everything);
        }
        for scan in self.scans.iter().filter(|_| reduces) {
            let visible = by_agent.entry(scan.agent).or_insert_with(|| usual.clone());
            match scan.place.region {
                Region::Belief(key) => drop(visible.ordered_predicates.insert(key)),
                _ => visible.ages = true,
            }
        }
        Lens {
            usual,
            by_agent,
            uses_delays: self.has_delays && (self.has_timers || reads_clock),
            reads_clock,
            keeps_timer_order: self.keeps_timer_order,
            orders_agents: pace == Pace::Rounds && self.has_wide_moves,
        }
    }
}

impl Lens {
    pub fn visible(&self, agent: u64) -> &Visible {
        self.by_agent.get(&agent).unwrap_or(&self.usual)
    }
}

impl Knowledge {
    pub fn new(traits: Traits) -> Knowledge {
        Knowledge {
            traits,
            ..Knowledge::default()
        }
    }

    /// Rises with everything that is learnt.
    pub fn version(&self) -> usize {
        self.learnt.len()
    }

    pub fn is_news(&self, lesson: &Lesson) -> bool {
        !self.learnt.contains(&lesson.digest())
    }

    fn index_of(&mut self, label: Label) -> usize {
        let index = *self.indexes.entry(label).or_insert(self.behaviours.len());
        self.behaviours
            .resize_with(self.indexes.len(), Behaviour::default);
        index
    }

    pub fn learn(&mut self, lesson: Lesson) {
        self.learnt.insert(lesson.digest());
        let traits = &mut self.traits;
        traits.sights.extend(lesson.sights);
        traits.has_timers |= lesson.has_timers;
        traits.has_delays |= lesson.has_delays;
        traits.has_stalled |= lesson.has_stalled;
        traits.has_wide_moves |= lesson.is_wide;
        traits.has_ten_ids |= lesson.most_ids >= 10;
        let all = lesson
            .accesses
            .iter()
            .chain(lesson.asked.iter().map(|(_, access)| access));
        traits
            .scans
            .extend(all.filter(|access| access.how == Use::Scan));
        let watched = lesson
            .asked
            .iter()
            .filter_map(|(invariant, access)| Some(((*invariant)?, *access)));
        self.watched.extend(watched);
        if lesson.label == 0 {
            return;
        }
        let index = self.index_of(lesson.label);
        for (timer, length) in lesson.timers {
            let timer = self.index_of(timer);
            self.behaviours[timer].is_timer = true;
            self.shortest_timer = Some(
                self.shortest_timer
                    .map_or(length, |shortest| shortest.min(length)),
            );
        }
        let [made, cancelled] = [lesson.made, lesson.cancelled].map(|labels| {
            labels
                .into_iter()
                .map(|label| self.index_of(label))
                .collect::<Vec<_>>()
        });
        for &known in cancelled.iter().chain([&index]) {
            self.behaviours[known].is_known = true;
        }
        let behaviour = &mut self.behaviours[index];
        (behaviour.agent, behaviour.is_work) = (lesson.agent, lesson.is_work);
        behaviour.accesses.extend(lesson.accesses);
        behaviour.made.extend(made);
        behaviour.cancelled.extend(cancelled);
        behaviour.is_wide |= lesson.is_wide;
        behaviour.takes_lock |= lesson.takes_lock;
    }
}
