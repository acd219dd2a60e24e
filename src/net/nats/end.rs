//! Why a connection ends.

use crate::syntax::Diagnostic;

pub(super) enum End {
    Finished,
    Lost(String),
    Fatal(Diagnostic),
}

impl<E: std::error::Error> From<E> for End {
    fn from(error: E) -> End {
        End::Lost(error.to_string())
    }
}
