//! Positions in a plan's body, as it is written.

use smallvec::SmallVec;

use crate::term::{Step, Term};

/// `[2]` is the third step of the body, and `[2, 1, 0]` the first step in the second block of that step.
/// A last number that equals the length of its block stands for the end of that block.
pub(crate) type Path = Vec<u32>;

/// The steps of a body or of a block. `true` is none.
pub(crate) fn steps_of(block: &Term) -> impl Iterator<Item = &Term> {
    let mut pending: SmallVec<[&Term; 4]> = smallvec::smallvec![block];
    std::iter::from_fn(move || {
        loop {
            let term = pending.pop()?;
            match term.as_step() {
                Step::Sequence { first, rest } => pending.extend([rest, first]),
                Step::Nothing => {}
                _ => return Some(term),
            }
        }
    })
}

/// The body of a loop, the branches of a fork, or the two sides of an `if`.
pub(crate) fn blocks_of(step: &Term) -> SmallVec<[&Term; 2]> {
    match step.as_step() {
        Step::If {
            then, otherwise, ..
        } => [then].into_iter().chain(otherwise).collect(),
        Step::While { body, .. } | Step::For { body, .. } => smallvec::smallvec![body],
        Step::Fork { branches, .. } => branches.iter().collect(),
        _ => SmallVec::new(),
    }
}

/// What a position is inside of.
#[derive(Default)]
pub(super) struct Nesting {
    pub is_in_fork: bool,
    /// Counted from the innermost fork, as a branch has none of its parent's loops.
    pub loops: usize,
}

/// `None` if the body has no such position.
pub(super) fn nesting_at(mut block: &Term, mut path: &[u32]) -> Option<Nesting> {
    let mut nesting = Nesting::default();
    while let [step, inner, rest @ ..] = path {
        let step = steps_of(block).nth(*step as usize)?;
        match step.as_step() {
            Step::Fork { .. } => {
                nesting = Nesting {
                    is_in_fork: true,
                    loops: 0,
                }
            }
            Step::While { .. } | Step::For { .. } => nesting.loops += 1,
            _ => {}
        }
        (block, path) = (*blocks_of(step).get(*inner as usize)?, rest);
    }
    matches!(path, [step] if *step as usize <= steps_of(block).count()).then_some(nesting)
}
