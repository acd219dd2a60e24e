//! Which moves may fail to commute, going by what is known at one time.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::item::Label;
use super::knowledge::{Behaviour, Knowledge};
use crate::footprint::{Access, Place, Region, Use, hash_of};

/// With more bits or comparisons than these, the table would cost more than it saves, and all moves count as dependent.
const MOST_BITS: usize = 1 << 27;
const MOST_COMPARISONS: usize = 1 << 24;

/// What some moves do. Each set has a bit for each access that conflicts with any.
#[derive(Clone)]
struct Effects {
    accesses: FixedBitSet,
    /// What conflicts with those.
    clashes: FixedBitSet,
    /// One of the moves conflicts with all others.
    is_wide: bool,
    /// One of the moves has never been made.
    is_partly_unknown: bool,
    /// The [`bit_of`] each agent that has a task among them.
    workers: u64,
}

struct Row {
    /// By [`Extent`].
    effects: [Effects; 3],
    takes_lock: bool,
}

/// A move with an unknown label counts as touching nothing.
#[derive(Default)]
pub(super) struct Dependence {
    indexes: FxHashMap<Label, usize>,
    rows: Vec<Row>,
    is_total: bool,
}

/// A label, looked up.
#[derive(Clone, Copy)]
pub(super) struct Known<'d>(Option<&'d Row>);

/// How much of what an item leads to is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Move,
    /// All that follows with no timer in between.
    Soon,
    Ever,
}

/// Agents that share a bit are taken for each other, which only costs time.
fn bit_of(agent: u64) -> u64 {
    1 << (hash_of(agent) % 64)
}

impl Effects {
    /// Says whether that was news.
    fn add(&mut self, other: &Effects) -> bool {
        let is_news = !other.accesses.is_subset(&self.accesses)
            || other.workers & !self.workers != 0
            || other.is_wide && !self.is_wide
            || other.is_partly_unknown && !self.is_partly_unknown;
        if is_news {
            self.accesses.union_with(&other.accesses);
            self.clashes.union_with(&other.clashes);
            self.workers |= other.workers;
            self.is_wide |= other.is_wide;
            self.is_partly_unknown |= other.is_partly_unknown;
        }
        is_news
    }
}

impl<'d> Known<'d> {
    fn effects(self, extent: Extent) -> Option<&'d Effects> {
        self.0.map(|row| &row.effects[extent as usize])
    }

    pub fn takes_lock(self) -> bool {
        self.0.is_some_and(|row| row.takes_lock)
    }

    pub fn gives_work_to(self, agent: u64, extent: Extent) -> bool {
        self.effects(extent)
            .is_some_and(|effects| effects.workers & bit_of(agent) != 0)
    }

    pub fn has_known_future(self) -> bool {
        self.effects(Extent::Ever)
            .is_some_and(|effects| !effects.is_partly_unknown)
    }

    /// A measure of how much it can lead to.
    pub fn future_size(self) -> usize {
        self.effects(Extent::Ever)
            .map_or(0, |effects| effects.accesses.count_ones(..))
    }

    /// The extents are its own and the other's.
    pub fn depends_on(self, other: Known, extents: (Extent, Extent)) -> bool {
        match (self.effects(extents.0), other.effects(extents.1)) {
            (Some(effects), _) | (_, Some(effects)) if effects.is_wide => true,
            (Some(own), Some(other)) => !own.clashes.is_disjoint(&other.accesses),
            _ => false,
        }
    }
}

impl Dependence {
    /// Nothing commutes.
    pub fn total() -> Dependence {
        Dependence {
            is_total: true,
            ..Dependence::default()
        }
    }

    pub fn is_total(&self) -> bool {
        self.is_total
    }

    pub fn look_up(&self, label: Label) -> Known<'_> {
        Known(self.indexes.get(&label).map(|&index| &self.rows[index]))
    }

    pub fn of(knowledge: &Knowledge) -> Dependence {
        let observers = knowledge.traits.scans.len() + knowledge.watched.len();
        if observers * knowledge.behaviours.len() > MOST_COMPARISONS * 4 {
            return Dependence::total();
        }
        let footprints = footprints(knowledge);
        let Some(conflicts) = Conflicts::among(&footprints) else {
            return Dependence::total();
        };
        let row = |(behaviour, accesses): (&Behaviour, &Vec<Access>)| {
            let none = FixedBitSet::with_capacity(conflicts.sets.len());
            let mut own = Effects {
                accesses: none.clone(),
                clashes: none,
                is_wide: behaviour.is_wide,
                workers: if behaviour.is_work {
                    bit_of(behaviour.agent)
                } else {
                    0
                },
                is_partly_unknown: !behaviour.is_known,
            };
            for &bit in accesses
                .iter()
                .filter_map(|access| conflicts.bits.get(access))
            {
                own.accesses.insert(bit);
                own.clashes.union_with(&conflicts.sets[bit]);
            }
            Row {
                effects: [own.clone(), own.clone(), own],
                takes_lock: behaviour.takes_lock,
            }
        };
        let mut rows: Vec<Row> = knowledge
            .behaviours
            .iter()
            .zip(&footprints)
            .map(row)
            .collect();
        add_futures(knowledge, &mut rows);
        Dependence {
            indexes: knowledge.indexes.clone(),
            rows,
            is_total: false,
        }
    }
}

/// The accesses of each behaviour, and a write of some [`Region::Order`] for each order that must be kept.
fn footprints(knowledge: &Knowledge) -> Vec<Vec<Access>> {
    let traits = &knowledge.traits;
    let (entangled, tells_ids_apart) = (traits.entangled(), traits.tells_ids_apart());
    let write = |agent, region| Access {
        agent,
        place: Place::whole(region),
        how: Use::Write,
    };
    // Changes keep their order if one scan could see both, or if one invariant could.
    let mut observers: FxHashMap<(u64, Region), Vec<(Access, u64)>> = FxHashMap::default();
    let scans = traits.scans.iter().map(|scan| (*scan, hash_of(scan)));
    let watched = knowledge
        .watched
        .iter()
        .map(|(invariant, read)| (*read, *invariant as u64));
    for (read, order) in scans.chain(watched) {
        observers
            .entry((read.agent, read.place.region))
            .or_default()
            .push((read, order));
    }
    let mut footprints: Vec<FxHashSet<Access>> = Vec::new();
    for behaviour in &knowledge.behaviours {
        let own = behaviour
            .accesses
            .iter()
            .map(|access| match access.place.region {
                Region::Ids if tells_ids_apart => write(access.agent, Region::Ids),
                Region::Timers(_) if traits.keeps_timer_order => {
                    write(access.agent, access.place.region)
                }
                _ => *access,
            });
        let whole = entangled
            .contains(&behaviour.agent)
            .then(|| write(behaviour.agent, Region::Agent));
        let mut accesses: FxHashSet<Access> = own.chain(whole).collect();
        let mut orders = Vec::new();
        for change in accesses.iter().filter(|access| access.how.changes()) {
            let near = observers
                .get(&(change.agent, change.place.region))
                .into_iter()
                .flatten();
            orders.extend(
                near.filter(|(read, _)| read.overlaps(change))
                    .map(|(_, order)| *order),
            );
        }
        accesses.extend(
            orders
                .into_iter()
                .map(|order| write(0, Region::Order(order))),
        );
        footprints.push(accesses);
    }
    for (index, behaviour) in knowledge.behaviours.iter().enumerate() {
        for &cancelled in &behaviour.cancelled {
            let item = write(0, Region::Order(hash_of(cancelled)));
            footprints[index].insert(item);
            footprints[cancelled].insert(item);
        }
    }
    footprints.into_iter().map(Vec::from_iter).collect()
}

/// The accesses that conflict with any, numbered.
struct Conflicts {
    bits: FxHashMap<Access, usize>,
    /// For each, those that it conflicts with.
    sets: Vec<FixedBitSet>,
}

impl Conflicts {
    /// `None` if there are too many.
    fn among(footprints: &[Vec<Access>]) -> Option<Conflicts> {
        let distinct: FxHashSet<&Access> = footprints.iter().flatten().collect();
        let mut regions: BTreeMap<(u64, Region), Vec<&Access>> = BTreeMap::new();
        for access in distinct {
            regions
                .entry((access.agent, access.place.region))
                .or_default()
                .push(access);
        }
        regions.retain(|_, all| all.iter().any(|access| access.how != Use::Append));
        if regions
            .values()
            .map(|all| all.len() * all.len())
            .sum::<usize>()
            > MOST_COMPARISONS
        {
            return None;
        }
        let mut bits = FxHashMap::default();
        for all in regions.values() {
            for &&access in all
                .iter()
                .filter(|access| all.iter().any(|other| access.conflicts_with(other)))
            {
                bits.insert(access, bits.len());
            }
        }
        if bits.len() * (bits.len() + 6 * footprints.len()) > MOST_BITS {
            return None;
        }
        let mut sets = vec![FixedBitSet::with_capacity(bits.len()); bits.len()];
        for (access, &bit) in &bits {
            let near = regions[&(access.agent, access.place.region)].iter();
            sets[bit].extend(
                near.filter(|other| access.conflicts_with(other))
                    .map(|other| bits[*other]),
            );
        }
        Some(Conflicts { bits, sets })
    }
}

/// Adds to each row what the items that it makes can do, and so on.
fn add_futures(knowledge: &Knowledge, rows: &mut [Row]) {
    let mut has_grown = true;
    while std::mem::take(&mut has_grown) {
        // An item is mostly known later than what makes it, so few rounds are needed.
        for (index, behaviour) in knowledge.behaviours.iter().enumerate().rev() {
            for &made in &behaviour.made {
                let Ok([own, later]) = rows.get_disjoint_mut([index, made]) else {
                    continue;
                };
                let first = if knowledge.behaviours[made].is_timer {
                    Extent::Ever
                } else {
                    Extent::Soon
                };
                for extent in first as usize..=Extent::Ever as usize {
                    has_grown |= own.effects[extent].add(&later.effects[extent]);
                }
            }
        }
    }
}
