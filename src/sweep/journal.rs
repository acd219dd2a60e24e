//! The outcomes so far, one JSON line for each run. A sweep resumes from it, and makes its table from it at the end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::trial::Outcome;
use crate::syntax::Diagnostic;

pub(crate) struct Journal {
    /// `None` if the file has no name, and so is gone with the process.
    path: Option<PathBuf>,
    file: BufWriter<File>,
    runs: u64,
    failures: u64,
    /// The most values in a row.
    width: usize,
}

impl Journal {
    /// Opens the journal that belongs to this output, with what an earlier sweep has left in it.
    pub fn open(output: Option<&Path>, fingerprint: u32) -> Result<Journal, Diagnostic> {
        let path = output.map(|output| output.with_added_extension("partial"));
        let mut options = File::options();
        let file = match &path {
            Some(path) => options
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path),
            None => tempfile::tempfile(),
        };
        let file = file.map_err(|why| cannot_write(path.as_deref(), &why))?;
        let mut journal = Journal {
            path,
            file: BufWriter::new(file),
            runs: 0,
            failures: 0,
            width: 0,
        };
        let name = journal.path.clone().unwrap_or_default();
        if let Err(std::fs::TryLockError::WouldBlock) = journal.file.get_ref().try_lock() {
            return Err(Diagnostic::error(format!(
                "another sweep is writing {}",
                name.display()
            )));
        }
        let header = format!(
            "{{\"format\":\"ragent-sweep\",\"version\":1,\"sweep\":\"{fingerprint:08x}\"}}\n"
        );
        match journal.resume(&header).map_err(|why| journal.error(&why))? {
            true => Ok(journal),
            false => Err(Diagnostic::error(format!(
                "{} was left by another sweep: its options, its sources or the version of ragent were not these",
                name.display()
            ))
            .hint("to go on with that sweep, make them what they were; to start afresh, remove the file")),
        }
    }

    /// False if it holds the runs of another sweep. A line that a crash has torn is dropped.
    fn resume(&mut self, header: &str) -> io::Result<bool> {
        let (mut file, mut line) = (self.file.get_ref().try_clone()?, Vec::new());
        let mut reader = BufReader::new(&file);
        let mut end = reader.read_until(b'\n', &mut line)? as u64;
        let is_empty = reader.fill_buf()?.is_empty()
            && (line.is_empty() || line.starts_with(&header.as_bytes()[..12]));
        if line != header.as_bytes() && !is_empty {
            return Ok(false);
        }
        while let Some((length, outcome)) = next_outcome(&mut reader, &mut line)? {
            end += length;
            self.count(&outcome);
        }
        file.set_len(if is_empty { 0 } else { end })?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(if is_empty { header.as_bytes() } else { &[] })?;
        Ok(true)
    }

    fn count(&mut self, outcome: &Outcome) {
        self.runs += 1;
        self.failures += u64::from(outcome.failure.is_some());
        self.width =
            (outcome.rows.iter()).fold(self.width, |width, row| width.max(row.values.len()));
    }

    pub fn runs(&self) -> u64 {
        self.runs
    }

    pub fn failures(&self) -> u64 {
        self.failures
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub fn add(&mut self, outcome: &Outcome) -> Result<(), Diagnostic> {
        self.count(outcome);
        let written = serde_json::to_writer(&mut self.file, outcome).map_err(io::Error::from);
        let ended = written.and_then(|()| self.file.write_all(b"\n"));
        (ended.and_then(|()| self.file.flush())).map_err(|why| self.error(&why))
    }

    /// Gives every outcome, in order.
    pub fn replay(
        &mut self,
        mut take: impl FnMut(u64, Outcome) -> io::Result<()>,
    ) -> io::Result<()> {
        self.file.get_mut().rewind()?;
        let (mut reader, mut line) = (BufReader::new(self.file.get_ref()), Vec::new());
        reader.skip_until(b'\n')?;
        for run in 0..self.runs {
            let changed =
                || io::Error::other("something else has changed the file of the runs so far");
            take(
                run,
                next_outcome(&mut reader, &mut line)?.ok_or_else(changed)?.1,
            )?;
        }
        Ok(())
    }

    /// For when the table is in its place.
    pub fn remove(self) {
        let _ = self.path.as_ref().map(std::fs::remove_file);
    }

    fn error(&self, why: &io::Error) -> Diagnostic {
        cannot_write(self.path(), why)
    }
}

/// With the length of its line. `None` at the end, and at a line that is not whole.
fn next_outcome(
    reader: &mut impl BufRead,
    line: &mut Vec<u8>,
) -> io::Result<Option<(u64, Outcome)>> {
    line.clear();
    let length = reader.read_until(b'\n', line)? as u64;
    let outcome = serde_json::from_slice(line)
        .ok()
        .filter(|_| line.ends_with(b"\n"));
    Ok(outcome.map(|outcome| (length, outcome)))
}

fn cannot_write(path: Option<&Path>, why: &io::Error) -> Diagnostic {
    let name = path.map_or("a temporary file".into(), Path::to_string_lossy);
    Diagnostic::error(format!("cannot write {name}: {why}"))
}
