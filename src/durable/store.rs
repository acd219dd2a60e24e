//! Keeps a world on disk, so that it survives the death of its process.
//!
//! Each commit adds what has changed to a log. The log is replaced by one commit of everything at each start, and
//! whenever it has grown to a few times that size. So a log of an older format is only ever read.

use std::path::Path;

use super::desk::Desk;
use super::folder::{Folder, Log};
use super::recorder::Recorder;
use crate::snapshot::{self, Post};
use crate::syntax::Diagnostic;
use crate::world::{Origins, World};

/// A log below this size is not worth replacing.
const SMALL_LOG: usize = 8 << 20;
/// What redb spends on a commit, however small.
const COMMIT_OVERHEAD: usize = 64;

/// What is stored beside the world.
type Kept = (Post, Desk);

pub(super) struct Store {
    folder: Folder,
    recorder: Recorder,
    first_commit_bytes: usize,
    log_bytes: usize,
}

/// Puts what a directory holds in a world fresh from its project file, and changes nothing on disk.
pub(crate) fn inspect(path: &Path, world: &mut World) -> Result<(), Box<Diagnostic>> {
    let (folder, log) = Folder::open(path, false)?;
    let log =
        log.ok_or_else(|| Diagnostic::error(format!("there is no state in {}", path.display())))?;
    restore(&folder, log, world, &Origins::of(world))?;
    world.set_stop(None);
    Ok(())
}

fn restore(
    folder: &Folder,
    log: Log,
    world: &mut World,
    origins: &Origins,
) -> Result<Kept, Box<Diagnostic>> {
    let protocols: Vec<_> = (world.settings().repertoire)
        .vocabularies()
        .iter()
        .map(|it| it.declaration().clone())
        .collect();
    let mut snapshot = snapshot::read_log(log.version, &log.bytes, &protocols)
        .map_err(|why| folder.damaged(log.version, &why))?;
    let desk = Desk::restore(std::mem::take(&mut snapshot.desk))
        .map_err(|why| folder.damaged(log.version, &why))?;
    drop(log);
    origins
        .restore(snapshot, world)
        .map(|post| (post, desk))
        .map_err(|why| {
            Diagnostic::error(format!(
                "the state in {} does not fit this project: {why}",
                folder.path().display()
            ))
            .hint("it is left as it is; undo that edit, or start anew in another directory")
            .into()
        })
}

impl Store {
    /// Puts what the directory holds in the world, and gives the post and the desk of its last commit, if it has one.
    /// Nothing is written before the first commit.
    pub fn open(
        path: &Path,
        world: &mut World,
        origins: &Origins,
    ) -> Result<(Store, Option<Kept>), Box<Diagnostic>> {
        let (folder, log) = Folder::open(path, true)?;
        let kept = log
            .map(|log| restore(&folder, log, world, origins))
            .transpose()?;
        world.track_changes();
        let store = Store {
            folder,
            recorder: Recorder::default(),
            first_commit_bytes: 0,
            log_bytes: 0,
        };
        Ok((store, kept))
    }

    /// Closes the file without freeing what it shares with the agents, which may take long.
    pub fn abandon(self) {
        std::mem::forget(self.recorder);
    }

    /// Returns once the world is on disk, together with the mail that has left it but not the process.
    /// Gives the size of the commit.
    pub fn commit(
        &mut self,
        world: &mut World,
        origins: &Origins,
        post: &Post,
        desk: &mut Desk,
    ) -> Result<usize, Box<Diagnostic>> {
        let replaces =
            self.log_bytes == 0 || self.log_bytes > SMALL_LOG.max(4 * self.first_commit_bytes);
        if replaces {
            (self.recorder, self.log_bytes) = Default::default();
        }
        self.recorder.note_desk(desk);
        let bytes = self.recorder.commit(world, origins, post);
        self.log_bytes += bytes.len() + COMMIT_OVERHEAD;
        if replaces {
            self.first_commit_bytes = bytes.len();
        }
        self.folder.write(&bytes, replaces).map(|()| bytes.len())
    }
}
