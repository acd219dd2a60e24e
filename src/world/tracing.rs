//! Starts and ends the trace of a world.

use std::path::Path;

use super::World;
use crate::syntax::Diagnostic;
use crate::trace::Tracer;

impl World {
    /// Writes how things stand, and from now on all that happens. [`World::end_trace`] must follow.
    pub fn begin_trace(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let tracer = Tracer::create(path, self.seed)?;
        for agent in self.agents() {
            tracer.start(self.clock.now(), agent);
        }
        (self.tracer, self.is_observed) = (Some(tracer), true);
        Ok(())
    }

    pub fn end_trace(&mut self) -> Result<(), Diagnostic> {
        self.tracer.take().map_or(Ok(()), Tracer::finish)
    }
}
