//! Arithmetic operators and built-in functions.

use std::num::{NonZeroU32, NonZeroU64};

macro_rules! functions {
    ($($variant:ident $text:literal $arities:expr, $help:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum Function { $($variant),* }

        impl Function {
            pub const ALL: &[Function] = &[$(Function::$variant),*];

            pub fn text(self) -> &'static str {
                match self { $(Function::$variant => $text),* }
            }

            pub fn arities(self) -> std::ops::RangeInclusive<usize> {
                match self { $(Function::$variant => $arities),* }
            }

            pub fn help(self) -> &'static str {
                match self { $(Function::$variant => $help),* }
            }
        }
    };
}

functions! {
    Add "+" 2..=2, "The sum.";
    Subtract "-" 2..=2, "The difference.";
    Multiply "*" 2..=2, "The product.";
    Divide "/" 2..=2, "The quotient; `1/0` is `Infinity`.";
    Div "div" 2..=2, "The whole quotient of the truncated operands; a zero divisor fails.";
    Mod "mod" 2..=2, "The remainder, with the sign of the left side.";
    Power "**" 2..=2, "The power.";
    Negate "-" 1..=1, "The opposite.";
    Abs "math.abs" 1..=1, "The absolute value.";
    Acos "math.acos" 1..=1, "The arc cosine, in radians.";
    Asin "math.asin" 1..=1, "The arc sine, in radians.";
    Atan "math.atan" 1..=1, "The arc tangent, in radians.";
    Ceil "math.ceil" 1..=1, "The next whole number upward.";
    Cos "math.cos" 1..=1, "The cosine of an angle in radians.";
    Floor "math.floor" 1..=1, "The next whole number downward.";
    Log "math.log" 1..=1, "The natural logarithm.";
    Round "math.round" 1..=1, "The nearest whole number; halves go upward.";
    Sin "math.sin" 1..=1, "The sine of an angle in radians.";
    Sqrt "math.sqrt" 1..=1, "The square root.";
    Tan "math.tan" 1..=1, "The tangent of an angle in radians.";
    Pi "math.pi" 0..=0, "3.14159...";
    E "math.e" 0..=0, "2.71828...";
    Max "math.max" 1..=2, "The greater of two numbers, or the greatest in a list.";
    Min "math.min" 1..=2, "The lesser of two numbers, or the least in a list.";
    Sum "math.sum" 1..=1, "The sum of the numbers in a list.";
    Average "math.average" 1..=1, "The mean of the numbers in a list.";
    Mean "math.mean" 1..=1, "The same as `math.average`.";
    Median "math.median" 1..=1, "The median of the numbers in a list.";
    StdDev "math.std_dev" 1..=1, "The sample standard deviation of the numbers in a list.";
    Length ".length" 1..=1, "The length of a list, string, set, queue or map.";
    Count ".count" 1..=1, "The number of solutions of a formula.";
    Random "math.random" 0..=1, "A random number from 0 up to 1, or up to the argument.";
    Time "system.time" 0..=0, "Milliseconds since 1970.";
}

impl Function {
    pub fn named(name: &str, arity: usize) -> Option<Function> {
        Function::ALL
            .iter()
            .copied()
            .find(|f| !f.is_operator() && f.text() == name && f.accepts(arity))
    }

    pub fn accepts(self, arity: usize) -> bool {
        self.arities().contains(&arity)
    }

    pub fn is_operator(self) -> bool {
        self <= Function::Negate
    }

    /// Its value depends on more than its arguments, so the agent computes it before the step that uses it.
    pub fn needs_agent(self) -> bool {
        self >= Function::Length
    }

    /// Takes a list, string or collection rather than numbers.
    pub fn takes_whole(self, arity: usize) -> bool {
        (Function::Max..=Function::Length).contains(&self) && arity == 1
    }

    /// `None` for a division of whole numbers by zero.
    #[inline]
    pub(super) fn of_two(self, a: f64, b: f64) -> Option<f64> {
        match self {
            Function::Add => Some(a + b),
            Function::Subtract => Some(a - b),
            Function::Multiply => Some(a * b),
            Function::Mod => Some(remainder(a, b)),
            _ => self.other_of_two(a, b),
        }
    }

    #[inline(never)]
    fn other_of_two(self, a: f64, b: f64) -> Option<f64> {
        Some(match self {
            Function::Divide => a / b,
            Function::Div if b.trunc() == 0.0 => return None,
            Function::Div => (a.trunc() / b.trunc()).trunc() + 0.0,
            _ if a.is_nan() && self != Function::Power || b.is_nan() => f64::NAN,
            Function::Max => a.max(b),
            Function::Min => a.min(b),
            _ if a.abs() == 1.0 && b.is_infinite() => f64::NAN,
            _ => a.powf(b),
        })
    }

    pub(super) fn of_one(self, x: f64) -> f64 {
        match self {
            Function::Abs => x.abs(),
            Function::Acos => x.acos(),
            Function::Asin => x.asin(),
            Function::Atan => x.atan(),
            Function::Ceil => x.ceil(),
            Function::Cos => x.cos(),
            Function::Floor => x.floor(),
            Function::Log => x.ln(),
            Function::Round if x.is_nan() => 0.0,
            Function::Round if x - x.floor() >= 0.5 => x.ceil() + 0.0,
            Function::Round => x.floor(),
            Function::Sin => x.sin(),
            Function::Sqrt => x.sqrt(),
            Function::Tan => x.tan(),
            _ => -x,
        }
    }
}

/// For a whole number that is not negative, the usual case, which integer division does several times faster.
#[inline(always)]
pub(super) fn remainder_by_whole(a: f64, divisor: NonZeroU32) -> Option<f64> {
    // Adding 2^52 leaves a smaller whole number in the low bits.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let whole = (a + SHIFT).to_bits() & ((1 << 52) - 1);
    // Comparing bits tells minus zero from zero.
    let is_whole = (whole as i64 as f64).to_bits() == a.to_bits();
    is_whole.then(|| (whole % NonZeroU64::from(divisor)) as i64 as f64)
}

fn remainder(a: f64, b: f64) -> f64 {
    let divisor = NonZeroU32::new(b as u32).filter(|whole| f64::from(whole.get()) == b);
    (divisor.and_then(|divisor| remainder_by_whole(a, divisor))).unwrap_or_else(|| a % b)
}
