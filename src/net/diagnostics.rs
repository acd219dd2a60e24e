//! An error ends the run, and a warning is shown at the next release.

use crate::syntax::Diagnostic;
use crate::world::{Output, World};

pub(crate) type Fallible<T> = Result<T, Box<Diagnostic>>;

pub(super) fn warn(world: &mut World, warning: Diagnostic) {
    world.push_output(Output::Warning(Box::new(warning)));
}
