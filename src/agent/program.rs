//! What agents with the same sources share.

use std::sync::Arc;

use super::beliefs::BeliefBase;
use super::enactment::{Interest, Roles, TimeUse};
use super::intention::Frame;
use super::plans::PlanLibrary;
use super::trigger::Trigger;
use crate::compile::{CodeRef, CodeTable};
use crate::protocol::adapter::Adapter;
use crate::term::{Source, Span};

/// It never changes once it is loaded.
pub(crate) struct Program {
    pub code: CodeTable,
    pub plans: PlanLibrary,
    pub beliefs: BeliefBase,
    /// The events of the initial beliefs that some plan could take, last belief first.
    pub belief_events: Vec<Trigger>,
    /// Some initial belief or goal has a function that each agent works out for itself.
    pub has_start_values: bool,
    pub goals: Vec<Trigger>,
    /// A client plays its roles, and so is told of each message that it receives.
    pub is_outside: bool,
    pub time_use: TimeUse,
    /// To compile it again for more roles.
    pub sources: Vec<Arc<Source>>,
    pub(super) protocols: Option<Protocols>,
}

/// What a program has if its agents play roles.
pub(super) struct Protocols {
    pub roles: Arc<Roles>,
    /// The plan that `!attempt`, `!resend`, `!complete` and `!enact` get.
    pub completing: CodeRef,
    /// By protocol and message.
    pub interests: Vec<Vec<Interest>>,
    /// For each contract, a bit for each stage that some plan is about.
    pub stage_interests: Vec<u8>,
}

impl Program {
    #[inline]
    pub fn roles(&self) -> Option<&Arc<Roles>> {
        self.protocols.as_ref().map(|protocols| &protocols.roles)
    }

    pub fn adapters(&self) -> &[Adapter] {
        self.roles().map_or(&[], |roles| &roles.adapters)
    }

    pub fn is_empty(&self) -> bool {
        self.code.all().is_empty() && self.beliefs.clauses().next().is_none()
    }

    /// Where a frame's latest step is written, or else its plan.
    pub fn span_of(&self, frame: &Frame) -> Option<Span> {
        self.code.get(&frame.plan).span_of(frame.last).cloned()
    }
}
