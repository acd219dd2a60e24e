//! Commitments as they are written, in the algebra of Chopra and Singh's Cupid.

mod grammar;
mod tree;

#[cfg(feature = "lsp")]
pub(crate) use grammar::RESERVED;
pub(crate) use grammar::parse;
pub(crate) use tree::{
    Arithmetic, Bound, Comparison, Declaration, Event, Expression, Form, Offset, Operator,
    Relation, Stage, Value,
};
