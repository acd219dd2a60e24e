//! Reads a file as a source, or says why it cannot be read.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::files::Files;
use crate::limits::{Limits, limit_message};
use crate::syntax::{Diagnostic, decode};
use crate::term::Source;

impl dyn Files {
    /// For a file that is read before any project has set its limits.
    pub fn source(&self, path: &Path) -> Result<Arc<Source>, Diagnostic> {
        self.source_within(path, &Limits::default())
    }

    /// Reads a text file in any usual encoding.
    pub fn source_within(&self, path: &Path, limits: &Limits) -> Result<Arc<Source>, Diagnostic> {
        let (name, most) = (path.display().to_string(), limits.source_size);
        let bytes = self.read(path, u64::from(most) + 1);
        let bytes = bytes.map_err(|why| match why.kind() {
            ErrorKind::NotFound => self.not_found(&name, path),
            _ if self.is_folder(path) => {
                Diagnostic::error(format!("{name} is a folder, not a file"))
            }
            _ => Diagnostic::error(format!("cannot read {name}: {why}")),
        })?;
        if bytes.len() > most as usize {
            let message = limit_message(&format!("{name} is too large"), "source_size", most);
            return Err(Diagnostic::error(message));
        }
        decode(&name, &bytes)
    }

    /// The error for a missing file, which suggests a similar name in the same folder.
    pub(super) fn not_found(&self, written: &str, path: &Path) -> Diagnostic {
        let neighbours = self.names_in(path.parent().unwrap_or(Path::new("")));
        let wanted = path.file_name().unwrap_or_default();
        let error = Diagnostic::error(format!("there is no file {written}"));
        match neighbours
            .iter()
            .find(|name| name.file_stem() == Some(wanted))
        {
            Some(with_extension) => {
                error.hint(format!("did you mean `{}`?", with_extension.display()))
            }
            None => error.suggest(
                &wanted.to_string_lossy(),
                neighbours.iter().filter_map(|name| name.to_str()),
            ),
        }
    }
}
