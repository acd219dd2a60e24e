//! The programs that `.create_agent` has loaded. Agents made from one file share one.

use std::collections::HashMap;
use std::sync::Arc;

use super::settings::Settings;
use crate::agent::{Program, Sources};
use crate::syntax::Diagnostic;

#[derive(Clone, Default)]
pub(super) struct Programs(HashMap<String, Arc<Program>>);

impl Programs {
    /// The program of a file, with its warnings if this is the first time that it is loaded.
    pub fn load(
        &mut self,
        path: String,
        settings: &Settings,
    ) -> Result<(Arc<Program>, Vec<Diagnostic>), String> {
        if let Some(program) = self.0.get(&path) {
            return Ok((program.clone(), Vec::new()));
        }
        let source = settings.sources.read(&path, None);
        let source = source.map_err(|error| error.to_string())?;
        let (program, diagnostics) = settings.load_program(&[source], None);
        if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(error.to_string());
        }
        let program = Arc::new(program);
        self.0.insert(path, program.clone());
        Ok((program, diagnostics))
    }

    pub fn path_of(&self, program: &Arc<Program>) -> Option<&str> {
        let mut all = self.0.iter();
        let (path, _) = all.find(|(_, loaded)| Arc::ptr_eq(loaded, program))?;
        Some(path)
    }
}
