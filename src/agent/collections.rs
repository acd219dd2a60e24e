//! Jason's mutable sets, queues and maps. A term holds only a handle; the contents are part of the agent.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::ops::Bound;

use crate::term::{Collection, Kind, Term};

#[derive(Clone, Debug, Hash)]
pub(crate) enum Contents {
    Set(im::OrdSet<Term>),
    Queue(im::Vector<Term>),
    /// A queue that gives the least first: how often it holds each item, and the sum of that.
    Ranked(im::OrdMap<Term, usize>, usize),
    Map(im::OrdMap<Term, Term>),
}

impl Contents {
    pub fn queue(items: Vec<Term>, by_priority: bool) -> Contents {
        let mut queue = match by_priority {
            true => Contents::Ranked(im::OrdMap::new(), 0),
            false => Contents::Queue(im::Vector::new()),
        };
        for item in items {
            queue.add(item);
        }
        queue
    }

    /// The items of a map are its keys and values in turn.
    pub fn of(kind: Collection, items: Vec<Term>, by_priority: bool) -> Contents {
        let entry = |pair: &[Term]| (pair[0].clone(), pair[1].clone());
        match kind {
            Collection::Set => Contents::Set(items.into_iter().collect()),
            Collection::Queue => Contents::queue(items, by_priority),
            Collection::Map => Contents::Map(items.chunks_exact(2).map(entry).collect()),
        }
    }

    pub fn kind(&self) -> Collection {
        match self {
            Contents::Set(_) => Collection::Set,
            Contents::Queue(_) | Contents::Ranked(..) => Collection::Queue,
            Contents::Map(_) => Collection::Map,
        }
    }

    /// False for a map.
    pub fn add(&mut self, item: Term) -> bool {
        match self {
            Contents::Set(items) => drop(items.insert(item)),
            Contents::Queue(items) => items.push_back(item),
            Contents::Ranked(counts, length) => {
                *counts.entry(item).or_insert(0) += 1;
                *length += 1;
            }
            Contents::Map(_) => return false,
        }
        true
    }

    pub fn is_queue(&self) -> bool {
        matches!(self, Contents::Queue(_) | Contents::Ranked(..))
    }

    /// Takes the next item out of a queue.
    pub fn pop(&mut self) -> Option<Term> {
        match self {
            Contents::Queue(items) => items.pop_front(),
            Contents::Ranked(counts, length) => {
                let (least, count) = counts.get_min()?.clone();
                match count {
                    1 => counts.remove(&least),
                    _ => counts.insert(least.clone(), count - 1),
                };
                *length -= 1;
                Some(least)
            }
            _ => None,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Contents::Set(items) => items.len(),
            Contents::Queue(items) => items.len(),
            Contents::Ranked(_, length) => *length,
            Contents::Map(entries) => entries.len(),
        }
    }

    /// A map gives each key and its value.
    pub fn terms(&self) -> Box<dyn Iterator<Item = &Term> + '_> {
        match self {
            Contents::Set(items) => Box::new(items.iter()),
            Contents::Queue(items) => Box::new(items.iter()),
            Contents::Ranked(counts, _) => Box::new(
                counts
                    .iter()
                    .flat_map(|(item, &count)| std::iter::repeat_n(item, count)),
            ),
            Contents::Map(entries) => Box::new(entries.iter().flat_map(<[&Term; 2]>::from)),
        }
    }

    /// A map gives its keys.
    pub fn to_vec(&self) -> Vec<Term> {
        match self {
            Contents::Map(entries) => entries.keys().cloned().collect(),
            _ => self.terms().cloned().collect(),
        }
    }

    /// Of a map, a key.
    pub fn nth(&self, at: usize) -> Option<&Term> {
        match self {
            Contents::Queue(items) => items.get(at),
            Contents::Map(entries) => entries.keys().nth(at),
            _ => self.terms().nth(at),
        }
    }

    /// The items or keys as they are now. Unlike their own iterators, this one can be copied with a search.
    pub fn one_by_one(&self) -> impl Iterator<Item = Term> + Clone + use<> {
        let (mut contents, mut last) = (self.clone(), None);
        (0..).map_while(move |at| {
            let later = (
                last.as_ref().map_or(Bound::Unbounded, Bound::Excluded),
                Bound::Unbounded,
            );
            let next = match &contents {
                Contents::Set(items) => items.range::<_, Term>(later).next(),
                Contents::Queue(items) => items.get(at),
                Contents::Ranked(..) => return contents.pop(),
                Contents::Map(entries) => {
                    entries.range::<_, Term>(later).next().map(|(key, _)| key)
                }
            };
            last = next.cloned();
            last.clone()
        })
    }

    /// As Jason prints it.
    fn write(
        &self,
        out: &mut dyn Write,
        item: impl Fn(&Term, &mut dyn Write) -> fmt::Result,
    ) -> fmt::Result {
        let (opening, separators, closing) = match self {
            Contents::Set(_) => ("{", [",", ","], "}"),
            Contents::Queue(_) | Contents::Ranked(..) => ("[", [", ", ", "], "]"),
            Contents::Map(_) => ("{", [",", "->"], "}"),
        };
        out.write_str(opening)?;
        for (at, term) in self.terms().enumerate() {
            out.write_str(if at > 0 { separators[at % 2] } else { "" })?;
            item(term, out)?;
        }
        out.write_str(closing)
    }
}

#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Collections(im::OrdMap<u64, Contents>);

impl FromIterator<(u64, Contents)> for Collections {
    fn from_iter<I: IntoIterator<Item = (u64, Contents)>>(numbered: I) -> Collections {
        Collections(numbered.into_iter().collect())
    }
}

impl Collections {
    /// Each with the number in its handle.
    pub fn iter(&self) -> impl Iterator<Item = (&u64, &Contents)> {
        self.0.iter()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn numbered(&self, number: u64) -> Option<&Contents> {
        self.0.get(&number)
    }

    /// True only if neither has changed since one was cloned from the other.
    pub fn shares_all_with(&self, other: &Collections) -> bool {
        self.0.ptr_eq(&other.0)
    }

    pub fn create(&mut self, contents: Contents) -> Term {
        let kind = contents.kind();
        let number = self.0.get_max().map_or(1, |(last, _)| last + 1);
        self.0.insert(number, contents);
        Term::of_kind(Kind::Handle(kind), [Term::num(number as f64)])
    }

    pub fn get(&self, handle: &Term) -> Option<&Contents> {
        self.0.get(&number(handle)?)
    }

    pub fn get_mut(&mut self, handle: &Term) -> Option<&mut Contents> {
        self.0.get_mut(&number(handle)?)
    }

    /// A handle means nothing to another agent, so a message carries the contents, as a list.
    #[inline]
    pub fn inline(&self, term: Term) -> Term {
        if self.is_empty() {
            term
        } else {
            self.inline_within(&term, &mut BTreeMap::new())
        }
    }

    /// Each list is made once, as collections that hold each other twice would double at every level.
    /// Within itself, a collection is an empty list.
    fn inline_within(&self, term: &Term, lists: &mut BTreeMap<Term, Term>) -> Term {
        let Some(contents) = self.get(term) else {
            return term.map_parts(|part| self.inline_within(part, lists));
        };
        if let Some(list) = lists.get(term) {
            return list.clone();
        }
        lists.insert(term.clone(), Term::Nil);
        let items = match contents {
            Contents::Map(entries) => entries
                .iter()
                .map(|(k, v)| Term::list([k.clone(), v.clone()]))
                .collect(),
            _ => contents.to_vec(),
        };
        let list = self.inline_within(&Term::list(items), lists);
        lists.insert(term.clone(), list.clone());
        list
    }

    /// Writes a term for a program, with the contents of each set, queue and map in the place of its handle.
    pub fn write(&self, term: &Term, out: &mut dyn Write) -> fmt::Result {
        let open = RefCell::default();
        term.write_for_program(out, &|handle, out| self.write_contents(handle, out, &open))
    }

    /// Declines a collection within itself.
    fn write_contents(
        &self,
        handle: &Term,
        out: &mut dyn Write,
        open: &RefCell<BTreeSet<Term>>,
    ) -> Option<fmt::Result> {
        let contents = self.get(handle)?;
        let is_new = open.borrow_mut().insert(handle.clone());
        is_new.then(|| {
            let inner = |handle: &Term, out: &mut dyn Write| self.write_contents(handle, out, open);
            contents.write(out, |item, out| item.write_as_source(out, &inner))?;
            open.borrow_mut().remove(handle);
            Ok(())
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

fn number(handle: &Term) -> Option<u64> {
    match (handle.kind()?, handle.args()) {
        (Kind::Handle(_), [number]) => number.as_number().map(|number| number as u64),
        _ => None,
    }
}
