//! Rounds a number as it is written, with halves going up. Rust would round its binary value.

/// A finite number that is not negative, as the shortest digits that read back as it.
pub(super) struct Decimal {
    digits: Vec<u8>,
    /// The power of ten of the first digit.
    exponent: i32,
}

impl Decimal {
    pub fn of(value: f64) -> Decimal {
        let text = format!("{value:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        Decimal {
            digits: mantissa.bytes().filter(u8::is_ascii_digit).collect(),
            exponent: exponent.parse().unwrap_or(0),
        }
    }

    /// With at most this many digits. A count of 0 keeps only the carry.
    fn rounded(mut self, count: i32) -> Decimal {
        let kept = usize::try_from(count).ok();
        let goes_up = kept.is_some_and(|kept| self.digits.get(kept) >= Some(&b'5'));
        self.digits.truncate(kept.unwrap_or(0));
        if goes_up {
            while self.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match self.digits.last_mut() {
                Some(digit) => *digit += 1,
                None => (self.digits, self.exponent) = (vec![b'1'], self.exponent + 1),
            }
        }
        self
    }

    pub fn fixed(self, places: usize) -> String {
        let count = self.exponent + 1 + places as i32;
        let value = self.rounded(count);
        let mut text = String::new();
        for power in (-(places as i32)..=value.exponent.max(0)).rev() {
            let at = usize::try_from(value.exponent - power).ok();
            text.extend((power == -1).then_some('.'));
            text.push(char::from(
                *at.and_then(|at| value.digits.get(at)).unwrap_or(&b'0'),
            ));
        }
        text
    }

    pub fn scientific(self, places: usize) -> String {
        let Decimal { digits, exponent } = self.rounded(places as i32 + 1);
        let mantissa = Decimal {
            digits,
            exponent: 0,
        }
        .fixed(places);
        format!("{mantissa}e{exponent:+03}")
    }

    /// This many digits in all, in whichever form suits the size.
    pub fn general(self, count: usize) -> String {
        let value = self.rounded(count as i32);
        match usize::try_from(count as i32 - 1 - value.exponent) {
            Ok(places) if value.exponent >= -4 => value.fixed(places),
            _ => value.scientific(count - 1),
        }
    }
}
