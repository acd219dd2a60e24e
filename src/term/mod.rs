//! Terms, names, unification, ordering and printing.

mod aggregate;
mod annotations;
mod bindings;
mod chain;
mod construct;
mod function;
mod head;
mod kind;
mod list;
mod literal;
mod name;
mod order;
mod parts;
mod print;
mod representation;
mod resolve;
mod scalar;
mod serial;
mod span;
mod stack;
mod symbol;
mod unify;
mod view;
mod walk;

pub(crate) use annotations::Annotations;
pub(crate) use bindings::{Bindings, Fault, Mark, Slots};
pub(crate) use function::Function;
pub(crate) use head::Head;
pub(crate) use kind::{Collection, Kind, Prefix, Relation};
pub(crate) use literal::Spares;
pub(crate) use name::Sym;
pub(crate) use parts::{Args, Parts};
pub(crate) use print::plan_text;
pub(crate) use representation::{Compound, Cons, Term};
pub(crate) use resolve::Renaming;
pub(crate) use scalar::{Number, Var};
pub(crate) use span::{Source, Span};
pub(crate) use stack::deep;
pub(crate) use symbol::{VarName, names};
#[allow(unused_imports)]
pub(crate) use view::{Plan, Rule, Step, Trigger};
