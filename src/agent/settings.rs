//! What the project file sets for an agent, and what built-in actions set for later calls.

use crate::term::{Sym, Term};

#[derive(Clone, Default, Hash)]
pub(crate) struct Settings {
    /// By namespace and key.
    pub namespace_properties: im::OrdMap<(Sym, Term), Term>,
    /// Set by `.verbose`.
    pub verbosity: Option<u8>,
    pub options: CycleOptions,
}

/// Jason's options for the reasoning cycle.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub(crate) struct CycleOptions {
    /// `intBels=newFocus`: the plan for a step's change of belief runs in an intention of its own.
    pub new_focus: bool,
    /// `events=requeue`: an external event waits until a plan applies, and comes again if that plan fails.
    pub requeues: bool,
    /// `tro=false`: a plan that ends by calling its own goal stays on the stack.
    pub keeps_recursion: bool,
}
