//! The state directory: a lock, and a redb file that holds one long string of bytes, in checked rows.
//!
//! The file of the highest version counts. An upgrade writes the new file whole before it takes that name, and only
//! then removes the old one, so a crash leaves one or the other in force. An older ragent refuses the directory from
//! the moment that the new name exists.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use redb::backends::InMemoryBackend;
use redb::{Database, ReadableDatabase, ReadableTable, StorageBackend, TableDefinition};

use crate::snapshot::{VERSION, checked, with_checksum};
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

pub(super) struct Log {
    pub version: u32,
    pub bytes: Vec<u8>,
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

fn newest_version(path: &Path) -> io::Result<Option<u32>> {
    let mut newest = None;
    for entry in fs::read_dir(path)? {
        newest = newest.max(entry?.file_name().to_str().and_then(version_of));
    }
    Ok(newest)
}

fn refuse_newer(path: &Path, version: Option<u32>) -> Result<Option<u32>, Box<Diagnostic>> {
    let Some(newer) = version.filter(|&version| version > VERSION) else {
        return Ok(version);
    };
    let message = format!(
        "the state in {} has format {newer}, and this ragent reads up to {VERSION}",
        path.display()
    );
    Err(Diagnostic::error(message)
        .hint("use the newer ragent that wrote it")
        .into())
}

/// Makes the names in a folder last through a loss of power. Only Unix can, or needs to.
fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(path)?.sync_all()
    } else {
        Ok(())
    }
}

/// Creates a folder with its missing ancestors, and syncs the parent of each that is new.
fn create_folder(path: &Path, sync: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let new = path
        .ancestors()
        .take_while(|folder| !folder.exists())
        .count();
    fs::create_dir_all(&path)?;
    path.ancestors().skip(1).take(new).try_for_each(sync)
}

impl Folder {
    /// Takes the lock and reads the log, which is `None` in a new folder. No stored byte changes.
    pub fn open(path: &Path, to_write: bool) -> Result<(Folder, Option<Log>), Box<Diagnostic>> {
        let shown = path.display();
        let cannot =
            |why: io::Error| Diagnostic::error(format!("cannot open the state in {shown}: {why}"));
        if to_write {
            create_folder(path, sync_folder).map_err(cannot)?;
        }
        refuse_newer(path, newest_version(path).map_err(cannot)?)?;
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
        // Until the lock was taken, another process could have upgraded the state.
        let Some(version) = refuse_newer(path, newest_version(path).map_err(cannot)?)? else {
            return Ok((folder, None));
        };
        let file = fs::read(folder.file(version)).map_err(cannot)?;
        let bytes = log_in(file).map_err(|why| folder.damaged(version, &why.to_string()))?;
        Ok((folder, Some(Log { version, bytes })))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn file(&self, version: u32) -> PathBuf {
        self.path.join(file_name(version))
    }

    pub fn damaged(&self, version: u32, why: &str) -> Box<Diagnostic> {
        let error = Diagnostic::error(format!(
            "{} is damaged: {why}",
            self.file(version).display()
        ));
        error
            .hint("it is left as it is; restore it from a copy, or start anew in another directory")
            .into()
    }

    /// Returns once the bytes are on disk. They come after the log or, if `replaces`, instead of it.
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
        let draft = self.file(VERSION).with_extension("new");
        let fill = || -> Outcome<(Database, u64)> {
            File::create(&draft)?;
            let database = Database::builder()
                .set_cache_size(CACHE_BYTES)
                .create(&draft)?;
            let rows = append(&database, 0, bytes)?;
            fs::rename(&draft, self.file(VERSION))?;
            Ok((database, rows))
        };
        let (database, rows) = fill().inspect_err(|_| drop(fs::remove_file(&draft)))?;
        sync_folder(&self.path)?;
        // One that stays behind is never read, and is tried again next time.
        (1..VERSION).for_each(|older| drop(fs::remove_file(self.file(older))));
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
        table.insert(rows, with_checksum(row).as_slice())?;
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
        let bytes = checked(row.value()).filter(|_| number.value() == expected);
        log.extend_from_slice(
            bytes.ok_or_else(|| format!("row {expected} is not what was written"))?,
        );
    }
    Ok(log)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parent_of_each_new_folder_is_synced() {
        let root = tempfile::tempdir().unwrap();
        let synced_for = |path: &str| {
            let mut synced = Vec::new();
            let note = |parent: &Path| {
                synced.push(parent.strip_prefix(root.path()).unwrap().to_owned());
                Ok(())
            };
            create_folder(&root.path().join(path), note).unwrap();
            synced
        };
        assert_eq!(synced_for("a/b/c"), ["a/b", "a", ""].map(PathBuf::from));
        assert_eq!(synced_for("a/d"), [PathBuf::from("a")]);
        assert!(synced_for("a/b").is_empty());
    }
}
