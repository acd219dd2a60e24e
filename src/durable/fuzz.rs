//! Feeds bytes to the readers of logs and of moving agents, behind the checksums that would turn nearly all away.
//!
//! An agent whose source the project lacks gets the empty program. So no file is read, and any state can run.

use std::path::Path;

use super::folder::Folder;
use super::recorder::Recorder;
use crate::snapshot::{self, Origin, Post, Versioned, with_checksum};
use crate::world::{Origins, World};

fn keep_if_declared(origin: &mut Origin, origins: &Origins) {
    if !matches!(origin, Origin::Declared(name) if origins.declared().contains(name)) {
        *origin = Origin::Empty;
    }
}

/// Says whether the world was restored.
pub(crate) fn restore_log(version: u32, log: &[u8], world: &mut World) -> bool {
    let Ok(mut snapshot) = snapshot::read_log(version, log, &[]) else {
        return false;
    };
    let origins = Origins::of(world);
    for (_, origin, _) in &mut snapshot.agents {
        keep_if_declared(origin, &origins);
    }
    origins.restore(snapshot, world).is_ok()
}

/// Says whether these bytes, which lack their checksum, were unpacked as an agent.
pub(crate) fn unpack_agent(version: u32, bytes: &[u8], world: &mut World) -> bool {
    let bytes = with_checksum(bytes);
    let Ok(mut moving) = snapshot::read_moving_agent(&Versioned { version, bytes }) else {
        return false;
    };
    let origins = Origins::of(world);
    keep_if_declared(&mut moving.origin, &origins);
    origins.unpack(moving, world).is_ok()
}

/// The log that a state directory holds, in any format.
pub(crate) fn log_in(folder: &Path) -> Option<Vec<u8>> {
    let (_, log) = Folder::open(folder, false).ok()?;
    Some(log?.bytes)
}

/// The log of a fresh world, with a commit before `run` and one after.
pub(crate) fn log_of(mut world: World, run: impl FnOnce(&mut World)) -> Vec<u8> {
    let (origins, mut recorder) = (Origins::of(&world), Recorder::default());
    world.track_changes();
    let first = recorder.commit(&mut world, &origins, &Post::default());
    run(&mut world);
    [
        first,
        recorder.commit(&mut world, &origins, &Post::default()),
    ]
    .concat()
}
