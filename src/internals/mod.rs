//! Entry points for this repository's benchmarks and fuzz targets. They may change in any release.

pub mod fuzz;
mod measured;
#[cfg(test)]
mod tests;

pub use measured::{Lone, Pair};
