//! What a step really reads and writes. The explorer learns from it which steps commute.
//!
//! Each owner of state reports its accesses here. Nothing is kept unless the thread is recording,
//! and no agent can read a footprint, so it never changes what an agent does.

mod access;
mod recording;

pub(crate) use access::{
    Access, Place, Region, Sight, Use, has_generated_id, hash_of, is_like_generated_id,
};
pub(crate) use recording::{
    Footprint, enter, is_recording, note, note_ids_in, note_sight, question, record, returning,
};
