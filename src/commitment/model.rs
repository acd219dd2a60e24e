//! The commitments over one protocol, with their names resolved.

use std::collections::BTreeSet;

use super::keys::{Binding, KeySet, members};
use crate::protocol::{Name, ParameterId, RoleId, SchemaId};
use crate::syntax::cupid::{Arithmetic, Operator, Relation, Stage};
use crate::term::{Span, Term};

pub(crate) struct Contract {
    /// Of the protocol. Those that all its messages share come first.
    pub keys: Vec<ParameterId>,
    /// One uses only those before it.
    pub commitments: Vec<Commitment>,
    /// In the order of the commitments.
    pub(super) levels: Vec<Level>,
    /// For each schema, the slots that hold keys, each with the place of its key.
    pub(super) key_slots: Vec<Vec<(usize, usize)>>,
    /// For each schema, those keys.
    pub(super) key_sets: Vec<KeySet>,
    /// For each schema, the levels of the commitments that name it, in their windows too.
    pub(super) readers: Vec<Vec<usize>>,
}

pub(crate) struct Commitment {
    pub label: Name,
    pub span: Span,
    pub debtor: RoleId,
    pub creditor: RoleId,
    pub(super) create: Expression,
    pub(super) detach: Option<Expression>,
    pub(super) discharge: Expression,
    /// The commitments that it names, each with a stage.
    pub(super) uses: BTreeSet<(usize, Stage)>,
    /// The levels of the commitments that name it, each after a stage.
    pub(super) users: Vec<(Stage, usize)>,
    /// For each stage.
    pub(super) levels: [usize; 6],
    /// The messages that it depends on, through those too.
    pub evidence: BTreeSet<SchemaId>,
}

/// The stages of a commitment that have the same keys. An order is created once, and detached for each of its parts;
/// a message about one part must not have all the others judged again.
pub(super) struct Level {
    /// Of the commitment.
    pub place: usize,
    /// A bit for each.
    pub stages: u8,
    pub keys: KeySet,
    /// Those of them by which an event tells the instances that it bears on. The right side of an `except`
    /// is matched only by the keys of the left, and so bears on an instance whatever its other keys are.
    pub narrowing: KeySet,
}

impl Level {
    #[inline]
    pub fn has(&self, stage: Stage) -> bool {
        self.stages & stage.bit() != 0
    }
}

pub(super) struct Expression {
    pub form: Form,
    /// The keys that each of its rows has.
    pub keys: KeySet,
    pub span: Span,
}

pub(super) enum Form {
    Window(Window),
    Both(Operator, Box<[Expression; 2]>),
    Where(Box<Expression>, Relation, [Value; 2]),
}

pub(super) struct Window {
    pub event: Event,
    pub from: Option<Bound>,
    pub until: Option<Bound>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Event {
    pub source: Source,
    pub keys: KeySet,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    Message(SchemaId),
    Commitment(Stage, usize),
}

pub(super) struct Bound {
    pub event: Event,
    pub offset: Offset,
}

pub(super) enum Offset {
    Millis(u64),
    Parameter(Parameter),
}

pub(super) enum Value {
    Constant(Term),
    Parameter(Parameter),
    Both(Arithmetic, Box<[Value; 2]>),
}

pub(super) struct Parameter {
    pub span: Span,
    /// Messages with a slot for it. Wherever it is read, one of them has been observed.
    pub carriers: Vec<(SchemaId, usize)>,
}

impl Expression {
    /// With those that only its exceptions have.
    pub fn all_keys(&self) -> KeySet {
        match &self.form {
            Form::Window(_) => self.keys,
            Form::Both(_, sides) => sides[0].all_keys() | sides[1].all_keys(),
            Form::Where(inner, ..) => inner.all_keys(),
        }
    }
}

impl Contract {
    #[inline]
    pub fn no_keys(&self) -> Binding {
        Binding::empty(self.keys.len())
    }

    #[inline]
    pub fn keys_of(&self, schema: SchemaId, values: &[Term]) -> Binding {
        let mut binding = self.no_keys();
        (self.key_slots[schema].iter())
            .for_each(|&(slot, key)| binding.set(key, values[slot].clone()));
        binding
    }

    #[inline]
    pub(super) fn value_for_slot<'b>(
        &self,
        schema: SchemaId,
        slot: usize,
        keys: &'b Binding,
    ) -> Option<&'b Term> {
        keys.get(
            self.key_slots[schema]
                .iter()
                .find(|(own, _)| *own == slot)?
                .1,
        )
    }

    pub fn value_in<'b>(&self, keys: &'b Binding, parameter: ParameterId) -> Option<&'b Term> {
        keys.get(self.keys.iter().position(|&it| it == parameter)?)
    }

    /// Which commitments an agent with these roles judges: its own, those that it sees all of, and what those use.
    pub fn judged_by(
        &self,
        plays: impl Fn(RoleId) -> bool,
        sees: impl Fn(SchemaId) -> bool,
    ) -> Vec<bool> {
        let mut judged = vec![false; self.commitments.len()];
        for (at, it) in self.commitments.iter().enumerate().rev() {
            if judged[at]
                || plays(it.debtor)
                || plays(it.creditor)
                || it.evidence.iter().all(|&it| sees(it))
            {
                judged[at] = true;
                it.uses.iter().for_each(|&(used, _)| judged[used] = true);
            }
        }
        judged
    }
}

impl Commitment {
    pub(super) fn all_keys(&self) -> KeySet {
        self.create.keys | self.detach.as_ref().map_or(0, |it| it.keys)
    }

    /// The keys of an instance, as places among the contract's: those of `create`, and then the others of `detach`.
    pub fn instance_keys(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        members(self.create.keys).chain(members(self.all_keys() & !self.create.keys))
    }

    /// The keys that an instance has values for at a stage.
    #[inline]
    pub(super) fn keys_at(&self, stage: Stage) -> KeySet {
        match stage {
            Stage::Created | Stage::Expired => self.create.keys,
            Stage::Discharged => self.create.keys | self.all_keys() & self.discharge.keys,
            Stage::Detached | Stage::Violated | Stage::Pending => self.all_keys(),
        }
    }
}
