//! The native part of the Python package. `stdlib/python/ragent` wraps it; terms and rows cross as JSON.

mod guest;
mod module;
mod picture;
mod state;
mod sweep;
mod system;
mod waiting;
