//! Short arithmetic on numbers and variables, laid out to be worked from left to right.

use super::{Bindings, Function, Term};

/// `(a * b + c) mod d` is `a`, then `* b`, `+ c` and `mod d`.
#[derive(Clone)]
pub(super) struct Chain {
    first: Operand,
    links: Vec<(Function, Operand)>,
}

#[derive(Clone)]
enum Operand {
    Constant(f64),
    Variable(u32),
    Nested(Box<Chain>),
}

impl Operand {
    fn of(term: &Term) -> Option<Operand> {
        Some(match term {
            Term::Num(number) => Operand::Constant(number.get()),
            Term::Var(var) => Operand::Variable(var.index()),
            _ => Operand::Nested(Box::new(term.as_compound()?.chain()?.clone())),
        })
    }

    #[inline(always)]
    fn value(&self, bindings: &Bindings, base: u32) -> Option<f64> {
        match self {
            Operand::Constant(number) => Some(*number),
            Operand::Variable(index) => match bindings.slots.get(index + base)? {
                Term::Num(number) => Some(number.get()),
                other => bindings.deref(other, 0).0.as_number(),
            },
            Operand::Nested(chain) => chain.value(bindings, base),
        }
    }
}

impl Chain {
    pub fn of(function: Function, args: &[Term]) -> Option<Chain> {
        let [left, right] = args else { return None };
        let mut chain = match Operand::of(left)? {
            Operand::Nested(chain) => *chain,
            first => Chain { first, links: Vec::new() },
        };
        chain.links.push((function, Operand::of(right)?));
        Some(chain)
    }

    /// `None` if a variable is not bound to a number, or on a division by zero.
    pub fn value(&self, bindings: &Bindings, base: u32) -> Option<f64> {
        let mut value = self.first.value(bindings, base)?;
        for (function, operand) in &self.links {
            value = function.of_two(value, operand.value(bindings, base)?)?;
        }
        Some(value)
    }
}
