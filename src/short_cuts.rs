//! The switch for the short cuts: code for a usual case, which leaves all others to the general code.
//!
//! A short cut changes neither a result nor the cycle in which it comes. It stays only if it saves 5% on some workload.

#[derive(Clone, Copy, Debug)]
pub(crate) enum ShortCut {
    Unqueued,
    Frameless,
    FramelessAttempt,
    FlatSend,
    FlatReceive,
    DirectSend,
    Exchange,
    Interests,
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

    /// Those that never choose a plan and take its step in one go.
    pub const ONE_RULE_AT_A_TIME: ShortCuts = ShortCuts {
        off: 1 << ShortCut::Unqueued as u32
            | 1 << ShortCut::Frameless as u32
            | 1 << ShortCut::FramelessAttempt as u32,
    };

    #[inline]
    pub fn allow(self, short_cut: ShortCut) -> bool {
        self.off & 1 << short_cut as u32 == 0
    }
}
