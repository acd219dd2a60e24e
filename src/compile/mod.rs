//! Turns plans, rules and formulas into flat code, and says what a formula reads.
//!
//! It knows no agent. The built-in actions are given to it as a [`FindBuiltin`].

mod body;
mod builtin;
mod code;
mod formula;
mod functor;
mod reads;
mod rest;
mod table;

pub(crate) use builtin::{Access, Builtin, Form, Gathering};
pub(crate) use code::{Code, Op, Step, StepKind};
pub(crate) use formula::Finding;
pub(crate) use functor::{argument_key, first_argument_key, functor_key, same_functor};
pub(crate) use reads::{Definitions, Reads};
pub(crate) use table::{CodeRef, CodeTable, Held};
