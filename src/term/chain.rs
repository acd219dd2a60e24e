//! Short arithmetic on numbers and variables, laid out to be worked from left to right.

use std::num::NonZeroU32;

use super::Function;
use super::function::remainder_by_whole;

/// Where a chain reads its variables. Terms hold chains, so this file cannot name `Slots`.
pub(super) trait Numbers {
    /// The number that a slot leads to, or else `NaN`.
    fn number_in(&self, slot: u32) -> f64;
}

/// `(a * b + c) mod d` is `a`, then `* b`, `+ c` and `mod d`.
#[derive(Clone)]
pub(super) struct Chain {
    /// The variable that it starts with, if it does.
    first: Option<u32>,
    links: Vec<Link>,
}

#[derive(Clone)]
pub(super) enum Operand {
    Constant(f64),
    Variable(u32),
    Nested(Box<Chain>),
}

/// The usual pairs of an operator and a kind of operand take one jump.
#[derive(Clone)]
#[repr(u8)]
enum Link {
    Start(f64),
    Add(u32),
    Subtract(u32),
    Multiply(u32),
    AddConstant(f64),
    MultiplyByConstant(f64),
    ModWhole(NonZeroU32),
    Other(Function, Operand),
}

impl Link {
    fn new(function: Function, operand: Operand) -> Link {
        match (function, operand) {
            (Function::Add, Operand::Variable(index)) => Link::Add(index),
            (Function::Subtract, Operand::Variable(index)) => Link::Subtract(index),
            (Function::Multiply, Operand::Variable(index)) => Link::Multiply(index),
            (Function::Add, Operand::Constant(number)) => Link::AddConstant(number),
            (Function::Subtract, Operand::Constant(number)) => Link::AddConstant(-number),
            (Function::Multiply, Operand::Constant(number)) => Link::MultiplyByConstant(number),
            (Function::Mod, Operand::Constant(number))
                if let Some(whole) = NonZeroU32::new(number as u32)
                    && f64::from(whole.get()) == number =>
            {
                Link::ModWhole(whole)
            }
            (function, operand) => Link::Other(function, operand),
        }
    }
}

impl Chain {
    pub fn new(left: Operand, function: Function, right: Operand) -> Chain {
        let (first, mut links) = match left {
            Operand::Nested(chain) => (chain.first, chain.links),
            Operand::Variable(index) => (Some(index), Vec::new()),
            Operand::Constant(number) => (None, vec![Link::Start(number)]),
        };
        links.push(Link::new(function, right));
        Chain { first, links }
    }

    /// `NaN` also if a variable is not bound to a number, and on a division by zero.
    #[inline(always)]
    pub fn value(&self, slots: &impl Numbers, base: u32) -> f64 {
        let first = self
            .first
            .map_or(0.0, |index| slots.number_in(index + base));
        work(first, &self.links, slots, base)
    }
}

/// This loop calls nothing, so it saves no registers.
#[inline(never)]
fn work(mut value: f64, mut links: &[Link], slots: &impl Numbers, base: u32) -> f64 {
    while let [link, rest @ ..] = links {
        value = match *link {
            Link::Start(number) => number,
            Link::Add(index) => value + slots.number_in(index + base),
            Link::Subtract(index) => value - slots.number_in(index + base),
            Link::Multiply(index) => value * slots.number_in(index + base),
            Link::AddConstant(number) => value + number,
            Link::MultiplyByConstant(number) => value * number,
            Link::ModWhole(divisor) if let Some(rest) = remainder_by_whole(value, divisor) => rest,
            _ => return work_other(value, links, slots, base),
        };
        links = rest;
    }
    value
}

/// `work`, for links of which the first takes a call.
#[inline(never)]
fn work_other(value: f64, links: &[Link], slots: &impl Numbers, base: u32) -> f64 {
    let (function, right) = match &links[0] {
        Link::Other(function, Operand::Constant(number)) => (*function, *number),
        Link::Other(function, Operand::Variable(index)) => {
            (*function, slots.number_in(index + base))
        }
        Link::Other(function, Operand::Nested(chain)) => (*function, chain.value(slots, base)),
        Link::ModWhole(divisor) => (Function::Mod, divisor.get().into()),
        _ => return f64::NAN,
    };
    // Any number to the power of zero is one, which would hide that a variable has no value.
    match function.of_two(value, right) {
        Some(result) if !value.is_nan() && !right.is_nan() => {
            work(result, &links[1..], slots, base)
        }
        _ => f64::NAN,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::super::{Bindings, Kind, Term};
    use super::*;

    const NUMBERS: &[f64] = &[
        0.0,
        -0.0,
        1.0,
        2.0,
        7.0,
        -7.0,
        0.25,
        -0.25,
        2.5,
        1e6,
        4503599627370495.0,
        4503599627370497.0,
        1e300,
        f64::INFINITY,
    ];

    /// A term over slots that hold `NUMBERS`, with its value by plain arithmetic.
    fn arithmetic() -> impl Strategy<Value = (Term, f64)> {
        let leaf = (0..NUMBERS.len(), any::<bool>()).prop_map(|(at, is_var)| {
            (
                if is_var {
                    Term::var(at as u32)
                } else {
                    Term::num(NUMBERS[at])
                },
                NUMBERS[at],
            )
        });
        leaf.prop_recursive(3, 8, 2, |inner| {
            let functions = &[
                Function::Add,
                Function::Subtract,
                Function::Multiply,
                Function::Mod,
                Function::Divide,
            ];
            (select(&functions[..]), inner.clone(), inner).prop_map(
                |(function, (left, a), (right, b))| {
                    let value = match function {
                        Function::Add => a + b,
                        Function::Subtract => a - b,
                        Function::Multiply => a * b,
                        Function::Mod => a % b,
                        _ => a / b,
                    };
                    (
                        Term::of_kind(Kind::Function(function), [left, right]),
                        value,
                    )
                },
            )
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3), ..Default::default() })]

        #[test]
        fn a_chain_has_the_value_of_its_term((term, value) in arithmetic()) {
            let mut bindings = Bindings::default();
            bindings.allocate(NUMBERS.len() as u32);
            NUMBERS.iter().zip(0..).for_each(|(&number, slot)| bindings.bind(slot, Term::num(number)));
            let found = bindings.quick_number(&term, 0);
            prop_assert!(found.to_bits() == value.to_bits() || found.is_nan() && value.is_nan(), "{}", found);
        }
    }
}
