//! The reasoning cycle. `run.rs` has the rules of Jason's published semantics in their order:
//!
//! | Rule | File |
//! |---|---|
//! | ProcMsg | `receive.rs`, with `kqml.rs` and `observe.rs` |
//! | SelEv | `select.rs` |
//! | RelPl, ApplPl, SelAppl | `options.rs`, with `scopes.rs` and `preference.rs` |
//! | AddIM | `adopt.rs` |
//! | SelInt | `run.rs` |
//! | ExecInt | `execute.rs` |
//! | ClrInt | `clear.rs` |

mod adopt;
mod at_hand;
mod attempt;
mod clear;
#[cfg(feature = "http")]
mod clients;
mod commands;
mod complete;
mod context;
mod elapsed;
mod enabled;
mod execute;
mod failure;
mod forks;
mod frameless;
mod frames;
mod goals;
mod inapplicable;
mod kqml;
mod lifecycle;
mod loops;
mod next;
mod observe;
mod obstacles;
mod operands;
mod options;
mod outside;
mod players;
mod posting;
mod preference;
mod receive;
mod report;
mod run;
mod scopes;
mod select;
mod start;
mod steps;
mod suspension;
mod tail;
mod task;
mod trial;
mod turn;
mod unqueued;
mod unserved;
mod wake;

#[cfg(feature = "http")]
pub(super) use clients::{attempt_for_client, pursue_for_client};
pub(super) use context::Context;
pub(crate) use context::Workspace;
pub(super) use observe::set_playing;
pub(super) use outside::{obey, undergo};
pub(crate) use players::RoleNews;
pub(super) use run::{finish_put_off, run};
pub(super) use start::compute_start_values;
pub(crate) use task::Task;
pub(super) use task::{perform, tasks};
