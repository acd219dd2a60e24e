//! What built-in actions set for later calls.

use crate::term::{Sym, Term};

#[derive(Clone, Default, Hash)]
pub(crate) struct Settings {
    /// By namespace and key.
    pub namespace_properties: im::OrdMap<(Sym, Term), Term>,
    /// Set by `.verbose`.
    pub verbosity: Option<u8>,
}
