//! The one error type of the public API.

use std::fmt;

use crate::syntax::Diagnostic;

/// Why something does not load or parse. It prints as every message, each with its file and line.
#[derive(Clone, Debug)]
pub struct Error(pub(super) String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

pub(super) fn refuse_errors(diagnostics: &[Diagnostic]) -> Result<(), Error> {
    let errors: Vec<String> = diagnostics
        .iter()
        .filter(|found| found.is_error())
        .map(ToString::to_string)
        .collect();
    if errors.is_empty() {
        Ok(())
    } else {
        Err(Error(errors.join("\n")))
    }
}
