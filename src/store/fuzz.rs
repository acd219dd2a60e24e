//! Feeds bytes to the readers of the log and of moving agents, behind the checksums that would turn nearly all of them away.

use std::path::Path;

use super::log::{Commit, Contents};
use super::origins::{Origin, Packed};
use super::{Folder, Origins, Store, decode, sealed};
use crate::world::World;

/// Says whether the world was restored. A log that names a source file is passed over, as it would be read.
pub(crate) fn restore_log(log: &[u8], world: &mut World) -> bool {
    let mut rest = log;
    while let Ok((commit, after)) = postcard::take_from_bytes::<Commit>(rest) {
        if commit
            .agents
            .iter()
            .any(|change| matches!(change.origin, Some((Origin::File(_), _))))
        {
            return false;
        }
        rest = after;
    }
    let origins = Origins::of(world);
    let restored = Contents::read(log).and_then(|(contents, surroundings)| {
        world.set_surroundings(surroundings);
        contents.populate(world, &origins)
    });
    restored.is_ok()
}

/// Says whether these bytes, which lack their checksum, were unpacked as an agent.
pub(crate) fn unpack_agent(bytes: &[u8], world: &mut World) -> bool {
    decode(bytes).is_ok_and(|packed: Packed| !matches!(packed.origin, Origin::File(_)))
        && Origins::of(world).unpack(&sealed(bytes), world).is_ok()
}

/// The log of a fresh world, with a commit before `run` and one after.
pub(crate) fn log_of(
    mut world: World,
    run: impl FnOnce(&mut World),
    folder: &Path,
) -> Option<Vec<u8>> {
    let origins = Origins::of(&world);
    let (mut store, _) = Store::open(folder, &mut world, &origins).ok()?;
    store.commit(&mut world, &origins, Vec::new()).ok()?;
    run(&mut world);
    store.commit(&mut world, &origins, Vec::new()).ok()?;
    drop(store);
    Folder::open(folder, false).ok()?.1
}
