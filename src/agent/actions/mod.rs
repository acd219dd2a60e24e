//! The built-in actions. Each is declared once, in the file of its family, with the kind of context that it
//! needs. Its arity checks, its help, its row in the manual and its test all follow from that.

mod accesses;
mod action;
mod agents;
mod arguments;
mod beliefs;
mod collections;
mod context;
mod decimal;
mod families;
mod goals;
mod java_order;
mod lists;
mod messages;
mod output;
mod plans;
mod printf;
mod pursuits;
mod regex;
mod stacks;
mod strings;
mod system;
mod terms;
mod testing;
mod text;
mod time;

pub(super) use accesses::note_use;
pub(super) use action::Perform;
pub(crate) use action::{Action, describe_arities};
pub(crate) use agents::unknown_option;
pub(super) use arguments::source_url;
pub(super) use context::{Call, Inspector, Post, heed_alarm};
pub(crate) use families::{FAMILIES, all, find};
pub(super) use families::{builtin, by_id};
pub(super) use plans::{labels_in, plans_for, quoted, with_url};
pub(super) use stacks::{describe_frames, variables_of};
