//! A Jason project's own Java classes, which run in a child JVM against the user's Jason jar.
//!
//! The other half of the bridge is in `stdlib/java`.

mod classes;
mod code;
mod compile;
mod jars;

pub(crate) use code::{JavaCode, JavaEnvironment, JavaSettings};
