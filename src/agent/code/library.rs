//! An agent's plans in order, indexed by trigger and first argument.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{CodeRef, trigger_parts};
use crate::agent::beliefs::functor_key;
use crate::term::{Kind, Prefix, Sym, Term, names};

/// Actions through which a program can see the goals below the top of a stack.
const GOAL_OBSERVERS: &[&str] = &[
    ".intend",
    ".desire",
    ".intention",
    ".current_intention",
    ".drop_intention",
    ".drop_desire",
    ".succeed_goal",
    ".fail_goal",
    ".suspend",
    ".suspended",
    ".resume",
];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub code: CodeRef,
    /// The plan, with its label as the library knows it: named, and with a source.
    pub term: Term,
}

impl Entry {
    pub fn label(&self) -> &Term {
        &self.term.args()[0]
    }

    pub fn trigger(&self) -> &Term {
        &self.term.args()[1]
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Contents {
    entries: Vec<Entry>,
    /// Functions that rules compute: name, arity and the rule's name.
    pub functions: Vec<(Sym, usize, Sym)>,
    pub labels_made: u32,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Contents", into = "Contents")]
pub(crate) struct Library {
    pub contents: Contents,
    buckets: FxHashMap<u64, Bucket>,
    /// Plans whose trigger is a variable, or is in a variable namespace.
    wild: Vec<u32>,
    labels: FxHashMap<Sym, u32>,
    /// One bit for the low byte of each key: a quick no for most events that nothing is about.
    sieve: [u64; 4],
    pub has_state_plans: bool,
    pub has_failure_plans: bool,
    pub has_kqml_plans: bool,
    pub has_sleep_plans: bool,
    pub observes_goals: bool,
}

#[derive(Clone, Default)]
struct Bucket {
    all: Vec<u32>,
    by_first: FxHashMap<u64, Vec<u32>>,
    any_first: Vec<u32>,
}

#[inline]
fn bucket_key(prefix: Prefix, literal: &Term) -> u64 {
    functor_key(literal).wrapping_add(prefix as u64)
}

/// A hash of the outside of the first argument, if only arguments with the same one can unify with it.
#[inline]
pub(crate) fn first_argument_key(literal: &Term) -> Option<u64> {
    let first = literal.args().first()?;
    match first {
        Term::Var(_) => None,
        Term::Cons(_) => Some(0),
        Term::Atom(name) => Some(name.stable_hash()),
        Term::Compound(compound) => {
            (compound.kind == Kind::Literal).then(|| compound.name.stable_hash())
        }
        _ => Some(FxBuildHasher.hash_one(first)),
    }
}

impl Library {
    pub fn entries(&self) -> &[Entry] {
        &self.contents.entries
    }

    pub fn labelled(&self, name: &Sym) -> Option<&Entry> {
        self.labels
            .get(name)
            .map(|&at| &self.entries()[at as usize])
    }

    /// Gives the plan's label a name if it has none, and the source if it names none.
    pub fn with_label(&mut self, plan: &Term, source: &Term) -> Term {
        let written = &plan.args()[0];
        let name = written
            .name()
            .filter(|name| written.is_literal() && !name.as_str().is_empty());
        let label = if name.is_some() {
            written.clone()
        } else {
            let name = std::iter::repeat_with(|| {
                self.contents.labels_made += 1;
                Sym::new(&format!("p__{}", self.contents.labels_made))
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
        plan.edited(|plan| plan.args[0] = label)
    }

    pub fn push(&mut self, entry: Entry) {
        let at = self.entries().len() as u32;
        self.labels
            .extend(label_key(entry.label()).map(|name| (name, at)));
        entry.term.walk(|part| {
            self.observes_goals |= part
                .name()
                .is_some_and(|name| GOAL_OBSERVERS.contains(&name.as_str()));
            !self.observes_goals
        });
        if let Some((prefix, literal)) = trigger_parts(entry.trigger()) {
            self.has_state_plans |= matches!(prefix, Prefix::GoalState | Prefix::TestState);
            self.has_failure_plans |= matches!(prefix, Prefix::GoalFailure | Prefix::TestFailure);
            self.has_kqml_plans |=
                prefix == Prefix::Goal && literal.args_of(&names::KQML_RECEIVED, 4).is_some();
            self.has_sleep_plans |= [&names::SLEEPING, &names::AWAKING]
                .iter()
                .any(|name| literal.name() == Some(name));
            if literal.is_literal() && literal.namespace().is_none_or(Term::is_ground) {
                let key = bucket_key(prefix, literal);
                self.sieve[key as usize >> 6 & 3] |= 1 << (key & 63);
                let bucket = self.buckets.entry(key).or_default();
                bucket.all.push(at);
                match first_argument_key(literal) {
                    Some(key) => bucket.by_first.entry(key).or_default().push(at),
                    None => bucket.any_first.push(at),
                }
            } else {
                self.wild.push(at);
            }
        }
        self.contents.entries.push(entry);
    }

    /// Changes the list of plans in any way, and indexes it anew.
    pub fn rearrange(&mut self, change: impl FnOnce(&mut Vec<Entry>)) {
        let mut contents = std::mem::take(&mut self.contents);
        change(&mut contents.entries);
        *self = contents.into();
    }

    pub fn register_function(&mut self, name: Sym, arity: usize, rule: Sym) {
        self.contents
            .functions
            .retain(|known| (&known.0, known.1) != (&name, arity));
        self.contents.functions.push((name, arity, rule));
    }

    /// The rule that computes a function.
    pub fn function(&self, call: &Term) -> Option<&Sym> {
        let functions = self.contents.functions.iter();
        functions
            .into_iter()
            .find(|(name, arity, _)| call.args_of(name, *arity).is_some())
            .map(|(_, _, rule)| rule)
    }

    fn is_wild_for(&self, at: u32, prefix: Prefix, literal: &Term) -> bool {
        trigger_parts(self.entries()[at as usize].trigger()).is_some_and(|(own_prefix, own)| {
            own_prefix == prefix
                && (!own.is_literal()
                    || own.name() == literal.name() && own.args().len() == literal.args().len())
        })
    }

    /// Whether some plan has a trigger of this name and arity.
    #[inline(always)]
    pub fn is_relevant(&self, prefix: Prefix, literal: &Term) -> bool {
        self.has_named(prefix, literal) || !self.wild.is_empty() && self.has_wild(prefix, literal)
    }

    #[inline]
    fn has_wild(&self, prefix: Prefix, literal: &Term) -> bool {
        self.wild
            .iter()
            .any(|&at| self.is_wild_for(at, prefix, literal))
    }

    /// Like `is_relevant`, but plans with a variable for a trigger do not count.
    #[inline(always)]
    pub fn has_named(&self, prefix: Prefix, literal: &Term) -> bool {
        let key = bucket_key(prefix, literal);
        self.may_have(key) && self.has_bucket(key)
    }

    #[inline(never)]
    fn has_bucket(&self, key: u64) -> bool {
        self.buckets.contains_key(&key)
    }

    /// Whether `candidates` has any.
    #[inline]
    pub fn has_candidate(&self, prefix: Prefix, literal: &Term) -> bool {
        let key = bucket_key(prefix, literal);
        let fits = |bucket: &Bucket| {
            !bucket.any_first.is_empty()
                || first_argument_key(literal).is_none_or(|key| bucket.by_first.contains_key(&key))
        };
        self.may_have(key) && self.buckets.get(&key).is_some_and(fits)
            || self.has_wild(prefix, literal)
    }

    #[inline(always)]
    fn may_have(&self, key: u64) -> bool {
        self.sieve[key as usize >> 6 & 3] >> (key & 63) & 1 == 1
    }

    /// The places of the plans for an event's functor, if trying each is quicker than narrowing them.
    #[inline(always)]
    pub fn short_list(&self, prefix: Prefix, literal: &Term) -> Option<&[u32]> {
        let bucket = self
            .buckets
            .get(&bucket_key(prefix, literal))
            .filter(|_| self.wild.is_empty())?;
        (bucket.all.len() <= bucket.any_first.len() + 2).then_some(&bucket.all)
    }

    /// In library order, the plans whose trigger may unify.
    #[inline]
    pub fn candidates<'l>(
        &'l self,
        prefix: Prefix,
        literal: &'l Term,
    ) -> impl Iterator<Item = &'l Entry> {
        let (mut keyed, mut others): (&[u32], &[u32]) =
            match self.buckets.get(&bucket_key(prefix, literal)) {
                Some(bucket)
                    if !bucket.by_first.is_empty()
                        && let Some(key) = first_argument_key(literal) =>
                {
                    (
                        bucket.by_first.get(&key).map_or(&[], |plans| &plans[..]),
                        &bucket.any_first,
                    )
                }
                Some(bucket) => (&[], &bucket.all),
                None => (&[], &[]),
            };
        let mut wild = self.wild.as_slice();
        std::iter::from_fn(move || {
            while wild
                .first()
                .is_some_and(|&at| !self.is_wild_for(at, prefix, literal))
            {
                wild = &wild[1..];
            }
            let is_earlier =
                |a: &[u32], b: &[u32]| a.first().is_some_and(|a| b.first().is_none_or(|b| a < b));
            let named = if is_earlier(keyed, others) {
                &mut keyed
            } else {
                &mut others
            };
            let next = if is_earlier(wild, named) {
                &mut wild
            } else {
                named
            };
            Some(&self.entries()[*next.split_off_first()? as usize])
        })
    }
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

impl From<Contents> for Library {
    fn from(mut contents: Contents) -> Library {
        let entries = std::mem::take(&mut contents.entries);
        let mut library = Library {
            contents,
            ..Library::default()
        };
        entries
            .into_iter()
            .filter(|entry| super::is_plan(&entry.term))
            .for_each(|entry| library.push(entry));
        library
    }
}

impl From<Library> for Contents {
    fn from(library: Library) -> Contents {
        library.contents
    }
}
