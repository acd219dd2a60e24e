//! An agent's part in its protocols: the local states as one more source of beliefs, and messages as
//! programs write them.
//!
//! None of this is in the belief base, but for `plays`. Queries are answered from the local states, so the order in
//! which messages arrived leaves no mark. Nothing here raises an event: the cycle does that, from the
//! changes that the adapter reports.

mod adoption;
mod believed;
mod contracts;
mod drafting;
mod expand;
mod flat;
mod ids;
mod interest;
mod query;
mod repertoire;
mod roles;
mod state;
mod templates;
mod times;
mod turns;
mod verdicts;
mod written;

pub(crate) use adoption::roles_in_option;
pub(crate) use believed::Believed;
pub(crate) use contracts::ContractTerms;
pub(crate) use drafting::{Drafting, Messages, schema_of, why_not_enabled};
pub(crate) use ids::{EnactmentId, FormId, SchemaRef};
pub(crate) use interest::Interest;
#[cfg(feature = "http")]
pub(crate) use query::enabled_forms;
pub(crate) use query::{Cursor, Topic, all_beliefs, all_enabled, changes_between, count};
pub(crate) use repertoire::{Part, Repertoire, find_role};
pub(crate) use roles::{
    Roles, annotation, is_protocol_verb, observed_at_any_time, plain_parts, wrap,
};
pub(crate) use state::Enactments;
pub(crate) use times::TimeUse;
pub(crate) use turns::Attendance;
pub(crate) use verdicts::VerdictCursor;
