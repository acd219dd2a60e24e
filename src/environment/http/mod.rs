//! The background actions `http.get`, `http.post` and `http.request`.

mod call;
mod hosts;
mod transport;

pub(crate) use hosts::Host;
pub(crate) use transport::{HttpActions, HttpSettings, with_causes};
