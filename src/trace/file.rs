//! The file that the lines of a trace go into.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::syntax::Diagnostic;

/// Only whole lines are written, about this many bytes at a time.
const BATCH: usize = 1 << 16;

pub(super) struct TraceFile {
    path: PathBuf,
    file: File,
    pending: Vec<u8>,
    failure: Option<std::io::Error>,
}

fn cannot_write(path: &Path, why: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write the trace {}: {why}", path.display()))
}

impl TraceFile {
    pub fn create(path: &Path) -> Result<TraceFile, Diagnostic> {
        if crate::sources::is_source_name(path) {
            let error = Diagnostic::error(format!(
                "{} is the name of a source file, not of a trace",
                path.display()
            ));
            return Err(error.hint("name the file to write, as in `--trace run.jsonl`"));
        }
        Ok(TraceFile {
            path: path.into(),
            file: File::create(path).map_err(|why| cannot_write(path, &why))?,
            pending: Vec::new(),
            failure: None,
        })
    }

    pub fn line(&mut self, value: &impl serde::Serialize) {
        // Strings and numbers always go into a vector.
        let _ = serde_json::to_writer(&mut self.pending, value);
        self.pending.push(b'\n');
        if self.pending.len() >= BATCH {
            self.flush();
        }
    }

    pub fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.file.write_all(&self.pending).err();
        }
        self.pending.clear();
    }

    /// Writes what is left, and reports the first failure to write.
    pub fn finish(mut self) -> Result<(), Diagnostic> {
        self.flush();
        (self.failure).map_or(Ok(()), |why| Err(cannot_write(&self.path, &why)))
    }
}
