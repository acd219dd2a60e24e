//! What has been found of each instance of one level of a commitment.

use std::hash::{Hash, Hasher};

use super::facts::{Fact, Facts};
use super::keys::{Binding, KeySet, is_within, members};
use crate::protocol::adapter::{Key, Rows};
use crate::syntax::cupid::Stage;
use crate::term::Term;

#[derive(Clone, Default, PartialEq, Hash)]
pub(super) struct Instance {
    pub facts: Facts,
    /// When time alone may change it.
    pub due: Option<u64>,
    /// A deadline that is no number has been reported.
    pub has_warned: bool,
}

/// The stages that few of the instances may be at, so that a search must be able to skip the others.
const RARE: [Stage; 3] = [Stage::Expired, Stage::Violated, Stage::Pending];

/// A copy is cheap.
#[derive(Clone)]
pub(super) struct Verdicts {
    /// Those of `create`, and the others of the level. Their values are the key of an instance.
    keys: [KeySet; 2],
    blank: Binding,
    instances: Rows<Instance>,
    /// The instances at each of those stages, from the first search that needs them.
    rare: Option<[Rows<()>; 3]>,
    /// By time, the instances that are due then.
    dues: Rows<Rows<()>>,
    next_due: Option<u64>,
}

fn time_key(time: u64) -> Key {
    Key::One(Term::num(time as f64))
}

/// In order: the rows whose keys begin with `prefix`, going on after a key.
fn scan<'r, R: Clone>(
    rows: &'r Rows<R>,
    prefix: Key,
    after: Option<&Key>,
) -> impl Iterator<Item = (&'r Key, &'r R)> + use<'r, R> {
    let (from, after) = (rows.from(after.unwrap_or(&prefix)), after.cloned());
    from.skip_while(move |(key, _)| Some(*key) == after.as_ref())
        .take_while(move |(key, _)| key.starts_with(&prefix))
}

impl Verdicts {
    pub fn new(keys: [KeySet; 2], blank: Binding) -> Verdicts {
        Verdicts {
            keys,
            blank,
            instances: Rows::default(),
            rare: None,
            dues: Rows::default(),
            next_due: None,
        }
    }

    #[inline]
    pub fn binding_of(&self, key: &Key) -> Binding {
        let mut binding = self.blank.clone();
        (members(self.keys[0])
            .chain(members(self.keys[1]))
            .zip(key.iter()))
        .for_each(|(at, value)| binding.set(at, value.clone()));
        binding
    }

    #[inline]
    pub fn key_of(&self, binding: &Binding) -> Key {
        binding.prefix(self.keys)
    }

    fn is_whole(&self, given: &Binding) -> bool {
        is_within(self.keys[0] | self.keys[1], given.keys())
    }

    /// The instances that may match, in order.
    pub fn under<'v>(
        &'v self,
        given: &Binding,
    ) -> impl Iterator<Item = (&'v Key, &'v Instance)> + use<'v> {
        let (prefix, is_whole) = (given.prefix(self.keys), self.is_whole(given));
        let only = is_whole.then(|| self.instances.get_key_value(&prefix));
        let several = (!is_whole).then(|| Box::new(scan(&self.instances, prefix, None)));
        only.flatten()
            .into_iter()
            .chain(several.into_iter().flatten())
    }

    /// The first of those that is at a stage, going on after a key, with that fact.
    pub fn next_at(
        &self,
        stage: Stage,
        given: &Binding,
        after: Option<&Key>,
    ) -> Option<(&Key, Fact)> {
        let prefix = given.prefix(self.keys);
        let (key, instance) = match self
            .rare
            .as_ref()
            .zip(RARE.iter().position(|&it| it == stage))
        {
            Some((rare, at)) => self
                .instances
                .get_key_value(scan(&rare[at], prefix, after).next()?.0)?,
            None => scan(&self.instances, prefix, after)
                .find(|(_, it)| it.facts.stages() & stage.bit() != 0)?,
        };
        Some((key, instance.facts.at(stage, &self.binding_of(key))?))
    }

    pub fn prepare_search(&mut self, given: &Binding) {
        if self.rare.is_none() && !self.is_whole(given) {
            self.rare = Some(Default::default());
            for (key, instance) in self.instances.clone().iter() {
                self.refile(key, (0, None), (instance.facts.stages(), None));
            }
        }
    }

    #[inline]
    pub fn next_due(&self) -> Option<u64> {
        self.next_due
    }

    /// An instance that is due then.
    pub fn first_due(&self) -> Option<&Key> {
        self.dues.get(self.dues.first_key()?)?.first_key()
    }

    /// Changes an instance, which starts with no facts.
    #[inline]
    pub fn edit(&mut self, key: &Key, edit: impl FnOnce(&mut Instance)) {
        let (mut new, old) = (Instance::default(), self.instances.get_mut(key));
        let is_new = old.is_none();
        let instance = old.unwrap_or(&mut new);
        let before = (instance.facts.stages(), instance.due);
        edit(instance);
        let after = (instance.facts.stages(), instance.due);
        if is_new && (after != before || new.has_warned) {
            self.instances.insert(key.clone(), new);
        }
        self.refile(key, before, after);
    }

    pub fn remove(&mut self, key: &Key) {
        if let Some(old) = self.instances.remove(key) {
            self.refile(key, (old.facts.stages(), old.due), (0, None));
        }
    }

    #[inline]
    fn refile(
        &mut self,
        key: &Key,
        (were, was_due): (u8, Option<u64>),
        (are, due): (u8, Option<u64>),
    ) {
        for (index, stage) in self
            .rare
            .iter_mut()
            .flat_map(|rare| rare.iter_mut().zip(RARE))
        {
            match [were, are].map(|stages| stages >> stage as u8 & 1) {
                [0, 1] => index.insert(key.clone(), ()),
                [1, 0] => _ = index.remove(key),
                _ => {}
            }
        }
        if was_due != due {
            was_due.into_iter().for_each(|time| self.cancel(time, key));
            due.into_iter().for_each(|time| self.schedule(time, key));
        }
    }

    fn schedule(&mut self, time: u64, key: &Key) {
        let when = time_key(time);
        if let Some(same) = self.dues.get_mut(&when) {
            return same.insert(key.clone(), ());
        }
        let mut same = Rows::default();
        same.insert(key.clone(), ());
        self.dues.insert(when, same);
        self.next_due = Some(self.next_due.map_or(time, |next| next.min(time)));
    }

    fn cancel(&mut self, time: u64, key: &Key) {
        let when = time_key(time);
        let Some(same) = self.dues.get_mut(&when) else {
            return;
        };
        same.remove(key);
        if same.is_empty() {
            self.dues.remove(&when);
            self.next_due =
                (self.dues.first_key()).and_then(|next| Some(next[0].as_number()? as u64));
        }
    }

    /// The facts of its instances that another copy lacks, or has otherwise.
    pub fn unlike<'v>(&'v self, other: &'v Verdicts) -> impl Iterator<Item = Fact> {
        let unshared = self.instances.unshared_with(&other.instances);
        unshared
            .filter(|(key, own)| other.instances.get(key) != Some(own))
            .flat_map(|(key, own)| own.facts.all(&self.binding_of(key)))
    }
}

impl Hash for Verdicts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.instances.iter().for_each(|entry| entry.hash(state));
    }
}
