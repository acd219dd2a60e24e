//! What the parser makes of a `.cupid` file.

use crate::syntax::bspl::Word;
use crate::term::{Span, Term};

pub(crate) struct Declaration {
    pub label: Word,
    /// A role may be written `Protocol.Role`.
    pub debtor: Word,
    pub creditor: Word,
    pub create: Expression,
    pub detach: Option<Expression>,
    pub discharge: Expression,
}

pub(crate) struct Expression {
    pub form: Form,
    pub span: Span,
}

pub(crate) enum Form {
    Window {
        event: Event,
        from: Option<Bound>,
        until: Option<Bound>,
    },
    Both(Operator, Box<Expression>, Box<Expression>),
    Where(Box<Expression>, Comparison),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    And,
    Or,
    Except,
}

/// A message, or with a stage a commitment.
pub(crate) struct Event {
    pub stage: Option<Stage>,
    pub name: Word,
}

pub(crate) struct Bound {
    pub event: Event,
    pub offset: Offset,
}

pub(crate) enum Offset {
    Millis(u64),
    Parameter(Word),
}

pub(crate) struct Comparison {
    pub relation: Relation,
    pub sides: [Value; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

pub(crate) enum Value {
    Constant(Term),
    /// A parameter, or an atom.
    Name(Word),
    Both(Arithmetic, Box<[Value; 2]>),
}

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    Plus,
    Minus,
    Times,
    Over,
    Div,
    Mod,
}

/// What has happened to a commitment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Stage {
    Created,
    Detached,
    Discharged,
    Expired,
    Violated,
    /// Detached, and neither discharged nor violated. It alone comes and goes.
    Pending,
}

impl Stage {
    pub const ALL: [Stage; 6] = [
        Stage::Created,
        Stage::Detached,
        Stage::Discharged,
        Stage::Expired,
        Stage::Violated,
        Stage::Pending,
    ];

    /// For a set of stages.
    #[inline]
    pub fn bit(self) -> u8 {
        1 << self as u8
    }

    pub fn name(self) -> &'static str {
        match self {
            Stage::Created => "created",
            Stage::Detached => "detached",
            Stage::Discharged => "discharged",
            Stage::Expired => "expired",
            Stage::Violated => "violated",
            Stage::Pending => "pending",
        }
    }
}
