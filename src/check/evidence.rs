//! What the lints about the whole system read: the result of the analysis, with ways to find things in it.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashMap;

use super::code::{Unit, is_written, name_of};
use super::flow::{self, Channel, Key, Outside, Sight, System, Usage};
use super::spelling::Spellings;
use crate::syntax::{Diagnostic, nearest};

/// A wide search for a similar name compares all names. With this many missing, the cause is no slip of the hand.
const MOST_WIDE_SEARCHES: usize = 100;

pub(super) struct Evidence<'u> {
    pub system: System<'u>,
    pub sights: Vec<Sight<'u>>,
    /// For each name, its first sight of each kind in each unit.
    by_name: FxHashMap<&'u str, Uses>,
    spellings: OnceCell<Spellings<'u>>,
    /// By unit, and the name and arity of the trigger.
    plan_counts: OnceCell<FxHashMap<(usize, &'u str, usize), usize>>,
    wide_searches: Cell<usize>,
}

#[derive(Default)]
struct Uses {
    samples: Vec<usize>,
    count: usize,
}

impl<'u> Evidence<'u> {
    pub fn of(units: &'u [Unit], outside: &'u Outside) -> Evidence<'u> {
        let mut system = System::new(units, outside);
        let sights = flow::follow(&mut system);
        let mut by_name: FxHashMap<&str, Uses> = FxHashMap::default();
        for (at, sight) in sights.iter().enumerate() {
            if is_written(sight.term) && sight.usage != Usage::AgentName {
                let uses = by_name.entry(sight.key().name).or_default();
                let mut own = uses
                    .samples
                    .iter()
                    .rev()
                    .map(|&at| &sights[at])
                    .take_while(|it| it.unit == sight.unit);
                if !own.any(|other| {
                    other.usage == sight.usage
                        && other.key() == sight.key()
                        && other.term.namespace() == sight.term.namespace()
                }) {
                    uses.samples.push(at);
                }
                uses.count += 1;
            }
        }
        Evidence {
            system,
            sights,
            by_name,
            spellings: OnceCell::new(),
            plan_counts: OnceCell::new(),
            wide_searches: Cell::new(0),
        }
    }

    /// Nothing but the agents' own code can supply anything.
    pub fn is_closed(&self) -> bool {
        !self.system.outside.is_there
    }

    /// How a message calls a unit.
    pub fn who(&self, unit: usize) -> String {
        match (
            &self.system.units[unit].span,
            self.system.units[unit].is_alone,
        ) {
            (Some(name), false) => format!("`{}`", name.text().trim_matches('"')),
            _ => "this agent".into(),
        }
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Sight<'u>> + use<'_, 'u> {
        let samples = self
            .by_name
            .get(name)
            .into_iter()
            .flat_map(|uses| &uses.samples);
        samples.map(|&at| &self.sights[at])
    }

    /// How many plans of its unit have a trigger with its name and arity.
    pub fn plans_like(&self, sight: &Sight<'u>) -> usize {
        let counts = self.plan_counts.get_or_init(|| {
            let mut counts = FxHashMap::default();
            for (at, unit) in self.system.units.iter().enumerate() {
                let plans = unit
                    .items
                    .iter()
                    .filter_map(|it| it.clause()?.term.as_plan());
                for head in plans.filter_map(|it| Some(it.trigger().as_trigger()?.literal)) {
                    *counts
                        .entry((at, name_of(head), head.args().len()))
                        .or_default() += 1;
                }
            }
            counts
        });
        let key = (sight.unit, name_of(sight.term), sight.key().arity);
        counts.get(&key).copied().unwrap_or(0)
    }

    /// A place that gives this literal to a unit.
    pub fn supplier(&self, unit: usize, channels: &[Channel], key: Key) -> Option<&Sight<'u>> {
        self.named(key.name)
            .find(|it| it.key() == key && supplies(it, unit, channels))
    }

    /// A sight that `fits`, of the same name with other arguments, or of a name that is a slip away.
    pub fn look_alike(&self, key: Key, fits: impl Fn(&Sight) -> bool) -> Option<&Sight<'u>> {
        let spellings =
            (self.spellings).get_or_init(|| Spellings::of(self.by_name.keys().copied()));
        let is_alike = |it: &&Sight| it.key().is_negated == key.is_negated && fits(it);
        let misspelt = spellings
            .slips_for(key.name)
            .into_iter()
            .flat_map(|name| self.named(name));
        let misspelt = misspelt.filter(|it| it.key().arity == key.arity);
        let resized = self
            .named(key.name)
            .filter(|it| it.key().arity != key.arity);
        misspelt.chain(resized).find(is_alike)
    }

    /// The same with more leeway, for when something is surely wrong.
    pub fn best_guess(&self, key: Key, fits: impl Fn(&Sight) -> bool) -> Option<&Sight<'u>> {
        self.look_alike(key, &fits).or_else(|| {
            (self.wide_searches.replace(self.wide_searches.get() + 1) < MOST_WIDE_SEARCHES)
                .then_some(())?;
            let fitting = |name: &str| self.named(name).find(|it| fits(it));
            let names = self.by_name.keys().copied();
            fitting(nearest(
                key.name,
                names.filter(|name| *name != key.name && fitting(name).is_some()),
            )?)
        })
    }

    /// Adds that two places most likely mean the same thing. The rarer spelling is taken for the slip.
    pub fn compare(&self, warning: Diagnostic, own: &Sight, other: &Sight) -> Diagnostic {
        let (wrong, right, span) = (own.key().name, other.key().name, other.span());
        if wrong == right {
            let count = other.key().arity;
            return warning
                .at(
                    &span,
                    format!("this has {}", crate::scenario::counted(count, "argument")),
                )
                .hint("literals match only if they have the same number of arguments");
        }
        let count = |name| self.by_name.get(name).map_or(0, |uses| uses.count);
        match crate::syntax::asl::word_in(&span, right).filter(|_| count(right) < count(wrong)) {
            Some(word) => warning
                .at(&span, "this is spelt differently")
                .hint(format!("did you mean `{wrong}` in place of `{right}`?"))
                .replacing(&word, wrong),
            None => warning
                .at(&span, "this is spelt differently")
                .hint(format!("did you mean `{right}`?"))
                .respelling(wrong, right),
        }
    }
}

pub(super) fn supplies(sight: &Sight, unit: usize, channels: &[Channel]) -> bool {
    sight.reaches(unit) && (sight.usage.gives()).is_some_and(|it| channels.contains(&it))
}

pub(super) fn reads(sight: &Sight, unit: usize, channel: Channel) -> bool {
    sight.unit == unit && sight.usage.reads().contains(&channel)
}
