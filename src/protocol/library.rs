//! The protocols that are built into the binary, under `std/`.

use std::sync::Arc;

use crate::term::Source;

macro_rules! built_in {
    ($($file:literal),*) => {
        &[$((concat!("std/", $file), include_str!(concat!("../../protocols/std/", $file)))),*]
    };
}

const FILES: &[(&str, &str)] = built_in!("request.bspl");

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(name, _)| *name)
}

pub(crate) fn sources() -> impl Iterator<Item = Arc<Source>> {
    FILES.iter().map(|(name, text)| Source::new(*name, *text))
}

/// The extension may be left out: `std/request`.
pub(crate) fn source(path: &str) -> Option<Arc<Source>> {
    let file = FILES.iter().find(|(name, _)| *name == path || name.strip_suffix(".bspl") == Some(path));
    file.map(|(name, text)| Source::new(*name, *text))
}
