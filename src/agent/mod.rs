//! An agent as a value, and the reasoning cycle that moves it on.
//!
//! Nothing here touches a clock, file, socket or thread: an agent reads the world through a [`Host`]
//! and changes it only by the [`Effect`]s that it returns.
//!
//! From the bottom up: the owners of state (`beliefs`, `plans`, `mailbox`, `enactment`, `circumstance`, `waits`);
//! `state`, which holds them; `events` and `revision`, which change several together; `actions`;
//! `query_host`, which serves the solver; `cycle`; and `handle`, which is what the rest of ragent sees.

pub(crate) mod actions;
mod advance;
mod analysis;
mod beliefs;
mod believer;
mod buckets;
mod circumstance;
mod collections;
mod coupling;
mod cursor;
mod cycle;
mod effect;
pub(crate) mod enactment;
mod events;
mod fingerprint;
mod focus;
mod followers;
mod goal_index;
mod goal_states;
mod handle;
mod holdings;
mod host;
mod id;
mod initial;
mod intention;
mod link;
mod load;
mod mailbox;
mod outbox;
mod parse;
mod patterns;
mod percepts;
mod performatives;
mod plans;
mod playing;
mod probe;
mod program;
mod query_host;
mod random;
mod revision;
mod runtime;
mod scope;
mod scoped;
mod settings;
mod state;
mod stored;
mod supplied;
mod trigger;
mod waits;

pub(crate) use believer::Believer;
pub(crate) use circumstance::{Failure, Queued};
pub(crate) use cycle::RoleNews;
pub(crate) use cycle::{Task, Workspace};
pub(crate) use effect::{Effect, Notice, Request, Stepping, Transition};
pub(crate) use enactment::{Part, Repertoire, Roles};
pub(crate) use fingerprint::{Survey, Visible};
pub(crate) use handle::Agent;
pub(crate) use holdings::{Holding, Stock};
pub(crate) use host::{Epoch, Host, Meter, Micros, Site, Sources, TimerKey};
pub(crate) use intention::{Frame, Id, Status, named_variables};
pub(crate) use load::{LoadOptions, load};
pub(crate) use mailbox::{Input, Message};
pub(crate) use percepts::{PerceptChange, Percepts};
pub(crate) use performatives::{PERFORMATIVES, is_performative};
pub(crate) use program::Program;
pub(crate) use settings::CycleOptions;
pub(crate) use stored::{Restorer, Saved};
pub(crate) use supplied::{Caller, Deed, MoreSolutions, Rest, Supplied};
pub(crate) use trigger::Trigger;
pub(crate) use waits::{Timer, Until};
