//! Which events of a message the plans are about. The others are never made into terms.

use super::ids::SchemaRef;
use super::roles::Roles;
use crate::term::{Prefix, Term};

/// For each event of a message, and for those of its enactment, whether there is a plan.
#[derive(Clone, Copy)]
pub(crate) struct Interest {
    pub received: bool,
    pub sent: bool,
    pub enabled: bool,
    pub disabled: bool,
    pub completed: bool,
    pub died: bool,
}

impl Interest {
    pub fn of(
        roles: &Roles,
        schema: SchemaRef,
        has_plan: impl Fn(Prefix, &Term) -> bool,
    ) -> Interest {
        let terms = roles.terms(schema);
        Interest {
            received: has_plan(Prefix::Add, &terms.sample),
            sent: has_plan(Prefix::Add, &terms.sent),
            enabled: has_plan(Prefix::Add, &terms.enabled),
            disabled: has_plan(Prefix::Delete, &terms.enabled),
            completed: has_plan(Prefix::Add, &roles.protocols[schema.protocol].completed),
            died: has_plan(Prefix::Add, roles.any_death(schema.protocol)),
        }
    }

    /// By protocol and message.
    pub fn table(roles: &Roles, has_plan: impl Fn(Prefix, &Term) -> bool) -> Vec<Vec<Interest>> {
        let mut table = vec![Vec::new(); roles.protocols.len()];
        for schema in roles.all() {
            table[schema.protocol].push(Interest::of(roles, schema, &has_plan));
        }
        table
    }
}
