//! A word in some file, and the thing that it names.

use std::rc::Rc;
use std::sync::Arc;

use crate::syntax::asl::Stance;
use crate::term::{Source, Span, in_one_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Goal,
    Belief,
    /// A literal in an argument. It may become a goal or a belief at run time.
    Data,
    Variable,
    Agent,
    /// On the environment.
    Action,
    Internal,
    Performative,
    Message,
    Parameter,
    Role,
    Protocol,
    Commitment,
    File,
    /// Of a scenario.
    Command,
}

/// Who shares a name: programs by their number or, for the parts of a protocol, protocols by theirs.
/// For a variable it is the offset of its clause.
pub(super) type Owners = Rc<[usize]>;

pub(crate) struct Occurrence {
    pub span: Span,
    /// Where its arguments end.
    pub(super) end: usize,
    pub kind: Kind,
    /// As AgentSpeak spells it.
    pub name: String,
    /// Zero where the number of arguments does not tell things apart.
    pub arity: usize,
    /// A declaration counts as `Handles`.
    pub(super) stance: Stance,
    pub(super) owners: Owners,
    /// The name is spelt here as in a protocol: `orderID` for `order_id`.
    pub(super) is_as_declared: bool,
}

impl Kind {
    pub(super) fn belongs_to_protocol(self) -> bool {
        (Kind::Message..=Kind::Commitment).contains(&self)
    }

    pub(super) fn noun(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Occurrence {
    pub(super) fn new(span: &Span, kind: Kind, owners: &Owners) -> Occurrence {
        Occurrence {
            span: span.clone(),
            end: span.range().end,
            kind,
            name: span.text().into(),
            arity: 0,
            stance: Stance::Uses,
            owners: owners.clone(),
            is_as_declared: false,
        }
    }

    pub fn is_declaration(&self) -> bool {
        match self.kind {
            Kind::Belief => self.stance == Stance::Gives,
            _ => self.stance == Stance::Handles,
        }
    }

    pub fn is_built_in(&self) -> bool {
        self.span.is_in_std()
    }

    pub(super) fn is_namesake_of(&self, other: &Occurrence) -> bool {
        (self.kind, self.arity, &self.name) == (other.kind, other.arity, &other.name)
            && (self.kind != Kind::Variable || self.span.source.name == other.span.source.name)
    }

    pub(super) fn shares_owner_with(&self, other: &Occurrence) -> bool {
        Rc::ptr_eq(&self.owners, &other.owners)
            || (self.owners.iter()).any(|it| other.owners.binary_search(it).is_ok())
    }

    /// With its arguments, in one line.
    pub(super) fn written(&self) -> String {
        let text = &self.span.source.text[self.span.range().start..self.end];
        in_one_line(text)
    }
}

pub(super) fn whole(source: &Arc<Source>) -> Span {
    source.span(0..source.text.len())
}
