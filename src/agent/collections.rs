//! Jason's mutable sets, queues and maps. A term holds only a handle; the contents are part of the agent.

use crate::term::{Collection, Kind, Term, deep};

#[derive(Clone, Debug, Hash)]
pub(crate) enum Contents {
    Set(im::OrdSet<Term>),
    Queue {
        items: im::Vector<Term>,
        by_priority: bool,
    },
    Map(im::OrdMap<Term, Term>),
}

impl Contents {
    pub fn len(&self) -> usize {
        match self {
            Contents::Set(items) => items.len(),
            Contents::Queue { items, .. } => items.len(),
            Contents::Map(entries) => entries.len(),
        }
    }

    /// A map gives its keys.
    pub fn to_vec(&self) -> Vec<Term> {
        match self {
            Contents::Set(items) => items.iter().cloned().collect(),
            Contents::Queue { items, .. } => items.iter().cloned().collect(),
            Contents::Map(entries) => entries.keys().cloned().collect(),
        }
    }

    /// As Jason prints it.
    fn describe(&self, mut show: impl FnMut(&Term) -> String) -> String {
        let items: Vec<String> = match self {
            Contents::Map(entries) => (entries.iter())
                .map(|(key, value)| format!("{}->{}", show(key), show(value)))
                .collect(),
            _ => self.to_vec().iter().map(show).collect(),
        };
        match self {
            Contents::Queue { .. } => format!("[{}]", items.join(", ")),
            _ => format!("{{{}}}", items.join(",")),
        }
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

    pub fn numbered(&self, number: u64) -> Option<&Contents> {
        self.0.get(&number)
    }

    /// True only if neither has changed since one was cloned from the other.
    pub fn shares_all_with(&self, other: &Collections) -> bool {
        self.0.ptr_eq(&other.0)
    }

    pub fn create(&mut self, contents: Contents) -> Term {
        let kind = match contents {
            Contents::Set(_) => Collection::Set,
            Contents::Queue { .. } => Collection::Queue,
            Contents::Map(_) => Collection::Map,
        };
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
            self.inline_within(&term, &mut Vec::new())
        }
    }

    fn inline_within(&self, term: &Term, open: &mut Vec<Term>) -> Term {
        let Some(contents) = self.get(term) else {
            return term.map_parts(|part| self.inline_within(part, open));
        };
        if open.contains(term) {
            return Term::Nil;
        }
        open.push(term.clone());
        let items = match contents {
            Contents::Map(entries) => entries
                .iter()
                .map(|(k, v)| Term::list([k.clone(), v.clone()]))
                .collect(),
            _ => contents.to_vec(),
        };
        let list = self.inline_within(&Term::list(items), open);
        open.pop();
        list
    }

    /// A string without its quotes, and a set, queue or map with its contents.
    pub fn write_plain(&self, term: &Term, text: &mut String) {
        self.shown(term).write_plain(text);
    }

    /// For printing: each handle becomes an atom that spells out its contents.
    pub fn shown(&self, term: &Term) -> Term {
        if self.is_empty() {
            return term.clone();
        }
        self.shown_within(term, &mut Vec::new())
    }

    fn shown_within(&self, term: &Term, open: &mut Vec<Term>) -> Term {
        let Some(contents) = self.get(term).filter(|_| !open.contains(term)) else {
            return term.map_parts(|part| self.shown_within(part, open));
        };
        open.push(term.clone());
        let text = deep(|| contents.describe(|item| self.shown_within(item, open).to_string()));
        open.pop();
        Term::atom(&text)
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
