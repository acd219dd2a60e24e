//! Every choice that a run makes, so that it can be made again.
//!
//! A run draws numbers, one position after another, and 0 is always the uneventful choice: on time, in order, once.
//! So a schedule is the few positions that are not 0, and shrinking it is setting them to 0.

use std::fmt;
use std::str::FromStr;

/// How finely a run interleaves mail with the agents' work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Grain {
    /// Messages arrive between any two cycles.
    Cycle,
    /// One thing happens at a time, and then all agents run until they are idle. Only old schedules have it.
    Delivery,
    /// Each choice takes two draws: how many microseconds to wait, and then which move to make.
    Timed(Pace),
}

/// How finely the moves of a timed schedule are interleaved with the agents' work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Pace {
    /// After each move, all agents run until they are idle.
    Idle,
    /// Moves come between any two rounds, in each of which every busy agent takes one cycle.
    Rounds,
    /// Agents take their events and steps one at a time, in any order. That is more than a real run can do,
    /// so it serves to prove that a test passes, and is never replayed.
    Tasks,
}

impl Grain {
    /// 0 if its draws are not about moves.
    pub fn draws_per_move(self) -> u64 {
        match self {
            Grain::Cycle => 0,
            Grain::Delivery => 1,
            Grain::Timed(_) => 2,
        }
    }
}

const AS_IN_RUN: &str = "run";

/// The letter with which the word for a schedule begins.
const LETTERS: [(&str, Grain); 4] = [
    ("s", Grain::Cycle),
    ("x", Grain::Delivery),
    ("t", Grain::Timed(Pace::Idle)),
    ("r", Grain::Timed(Pace::Rounds)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Source {
    /// Faults are drawn, and nothing else varies.
    Ordinary,
    /// The same, with whole turns in place of single cycles.
    AsInRun,
    Seeded,
    Fixed,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Schedule {
    /// The agents' random numbers follow from it too.
    seed: u64,
    grain: Grain,
    source: Source,
    /// The draws that are not 0, by position: those to make if the schedule is fixed, and else those made.
    choices: im::OrdMap<u64, u64>,
    position: u64,
}

/// SplitMix64: a draw depends only on the seed and its position, so a schedule has no generator to copy.
pub(super) fn mix(seed: u64, position: u64) -> u64 {
    let scramble = |mut bits: u64| {
        bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        bits ^ (bits >> 31)
    };
    scramble(scramble(seed).wrapping_add((position + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15)))
}

impl Schedule {
    fn new(seed: u64, grain: Grain, source: Source) -> Schedule {
        Schedule {
            seed,
            grain,
            source,
            choices: im::OrdMap::new(),
            position: 0,
        }
    }

    pub fn ordinary() -> Schedule {
        Schedule::new(0, Grain::Cycle, Source::Ordinary)
    }

    /// Agents take turns as in `ragent run`: each goes on until it is idle, and only then does its mail leave.
    pub(super) fn as_in_run() -> Schedule {
        Schedule::new(0, Grain::Cycle, Source::AsInRun)
    }

    pub(super) fn takes_whole_turns(&self) -> bool {
        self.source == Source::AsInRun
    }

    pub fn seeded(seed: u64) -> Schedule {
        Schedule::new(seed, Grain::Cycle, Source::Seeded)
    }

    pub(super) fn fixed(
        seed: u64,
        grain: Grain,
        choices: impl IntoIterator<Item = (u64, u64)>,
    ) -> Schedule {
        let choices = choices
            .into_iter()
            .filter(|(_, value)| *value != 0)
            .collect();
        Schedule {
            choices,
            ..Schedule::new(seed, grain, Source::Fixed)
        }
    }

    pub(super) fn seed(&self) -> u64 {
        self.seed
    }

    pub(super) fn grain(&self) -> Grain {
        self.grain
    }

    /// The position and value of each draw that is not 0.
    pub(super) fn choices(&self) -> Vec<(u64, u64)> {
        self.choices
            .iter()
            .map(|(position, value)| (*position, *value))
            .collect()
    }

    /// What the last few draws have given, in order.
    pub(super) fn last_draws<const N: usize>(&self) -> [u64; N] {
        let first = self.position.saturating_sub(N as u64);
        std::array::from_fn(|at| self.choices.get(&(first + at as u64)).copied().unwrap_or(0))
    }

    pub fn is_ordinary(&self) -> bool {
        self.source == Source::Ordinary
    }

    /// `shape` makes the choice from random bits.
    fn draw(&mut self, shape: impl FnOnce(u64) -> u64) -> u64 {
        self.position += 1;
        if self.source == Source::Fixed {
            return self.choices.get(&(self.position - 1)).copied().unwrap_or(0);
        }
        let value = shape(mix(self.seed, self.position));
        if value != 0 {
            self.choices.insert(self.position - 1, value);
        }
        value
    }

    pub(super) fn happens(&mut self, chance: f64) -> bool {
        let drawn = self.draw(|bits| {
            u64::from(((bits >> 11) as f64) < chance * (1_u64 << 53) as f64 && chance < 1.0)
        });
        chance >= 1.0 || drawn != 0 && chance > 0.0
    }

    pub(super) fn up_to(&mut self, most: u64) -> u64 {
        self.draw(|bits| bits % most.saturating_add(1)).min(most)
    }

    /// How many cycles late a message is. Races come at every scale, so the scale is drawn first.
    pub(super) fn lateness(&mut self) -> u64 {
        let varies = self.source == Source::Seeded;
        self.draw(|bits| {
            if varies {
                (bits >> 8) % (1 << (bits % 10))
            } else {
                0
            }
        })
    }
}

/// A fixed schedule as one word, such as `s7-2.40-5.1`.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.takes_whole_turns() {
            return f.write_str(AS_IN_RUN);
        }
        let letter = LETTERS.iter().find(|(_, grain)| *grain == self.grain);
        write!(
            f,
            "{}{}",
            letter.map_or("?", |(letter, _)| letter),
            self.seed
        )?;
        self.choices
            .iter()
            .try_for_each(|(position, value)| write!(f, "-{position}.{value}"))
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Schedule, String> {
        if text == AS_IN_RUN {
            return Ok(Schedule::as_in_run());
        }
        let read = || {
            let (letter, rest) = text.split_at_checked(1)?;
            let grain = LETTERS.iter().find(|(name, _)| *name == letter)?.1;
            let mut parts = rest.split('-');
            let seed = parts.next()?.parse().ok()?;
            let choice = |part: &str| {
                let (position, value) = part.split_once('.')?;
                Some((position.parse().ok()?, value.parse().ok()?))
            };
            Some(Schedule::fixed(
                seed,
                grain,
                parts.map(choice).collect::<Option<Vec<_>>>()?,
            ))
        };
        read()
            .ok_or_else(|| "expected a schedule as a failed test prints it, such as s7-2.40".into())
    }
}
