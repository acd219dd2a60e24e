//! `ragent run --listen` and its clients, and `http.*`. Every server is the test's own, on loopback.

mod access;
mod attach;
mod calling_out;
mod clients;
mod crashes;
pub mod routes;
pub mod served;
