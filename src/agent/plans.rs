//! An agent's plans in order, indexed by trigger and by its arguments.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::buckets::Buckets;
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

#[derive(Clone, Default)]
pub(crate) struct PlanLibrary {
    entries: Vec<Entry>,
    functions: Vec<RuleFunction>,
    labels_made: u32,
    buckets: Buckets,
    /// Plans whose trigger is a variable, or is in a variable namespace.
    wild: Vec<u32>,
    labels: FxHashMap<Sym, u32>,
    features: Features,
}

/// Merges three sorted lists of plans.
struct Candidates<'l> {
    library: &'l PlanLibrary,
    event: (Prefix, &'l Term),
    named: &'l [u32],
    open: &'l [u32],
    wild: &'l [u32],
}

impl<'l> Iterator for Candidates<'l> {
    type Item = &'l Entry;

    #[inline(always)]
    fn next(&mut self) -> Option<&'l Entry> {
        let next = match self.open.len() + self.wild.len() {
            0 => *self.named.split_off_first()?,
            _ => {
                // Through a copy, so that the usual case stays in registers.
                let mut lists = [self.named, self.open, self.wild];
                let next = self.library.take_earliest(self.event, &mut lists);
                [self.named, self.open, self.wild] = lists;
                next?
            }
        };
        Some(&self.library.entries[next as usize])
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
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn labelled(&self, name: &Sym) -> Option<&Entry> {
        self.labels
            .get(name)
            .map(|&at| &self.entries()[at as usize])
    }

    /// The plan that is this one but for its label and the names of its variables.
    pub fn same_as(&self, plan: Plan) -> Option<&Entry> {
        let Trigger { prefix, literal } = plan.trigger().as_trigger()?;
        let is_same = |entry: &&Entry| {
            let own = entry.term.as_plan();
            own.is_some_and(|own| own.equals_but_for_label(plan))
        };
        // What `candidates` gives lasts no longer than the plan that is looked for.
        let same = self.candidates(prefix, literal).find(is_same)?;
        self.labelled(&label_key(same.label())?)
    }

    /// Gives the plan that has this label's name the label's annotations.
    pub fn relabel(&mut self, label: Term, table: &CodeTable) {
        let at = label_key(&label).and_then(|name| self.labels.get(&name));
        if let Some(entry) = at.map(|&at| &mut self.entries[at as usize])
            && let Some(plan) = entry.term.as_plan()
        {
            entry.term = plan.with_label(label);
            entry.code = CodeRef::Made(table.compile(&entry.term));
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

    pub fn push(&mut self, entry: Entry, table: &CodeTable) {
        let at = self.entries().len() as u32;
        self.labels
            .extend(label_key(entry.label()).map(|name| (name, at)));
        let features = &mut self.features;
        features.observes_goals |= table.get(&entry.code).observes_goals;
        features.context_observes_goals |= table.get(&entry.code).context_observes_goals;
        if let Some(Trigger { prefix, literal }) = entry.trigger() {
            features.state_plans |= matches!(prefix, Prefix::GoalState | Prefix::TestState);
            features.failure_plans |= matches!(prefix, Prefix::GoalFailure | Prefix::TestFailure);
            features.kqml_plans |=
                prefix == Prefix::Goal && literal.args_of(&names::KQML_RECEIVED, 4).is_some();
            features.sleep_plans |= [&names::SLEEPING, &names::AWAKING]
                .iter()
                .any(|name| literal.name() == Some(name));
            if literal.is_literal() && literal.namespace().is_none_or(Term::is_ground) {
                self.buckets.push(prefix, literal, at);
            } else {
                self.wild.push(at);
            }
        }
        self.entries.push(entry);
    }

    /// Changes the list of plans in any way, and indexes it anew.
    pub fn rearrange(&mut self, table: &CodeTable, change: impl FnOnce(&mut Vec<Entry>)) {
        let PlanLibrary {
            mut entries,
            functions,
            labels_made,
            ..
        } = std::mem::take(self);
        change(&mut entries);
        *self = PlanLibrary {
            functions,
            labels_made,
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

    fn is_wild_for(&self, at: u32, prefix: Prefix, literal: &Term) -> bool {
        self.entries[at as usize].trigger().is_some_and(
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
        self.has_named(prefix, literal) || !self.wild.is_empty() && self.has_wild(prefix, literal)
    }

    #[inline(never)]
    fn has_wild(&self, prefix: Prefix, literal: &Term) -> bool {
        self.wild
            .iter()
            .any(|&at| self.is_wild_for(at, prefix, literal))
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

    /// Takes the earliest plan off its list. The last list has the wild ones.
    #[inline(never)]
    fn take_earliest(
        &self,
        (prefix, literal): (Prefix, &Term),
        lists: &mut [&[u32]; 3],
    ) -> Option<u32> {
        while (lists[2].first()).is_some_and(|&at| !self.is_wild_for(at, prefix, literal)) {
            lists[2].split_off_first();
        }
        let earliest = lists
            .iter_mut()
            .filter(|it| !it.is_empty())
            .min_by_key(|it| it[0]);
        earliest?.split_off_first().copied()
    }

    /// In library order, the plans whose trigger may unify.
    #[inline(always)]
    pub fn candidates<'l>(
        &'l self,
        prefix: Prefix,
        literal: &'l Term,
    ) -> impl Iterator<Item = &'l Entry> {
        let (named, open) = match self.buckets.get(prefix, literal) {
            Some(bucket) => bucket.plans_for(literal.args()),
            None => Default::default(),
        };
        Candidates {
            library: self,
            event: (prefix, literal),
            named,
            open,
            wild: &self.wild,
        }
    }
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
