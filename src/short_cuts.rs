//! The switch for the short cuts: code for a usual case, which leaves all others to the general code.
//!
//! A short cut changes neither a result nor the cycle in which it comes. It stays only if it saves 5% on some workload.

#[derive(Clone, Copy, Debug)]
pub(crate) enum ShortCut {
    PlanHead,
    ClauseHead,
    Arithmetic,
    StraightQuery,
    OnlyFact,
    CountAll,
    Frameless,
    FramelessAttempt,
    FlatSend,
    FlatReceive,
    DirectSend,
    MailedGoal,
    Exchange,
    GroundResults,
    Interests,
    SpareTerms,
    SpareSlots,
    LoneRound,
}

/// Which short cuts may be taken. By default all.
#[derive(Clone, Copy, Default)]
pub(crate) struct ShortCuts {
    off: u32,
}

impl ShortCuts {
    #[cfg(test)]
    pub const NONE: ShortCuts = ShortCuts { off: u32::MAX };

    #[inline]
    pub fn allow(self, short_cut: ShortCut) -> bool {
        self.off & 1 << short_cut as u32 == 0
    }
}
