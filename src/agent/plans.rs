//! An agent's plans in order, indexed by trigger and by its arguments.

use std::collections::{BTreeMap, btree_map};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::beliefs::Insert;
use super::buckets::{Buckets, List, Listed};
use crate::compile::{CodeRef, CodeTable, Held};
use crate::footprint::{self, Place, Region, Use};
use crate::term::{Plan, Prefix, Sym, Term, Trigger, names};

/// A plan in a library.
#[derive(Clone)]
pub(crate) struct Entry {
    pub code: CodeRef,
    /// The plan, with its label as the library knows it: named, and with a source.
    pub term: Term,
}

impl Entry {
    pub fn label(&self) -> &Term {
        self.term.as_plan().map_or(&Term::Nil, Plan::label)
    }

    pub fn trigger(&self) -> Option<Trigger<'_>> {
        self.term.as_plan()?.trigger().as_trigger()
    }
}

/// A function that a rule computes.
#[derive(Clone, Hash)]
pub(crate) struct RuleFunction {
    pub name: Sym,
    pub arity: usize,
    pub rule: Sym,
}

/// The kinds of plan that cost every cycle something, so that an agent without them can skip that work.
#[derive(Clone, Copy, Default)]
pub(crate) struct Features {
    pub state_plans: bool,
    pub failure_plans: bool,
    pub kqml_plans: bool,
    pub sleep_plans: bool,
    pub observes_goals: bool,
    pub context_observes_goals: bool,
}

impl Features {
    fn of(entry: &Entry, table: &CodeTable) -> Features {
        let (code, trigger) = (table.get(&entry.code), entry.trigger());
        let has_prefix = |prefixes: &[Prefix]| {
            trigger
                .as_ref()
                .is_some_and(|it| prefixes.contains(&it.prefix))
        };
        let literal = trigger.as_ref().map_or(&Term::Nil, |it| it.literal);
        Features {
            state_plans: has_prefix(&[Prefix::GoalState, Prefix::TestState]),
            failure_plans: has_prefix(&[Prefix::GoalFailure, Prefix::TestFailure]),
            kqml_plans: has_prefix(&[Prefix::Goal])
                && literal.args_of(&names::KQML_RECEIVED, 4).is_some(),
            sleep_plans: [Some(&names::SLEEPING), Some(&names::AWAKING)].contains(&literal.name()),
            observes_goals: code.observes_goals,
            context_observes_goals: code.context_observes_goals,
        }
    }

    fn each_mut(&mut self) -> [&mut bool; 6] {
        [
            &mut self.state_plans,
            &mut self.failure_plans,
            &mut self.kqml_plans,
            &mut self.sleep_plans,
            &mut self.observes_goals,
            &mut self.context_observes_goals,
        ]
    }
}

/// The plans of a library by rank, which is the order in which they are tried.
#[derive(Clone, Default)]
pub(crate) struct Entries(BTreeMap<i32, Entry>);

impl Entries {
    pub fn iter(&self) -> btree_map::Values<'_, i32, Entry> {
        self.0.values()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl<'e> IntoIterator for &'e Entries {
    type Item = &'e Entry;
    type IntoIter = btree_map::Values<'e, i32, Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

#[derive(Clone, Default)]
pub(crate) struct PlanLibrary {
    entries: Entries,
    functions: Vec<RuleFunction>,
    labels_made: u32,
    buckets: Buckets,
    /// Plans whose trigger is a variable, or is in a variable namespace.
    wild: List,
    labels: FxHashMap<Sym, i32>,
    features: Features,
    /// How many plans have each.
    feature_counts: [u32; 6],
}

/// Merges three lists of plans by rank.
struct Candidates<'l, 't> {
    library: &'l PlanLibrary,
    event: (Prefix, &'t Term),
    /// The third is that of the wild plans.
    lists: [&'l List; 2],
    taken: [usize; 3],
    has_one_list: bool,
}

impl<'l> Iterator for Candidates<'l, '_> {
    type Item = &'l Listed;

    #[inline(always)]
    fn next(&mut self) -> Option<&'l Listed> {
        if self.has_one_list {
            self.taken[0] += 1;
            return self.lists[0].get(self.taken[0] - 1);
        }
        // Through a copy, so that the usual case stays in registers.
        let mut taken = self.taken;
        let next = self
            .library
            .take_earliest(self.event, self.lists, &mut taken);
        self.taken = taken;
        next
    }
}

/// An agent shares its program's library until it changes a plan.
#[derive(Clone, Default)]
pub(crate) struct OwnPlans(Option<Arc<PlanLibrary>>);

impl OwnPlans {
    /// `None` while the plans are still those of the program.
    #[inline]
    pub fn changed(&self) -> Option<&Arc<PlanLibrary>> {
        self.0.as_ref()
    }

    #[inline]
    pub fn or<'a>(&'a self, program: &'a PlanLibrary) -> &'a PlanLibrary {
        self.0.as_deref().unwrap_or(program)
    }

    /// For use while the agent changes.
    #[inline]
    pub fn hold<'p>(&self, program: &'p PlanLibrary) -> Held<'p, PlanLibrary> {
        self.0.clone().map_or(Held::Program(program), Held::Made)
    }

    pub fn edit(&mut self, program: &PlanLibrary) -> &mut PlanLibrary {
        footprint::note(Use::Write, || Place::whole(Region::Agent));
        Arc::make_mut(self.0.get_or_insert_with(|| Arc::new(program.clone())))
    }
}

impl PlanLibrary {
    #[inline]
    pub fn features(&self) -> Features {
        self.features
    }

    pub fn functions(&self) -> &[RuleFunction] {
        &self.functions
    }

    pub fn labels_made(&self) -> u32 {
        self.labels_made
    }

    /// Goes on counting after this many made-up labels, if that is more.
    pub fn skip_labels(&mut self, count: u32) {
        self.labels_made = self.labels_made.max(count);
    }

    #[inline]
    pub fn entries(&self) -> &Entries {
        &self.entries
    }

    pub fn labelled(&self, name: &Sym) -> Option<&Entry> {
        self.entries.0.get(self.labels.get(name)?)
    }

    /// The plans that are this one but for their labels and the names of their variables.
    pub fn same_as<'l>(&'l self, plan: Plan<'l>) -> impl Iterator<Item = &'l Entry> {
        let trigger = plan.trigger().as_trigger().into_iter();
        let candidates = trigger.flat_map(|it| self.candidates(it.prefix, it.literal));
        candidates.filter(move |entry| {
            (entry.term.as_plan()).is_some_and(|own| own.equals_but_for_label(plan))
        })
    }

    /// Gives the plan that has this label's name the label's annotations.
    pub fn relabel(&mut self, label: Term, table: &CodeTable) {
        let old = label_key(&label).and_then(|name| self.labelled(&name));
        if let Some(plan) = old.and_then(|old| old.term.as_plan()) {
            let term = plan.with_label(label);
            let code = CodeRef::Made(table.compile(&term));
            self.put(Entry { code, term }, Insert::Last, table);
        }
    }

    /// Gives the plan's label a name if it has none, and the source if it names none.
    pub fn with_label(&mut self, plan: Plan, source: &Term) -> Term {
        let written = plan.label();
        let name = written
            .name()
            .filter(|name| written.is_literal() && !name.as_str().is_empty());
        let label = if name.is_some() {
            written.clone()
        } else {
            let name = std::iter::repeat_with(|| {
                self.labels_made += 1;
                Sym::new(&format!("{MADE_UP}{}", self.labels_made))
            });
            let name = { name }
                .find(|name| !self.labels.contains_key(name))
                .unwrap_or(names::OPERATOR.clone());
            Term::Atom(name).with_annots(written.annots().clone())
        };
        let has_source = label
            .annots()
            .items()
            .any(|annot| annot.args_of(&names::SOURCE, 1).is_some());
        let label = label.with_more_annots(
            (!has_source).then(|| Term::structure(&names::SOURCE, [source.clone()])),
        );
        plan.with_label(label)
    }

    /// Adds a plan after the others.
    pub fn push(&mut self, entry: Entry, table: &CodeTable) {
        let last = self.entries.0.last_key_value();
        self.insert(last.map_or(0, |(rank, _)| rank + 1), entry, table);
    }

    /// Adds a plan, in the place of the one with its label if there is one.
    pub fn put(&mut self, entry: Entry, insert: Insert, table: &CodeTable) {
        let old = label_key(entry.label()).and_then(|name| self.remove(&name, table));
        let first = self.entries.0.first_key_value();
        match (old, insert) {
            (Some(rank), _) => self.insert(rank, entry, table),
            (None, Insert::First) => {
                self.insert(first.map_or(0, |(rank, _)| rank - 1), entry, table)
            }
            (None, Insert::Last) => self.push(entry, table),
        }
    }

    fn insert(&mut self, rank: i32, entry: Entry, table: &CodeTable) {
        self.labels
            .extend(label_key(entry.label()).map(|name| (name, rank)));
        self.count_features(Features::of(&entry, table), 1);
        let code = entry.code.clone();
        match entry.trigger() {
            Some(Trigger { prefix, literal }) if is_named(literal) => {
                self.buckets.insert(prefix, literal, &Listed { rank, code })
            }
            Some(_) => self.wild.insert(&Listed { rank, code }),
            None => {}
        }
        self.entries.0.insert(rank, entry);
    }

    /// Removes the plan with this label, and gives the rank that it had.
    pub fn remove(&mut self, label: &Sym, table: &CodeTable) -> Option<i32> {
        let rank = self.labels.remove(label)?;
        let entry = self.entries.0.remove(&rank)?;
        self.count_features(Features::of(&entry, table), -1);
        match entry.trigger() {
            Some(Trigger { prefix, literal }) if is_named(literal) => {
                self.buckets.remove(prefix, literal, rank)
            }
            _ => self.wild.remove(rank),
        }
        Some(rank)
    }

    fn count_features(&mut self, mut of_plan: Features, change: i32) {
        let features = self.features.each_mut().into_iter().zip(of_plan.each_mut());
        for ((own, has_it), count) in features.zip(&mut self.feature_counts) {
            *count = count.saturating_add_signed(change * i32::from(*has_it));
            *own = *count > 0;
        }
    }

    /// Replaces all the plans.
    pub fn set_entries(&mut self, entries: Vec<Entry>, table: &CodeTable) {
        *self = PlanLibrary {
            functions: std::mem::take(&mut self.functions),
            labels_made: self.labels_made,
            ..PlanLibrary::default()
        };
        entries
            .into_iter()
            .for_each(|entry| self.push(entry, table));
    }

    pub fn register_function(&mut self, function: RuleFunction) {
        self.functions
            .retain(|known| (&known.name, known.arity) != (&function.name, function.arity));
        self.functions.push(function);
    }

    /// The rule that computes a function.
    pub fn function(&self, call: &Term) -> Option<&Sym> {
        let is_called =
            |function: &&RuleFunction| call.args_of(&function.name, function.arity).is_some();
        self.functions
            .iter()
            .find(is_called)
            .map(|function| &function.rule)
    }

    fn is_wild_for(&self, plan: &Listed, prefix: Prefix, literal: &Term) -> bool {
        self.entries.0[&plan.rank].trigger().is_some_and(
            |Trigger {
                 prefix: own_prefix,
                 literal: own,
             }| {
                own_prefix == prefix
                    && (!own.is_literal()
                        || own.name() == literal.name() && own.args().len() == literal.args().len())
            },
        )
    }

    /// Whether some plan has a trigger of this name and arity.
    #[inline(always)]
    pub fn is_relevant(&self, prefix: Prefix, literal: &Term) -> bool {
        self.has_named(prefix, literal) || self.wild.len() > 0 && self.has_wild(prefix, literal)
    }

    #[inline(never)]
    fn has_wild(&self, prefix: Prefix, literal: &Term) -> bool {
        self.wild
            .iter()
            .any(|plan| self.is_wild_for(plan, prefix, literal))
    }

    /// Like `is_relevant`, but plans with a variable for a trigger do not count.
    #[inline(always)]
    pub fn has_named(&self, prefix: Prefix, literal: &Term) -> bool {
        self.buckets.get(prefix, literal).is_some()
    }

    /// False only if no plan's trigger can unify.
    pub fn has_candidate(&self, prefix: Prefix, literal: &Term) -> bool {
        let bucket = self.buckets.get(prefix, literal);
        bucket.is_some_and(|it| it.has_plan_for(literal.args())) || self.has_wild(prefix, literal)
    }

    /// Takes the earliest plan that is left in two lists and among the wild ones.
    #[inline(never)]
    fn take_earliest<'l>(
        &'l self,
        (prefix, literal): (Prefix, &Term),
        [named, open]: [&'l List; 2],
        taken: &mut [usize; 3],
    ) -> Option<&'l Listed> {
        while (self.wild.get(taken[2])).is_some_and(|it| !self.is_wild_for(it, prefix, literal)) {
            taken[2] += 1;
        }
        let lists = [named, open, &self.wild].into_iter().zip(taken);
        let firsts = lists.filter_map(|(list, taken)| Some((list.get(*taken)?, taken)));
        let (earliest, taken) = firsts.min_by_key(|(plan, _)| plan.rank)?;
        *taken += 1;
        Some(earliest)
    }

    /// In library order, the plans whose trigger may unify.
    pub fn candidates<'l, 't>(
        &'l self,
        prefix: Prefix,
        literal: &'t Term,
    ) -> impl Iterator<Item = &'l Entry> + use<'l, 't> {
        self.listed(prefix, literal)
            .map(|it| &self.entries.0[&it.rank])
    }

    /// The same, with no more of each than its code.
    #[inline(always)]
    pub fn listed<'l, 't>(
        &'l self,
        prefix: Prefix,
        literal: &'t Term,
    ) -> impl Iterator<Item = &'l Listed> + use<'l, 't> {
        let (named, open) = match self.buckets.get(prefix, literal) {
            Some(bucket) => bucket.plans_for(literal.args()),
            None => (List::empty(), List::empty()),
        };
        Candidates {
            library: self,
            event: (prefix, literal),
            lists: [named, open],
            taken: [0; 3],
            has_one_list: open.len() + self.wild.len() == 0,
        }
    }
}

/// Whether a trigger's literal has a functor by which its plan can be found.
fn is_named(literal: &Term) -> bool {
    literal.is_literal() && literal.namespace().is_none_or(Term::is_ground)
}

/// What the label of a plan that was written without one starts with.
const MADE_UP: &str = "p__";

pub(crate) fn is_made_up(label: &Sym) -> bool {
    label.as_str().starts_with(MADE_UP)
}

/// Labels are told apart by namespace, name and arguments.
pub(crate) fn label_key(label: &Term) -> Option<Sym> {
    let bare = label.without_annots();
    bare.is_literal().then(|| {
        bare.as_atom()
            .cloned()
            .unwrap_or_else(|| Sym::new(&bare.to_string()))
    })
}
