//! Numbers and variables, each packed in an integer.
//!
//! Only while every kind of term holds one integer or pointer does the compiler keep terms in registers.

use super::VarName;

#[derive(Clone, Copy)]
pub(crate) struct Number(u64);

impl Number {
    #[inline]
    pub fn new(value: f64) -> Number {
        Number(value.to_bits())
    }

    #[inline]
    pub fn get(self) -> f64 {
        f64::from_bits(self.0)
    }
}

/// A numbered variable. The name serves only for printing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Var(u64);

impl Var {
    #[inline]
    pub fn new(index: u32, name: VarName) -> Var {
        Var(u64::from(index) | u64::from(name.0) << 32)
    }

    #[inline]
    pub fn index(self) -> u32 {
        self.0 as u32
    }

    #[inline]
    pub fn name(self) -> VarName {
        VarName((self.0 >> 32) as u32)
    }

    /// The variable of some code, at base 0.
    #[inline(always)]
    pub fn shifted(self, base: u32) -> Var {
        Var(self.0 + u64::from(base))
    }

    /// The same variable under another number.
    #[inline]
    pub fn at(self, index: u32) -> Var {
        Var::new(index, self.name())
    }
}
