//! The state directory: a lock, and a redb file that holds one long string of bytes, in checked rows.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use redb::backends::InMemoryBackend;
use redb::{Database, ReadableDatabase, ReadableTable, StorageBackend, TableDefinition};

use super::{VERSION, sealed, unsealed};
use crate::syntax::Diagnostic;

/// Each row ends in a checksum of the rest. Rows are numbered from 0.
const LOG: TableDefinition<u64, &[u8]> = TableDefinition::new("log");
const ROW_BYTES: usize = (1 << 20) - 4096;
/// Nothing is read twice.
const CACHE_BYTES: usize = 4 << 20;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub(super) struct Folder {
    path: PathBuf,
    /// Held for as long as the folder is used. The system frees it when the process dies.
    _lock: Option<File>,
    /// Absent until the first write.
    database: Option<Database>,
    rows: u64,
}

/// The version is in the name, so it can be told whatever a later one does to the content.
fn file_name(version: u32) -> String {
    format!("state-{version}.redb")
}

fn version_of(name: &str) -> Option<u32> {
    name.strip_prefix("state-")?
        .strip_suffix(".redb")?
        .parse()
        .ok()
}

impl Folder {
    /// Takes the lock and reads the log, which is `None` in a new folder. No stored byte changes.
    pub fn open(path: &Path, to_write: bool) -> Result<(Folder, Option<Vec<u8>>), Box<Diagnostic>> {
        let shown = path.display();
        let cannot = |why: std::io::Error| {
            Diagnostic::error(format!("cannot open the state in {shown}: {why}"))
        };
        if to_write {
            fs::create_dir_all(path).map_err(cannot)?;
        }
        let names = fs::read_dir(path)
            .map_err(cannot)?
            .flatten()
            .map(|entry| entry.file_name());
        if let Some(newer) = names
            .filter_map(|name| version_of(name.to_str()?))
            .find(|&found| found > VERSION)
        {
            let message = format!(
                "the state in {shown} has format {newer}, and this ragent reads up to {VERSION}"
            );
            return Err(Diagnostic::error(message)
                .hint("use the newer ragent that wrote it")
                .into());
        }
        let lock = match File::options()
            .read(true)
            .append(to_write)
            .create(to_write)
            .open(path.join("lock"))
        {
            Err(why) if why.kind() == ErrorKind::NotFound => None,
            opened => Some(opened.map_err(cannot)?),
        };
        match lock.as_ref().map(|lock| {
            if to_write {
                lock.try_lock()
            } else {
                lock.try_lock_shared()
            }
        }) {
            Some(Err(TryLockError::WouldBlock)) => {
                let error =
                    Diagnostic::error(format!("the state in {shown} is in use by another process"));
                return Err(error
                    .hint("stop that one first; each node needs a directory of its own")
                    .into());
            }
            Some(Err(TryLockError::Error(why))) => return Err(cannot(why).into()),
            Some(Ok(())) | None => {}
        }
        let folder = Folder {
            path: path.to_owned(),
            _lock: lock,
            database: None,
            rows: 0,
        };
        let log = match fs::read(folder.file()) {
            Err(why) if why.kind() == ErrorKind::NotFound => None,
            read => Some(
                log_in(read.map_err(cannot)?).map_err(|why| folder.damaged(&why.to_string()))?,
            ),
        };
        Ok((folder, log))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn file(&self) -> PathBuf {
        self.path.join(file_name(VERSION))
    }

    pub fn damaged(&self, why: &str) -> Box<Diagnostic> {
        let error = Diagnostic::error(format!("{} is damaged: {why}", self.file().display()));
        error
            .hint("it is left as it is; restore it from a copy, or start anew in another directory")
            .into()
    }

    /// Returns once the bytes are on disk. They come after the log or, if `replaces`, in its place.
    pub fn write(&mut self, bytes: &[u8], replaces: bool) -> Result<(), Box<Diagnostic>> {
        let written = match &self.database {
            Some(database) if !replaces => append(database, self.rows, bytes),
            _ => self.replace(bytes),
        };
        self.rows = written.map_err(|why| {
            Diagnostic::error(format!("cannot write the state in {}: {why}", self.path.display()))
                .note("it still holds the last step that was stored, and nothing later has left this process")
        })?;
        Ok(())
    }

    /// The old file stays whole until the new one takes its name.
    fn replace(&mut self, bytes: &[u8]) -> Outcome<u64> {
        let draft = self.file().with_extension("new");
        let fill = || -> Outcome<(Database, u64)> {
            File::create(&draft)?;
            let database = Database::builder()
                .set_cache_size(CACHE_BYTES)
                .create(&draft)?;
            let rows = append(&database, 0, bytes)?;
            fs::rename(&draft, self.file())?;
            Ok((database, rows))
        };
        let (database, rows) = fill().inspect_err(|_| drop(fs::remove_file(&draft)))?;
        if cfg!(unix) {
            File::open(&self.path)?.sync_all()?;
        }
        self.database = Some(database);
        Ok(rows)
    }
}

/// Gives the number of rows afterwards.
fn append(database: &Database, mut rows: u64, bytes: &[u8]) -> Outcome<u64> {
    let mut transaction = database.begin_write()?;
    // In one phase, damage to the last commit would pass for a crash, and be rolled back in silence.
    transaction.set_two_phase_commit(true);
    let mut table = transaction.open_table(LOG)?;
    for row in bytes.chunks(ROW_BYTES) {
        table.insert(rows, sealed(row).as_slice())?;
        rows += 1;
    }
    drop(table);
    transaction.commit()?;
    Ok(rows)
}

/// Opening a database repairs it after a crash, so that is done to a copy in memory.
fn log_in(file: Vec<u8>) -> Outcome<Vec<u8>> {
    if file.is_empty() {
        return Err("it is empty".into());
    }
    let copy = InMemoryBackend::new();
    copy.set_len(file.len() as u64)?;
    copy.write(0, &file)?;
    drop(file);
    let database = Database::builder()
        .set_cache_size(CACHE_BYTES)
        .set_check_integrity_on_open(true)
        .create_with_backend(copy)?;
    let (table, mut log) = (database.begin_read()?.open_table(LOG)?, Vec::new());
    for (expected, entry) in (0..).zip(table.iter()?) {
        let (number, row) = entry?;
        let bytes = unsealed(row.value()).filter(|_| number.value() == expected);
        log.extend_from_slice(
            bytes.ok_or_else(|| format!("row {expected} is not what was written"))?,
        );
    }
    Ok(log)
}
