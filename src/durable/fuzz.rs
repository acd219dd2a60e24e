//! Feeds bytes to the readers of logs and of moving agents, behind the checksums that would turn nearly all away.
//!
//! A state that names a source file is passed over, as the file would be read.

use super::recorder::Recorder;
use crate::snapshot::{self, Origin, Post, Versioned, with_checksum};
use crate::world::{Origins, World};

/// Says whether the world was restored.
pub(crate) fn restore_log(version: u32, log: &[u8], world: &mut World) -> bool {
    snapshot::read_log(version, log, &[]).is_ok_and(|snapshot| {
        let names_file = snapshot
            .agents
            .iter()
            .any(|(_, origin, _)| matches!(origin, Origin::File(_)));
        !names_file && Origins::of(world).restore(snapshot, world).is_ok()
    })
}

/// Says whether these bytes, which lack their checksum, were unpacked as an agent.
pub(crate) fn unpack_agent(version: u32, bytes: &[u8], world: &mut World) -> bool {
    let packed = Versioned {
        version,
        bytes: with_checksum(bytes),
    };
    snapshot::read_moving_agent(&packed).is_ok_and(|moving| {
        !matches!(moving.origin, Origin::File(_))
            && Origins::of(world).unpack(moving, world).is_ok()
    })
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
