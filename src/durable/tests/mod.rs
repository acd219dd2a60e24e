//! Properties of storing and restoring, on real and on generated programs.

mod cbor;
mod damage;
mod harness;
mod programs;
mod round_trip;
