//! Random protocols for the property tests.

use std::fmt::Write;
use std::sync::Arc;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::{Protocol, load};
use crate::term::Source;

pub(super) struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn one_in(&mut self, cases: usize) -> bool {
        self.below(cases) == 0
    }

    /// A protocol that loads, with the roles `R0`.., the keys `k0`.. and the parameters `p0`..
    pub fn protocol(
        &mut self,
        roles: usize,
        keys: usize,
        parameters: usize,
        messages: usize,
    ) -> Arc<Protocol> {
        loop {
            let text = self.text(roles, keys, parameters, messages);
            if let Some(protocol) = load(&[Source::new("random.bspl", text)]).0.pop() {
                return protocol;
            }
        }
    }

    fn text(&mut self, roles: usize, keys: usize, parameters: usize, messages: usize) -> String {
        let names: Vec<_> = (0..roles).map(|role| format!("R{role}")).collect();
        let mut text = format!(
            "P {{ role {}\n parameter out k0 key, out p0\n",
            names.join(", ")
        );
        let (mut bound_keys, mut bound) = (vec![false; keys], vec![false; parameters]);
        for message in 0..messages {
            let mut slots = Vec::new();
            for (key, is_bound) in bound_keys.iter_mut().enumerate() {
                if if key == 0 {
                    keys == 1 || !self.one_in(8)
                } else {
                    self.one_in(2)
                } {
                    let out = !*is_bound || self.one_in(8);
                    *is_bound = true;
                    let mark = if self.one_in(12) { "" } else { " key" };
                    slots.push(format!("{} k{key}{mark}", if out { "out" } else { "in" }));
                }
            }
            for (parameter, is_bound) in bound.iter_mut().enumerate() {
                let adornment = match self.below(9) {
                    0 | 1 if *is_bound => "in",
                    0 | 2 => "out",
                    3 => "nil",
                    _ => continue,
                };
                *is_bound |= adornment == "out";
                slots.insert(
                    self.below(slots.len() + 1),
                    format!("{adornment} p{parameter}"),
                );
            }
            let sender = self.below(roles);
            let mut receivers = format!("R{}", (sender + 1 + self.below(roles - 1)) % roles);
            if self.one_in(4) {
                write!(receivers, ", R{}", self.below(roles)).unwrap();
            }
            writeln!(
                text,
                " R{sender} -> {receivers}: m{message}[{}]",
                slots.join(", ")
            )
            .unwrap();
        }
        text + "}"
    }
}
