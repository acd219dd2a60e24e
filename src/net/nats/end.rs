//! Why a connection ends.

use crate::syntax::Diagnostic;

pub(super) enum End {
    Finished,
    Lost(String),
    /// The server answers, but has nowhere to put a stream. That may pass, as when a cluster starts.
    NoRoom(Diagnostic),
    Fatal(Diagnostic),
}

impl<E: std::error::Error> From<E> for End {
    fn from(error: E) -> End {
        End::Lost(error.to_string())
    }
}
