//! The values of options that several commands have.

use crate::syntax::parse_time;

/// `NAME=VALUE`.
pub(super) fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write NAME=VALUE")?;
    Ok((name.trim().into(), value.into()))
}

/// In microseconds.
pub(super) fn time(text: &str) -> Result<u64, String> {
    parse_time(text).ok_or_else(|| "write a time such as 500ms, 30s, 5min, 2h or 7d".into())
}
