//! A run that serves HTTP, and the clients that come with it: the attached REPL and the MCP server.
//!
//! Handlers run on the server's thread. They reach the world only through a `Door`, whose jobs the run's thread
//! carries out between rounds. What a job has learnt goes back once it has been committed.

mod access;
mod audience;
mod body;
mod client;
mod commitments;
mod console;
mod door;
mod forms;
mod link;
mod mail;
mod mcp;
mod metrics;
mod office;
mod openapi;
mod questions;
mod reply;
mod routes;
mod server;
mod service;
mod values;
mod viewer;

pub(crate) use audience::{Entry, Feed, Kind};
pub(crate) use client::Client;
pub(crate) use console::{LineAnswer, Pace};
pub(crate) use link::Opening;
pub(crate) use mcp::serve_mcp;
