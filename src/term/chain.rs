//! Short arithmetic on numbers and variables, laid out to be worked from left to right.

use super::Function;
use super::function::whole_remainder;

/// Where a chain reads its variables. Terms hold chains, so this file cannot name `Bindings`.
pub(super) trait Numbers {
    /// The number that is stored in the slot itself.
    fn number_in(&self, slot: u32) -> Option<f64>;

    /// The number that the slot leads to, perhaps through other variables.
    fn number_behind(&self, slot: u32) -> Option<f64>;
}

/// `(a * b + c) mod d` is `a`, then `* b`, `+ c` and `mod d`.
#[derive(Clone)]
pub(super) struct Chain {
    first: Operand,
    links: Vec<(Function, Operand)>,
}

#[derive(Clone)]
pub(super) enum Operand {
    Constant(f64),
    Variable(u32),
    Nested(Box<Chain>),
}

impl Operand {
    /// A constant, or a number that is stored in its variable's own slot.
    #[inline]
    fn direct_value(&self, bindings: &impl Numbers, base: u32) -> Option<f64> {
        match self {
            Operand::Constant(number) => Some(*number),
            Operand::Variable(index) => bindings.number_in(index + base),
            Operand::Nested(_) => None,
        }
    }

    fn value(&self, bindings: &impl Numbers, base: u32) -> Option<f64> {
        match self {
            Operand::Constant(number) => Some(*number),
            Operand::Variable(index) => bindings.number_behind(index + base),
            Operand::Nested(chain) => chain.value(bindings, base),
        }
    }
}

impl Chain {
    pub fn new(left: Operand, function: Function, right: Operand) -> Chain {
        let mut chain = match left {
            Operand::Nested(chain) => *chain,
            first => Chain {
                first,
                links: Vec::new(),
            },
        };
        chain.links.push((function, right));
        chain
    }

    /// `None` if a variable is not bound to a number, or on a division by zero.
    #[inline(never)]
    pub fn value(&self, bindings: &impl Numbers, base: u32) -> Option<f64> {
        // This loop calls nothing, so it saves no registers.
        let Some(mut value) = self.first.direct_value(bindings, base) else {
            return self.general_value(bindings, base);
        };
        for (function, operand) in &self.links {
            value = match (function, operand.direct_value(bindings, base)) {
                (Function::Add, Some(other)) => value + other,
                (Function::Subtract, Some(other)) => value - other,
                (Function::Multiply, Some(other)) => value * other,
                (Function::Mod, Some(other)) if let Some(rest) = whole_remainder(value, other) => {
                    rest
                }
                _ => return self.general_value(bindings, base),
            };
        }
        Some(value)
    }

    #[inline(never)]
    fn general_value(&self, bindings: &impl Numbers, base: u32) -> Option<f64> {
        let first = self.first.value(bindings, base)?;
        self.links
            .iter()
            .try_fold(first, |value, (function, operand)| {
                function.of_two(value, operand.value(bindings, base)?)
            })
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
            prop_assert_eq!(bindings.quick_number(&term, 0).map(Term::num), Some(Term::num(value)));
        }
    }
}
