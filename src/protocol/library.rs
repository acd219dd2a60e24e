//! The protocols that are built into the binary, under `std/`.

use std::sync::Arc;

use crate::syntax::Diagnostic;
use crate::term::{Source, is_in_std};

macro_rules! built_in {
    ($($folder:literal: [$($file:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!("std/", $file), include_str!(concat!("../../", $folder, "/", $file))),)*)*]
    };
}

const FILES: &[(&str, &str)] = built_in! {
    "protocols/std": ["request.bspl"],
    "protocols": [
        "fipa/request.bspl", "fipa/query.bspl", "fipa/request_when.bspl", "fipa/contract_net.bspl",
        "fipa/iterated_contract_net.bspl", "fipa/english_auction.bspl", "fipa/dutch_auction.bspl",
        "hermes.bspl", "hermes_direct.bspl",
    ],
};

/// Adds a hint to the error for a missing file, if a built-in one may have been meant.
pub(crate) fn suggest(error: Diagnostic, path: &str) -> Diagnostic {
    if !is_in_std(path) {
        return error;
    }
    let names: Vec<_> = FILES.iter().map(|(name, _)| *name).collect();
    error
        .hint(format!("the built-in protocols are {}", names.join(", ")))
        .suggest(path, names)
}

pub(crate) fn sources() -> impl Iterator<Item = Arc<Source>> {
    FILES.iter().map(|(name, text)| Source::new(*name, *text))
}

/// The extension may be left out: `std/request`.
pub(crate) fn source(path: &str) -> Option<Arc<Source>> {
    let file = FILES
        .iter()
        .find(|(name, _)| *name == path || name.strip_suffix(".bspl") == Some(path));
    file.map(|(name, text)| Source::new(*name, *text))
}
