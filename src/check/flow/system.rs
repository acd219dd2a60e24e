//! All the agents of a project, and what can reach each.

use rustc_hash::FxHashMap;

use super::outside::Outside;
use super::survey::Survey;
use super::tables::{Channel, Found, Key, Supply, Tables};
use super::values::Values;
use crate::check::code::{Unit, name_of};
use crate::check::sending::spells_out_attempts;
use crate::protocol::Schema;
use crate::term::Term;

/// The beliefs and events that ragent itself gives.
const NATIVE: [&str; 6] = [
    "jag_sleeping",
    "jag_awaking",
    "jag_shutting_down",
    "kqml_received",
    "provider",
    "select__option",
];
const NATIVE_WITH_ROLES: [&str; 8] = [
    "plays",
    "duplicate",
    "violation",
    "player_died",
    "attempt",
    "enact",
    "complete",
    "resend",
];

/// Whether a goal or a belief of this name may mean something to ragent itself.
#[cfg(feature = "lsp")]
pub(crate) fn is_reserved(name: &str) -> bool {
    let queries = [
        "enabled",
        "sent",
        "completed",
        "consistent",
        "observed_at",
        "parameter",
    ];
    [&NATIVE[..], &NATIVE_WITH_ROLES, &queries]
        .concat()
        .contains(&name)
}

pub(crate) struct System<'u> {
    pub units: &'u [Unit],
    pub outside: &'u Outside,
    pub survey: Survey<'u>,
    pub tables: Tables<'u>,
    by_agent: FxHashMap<&'u str, usize>,
    /// What each unit's agents may be called.
    names: Vec<Values>,
    /// Every message of a protocol is attempted by code that spells it out.
    sees_all_attempts: bool,
}

impl<'u> System<'u> {
    pub fn new(units: &'u [Unit], outside: &'u Outside) -> System<'u> {
        let (survey, mut by_agent) = (Survey::of(units), FxHashMap::default());
        for (at, unit) in units.iter().enumerate() {
            by_agent.extend(unit.agents.iter().map(|name| (name.as_str(), at)));
        }
        let names = |unit: &Unit| {
            // A new agent may run the code of any other.
            let is_known = survey.created.is_empty() && !unit.is_alone;
            let mut names = if is_known {
                Values::default()
            } else {
                Values::ATOMS
            };
            for name in &unit.agents {
                names.join(&Values::constant(name.into()));
            }
            names
        };
        let is_hidden = |verb: &&str| {
            outside.knows(verb)
                || units
                    .iter()
                    .enumerate()
                    .any(|(at, _)| survey.may_supply(at, Channel::Goal, verb))
        };
        let sees_all_attempts = !["attempt", "enact", "play"].iter().any(is_hidden)
            && units
                .iter()
                .all(|unit| !unit.is_remote && spells_out_attempts(unit));
        System {
            units,
            sees_all_attempts,
            outside,
            names: units.iter().map(names).collect(),
            survey,
            tables: Tables::default(),
            by_agent,
        }
    }

    pub(super) fn names_of(&self, unit: usize) -> &Values {
        &self.names[unit]
    }

    pub fn agents(&self) -> impl Iterator<Item = &'u str> {
        self.by_agent.keys().copied()
    }

    pub fn unit_of(&self, agent: &str) -> Option<usize> {
        self.by_agent.get(agent).copied()
    }

    /// The units that a message from `sender` to these names reaches. `None` if it may be any.
    pub(super) fn receivers(&self, sender: usize, names: &Values) -> Option<Vec<usize>> {
        let unit = |name: &Term| match name.to_name()?.as_str() {
            "self" => Some(sender),
            name => self.unit_of(name),
        };
        let mut units = names
            .only_constants()?
            .iter()
            .map(unit)
            .collect::<Option<Vec<_>>>()?;
        units.sort_unstable();
        units.dedup();
        Some(units)
    }

    pub fn is_native(&self, unit: usize, literal: &Term) -> bool {
        let (name, roles) = (name_of(literal), &self.units[unit].roles);
        NATIVE.contains(&name)
            || (roles.as_ref())
                .is_some_and(|it| NATIVE_WITH_ROLES.contains(&name) || it.may_answer(literal))
    }

    pub fn find(&self, unit: usize, channels: &[Channel], literal: &'u Term) -> Found {
        if let Some(schema) = self
            .schema(unit, literal)
            .filter(|_| channels[0] == Channel::Belief)
        {
            return self.message(unit, schema);
        }
        let key = Key::of(literal);
        let is_unknown = self.is_native(unit, literal)
            || self.outside.knows(key.name)
            || self.survey.may_supply(unit, channels[0], key.name);
        match is_unknown {
            true => Found::Unknown,
            false => self.tables.find(unit, channels, key),
        }
    }

    pub fn schema(&self, unit: usize, message: &Term) -> Option<&'u Schema> {
        let roles = self.units[unit].roles.as_ref()?;
        Some(roles.schema(roles.sole_schema_for(message)?))
    }

    fn message(&self, unit: usize, schema: &'u Schema) -> Found {
        if !self.sees_all_attempts {
            return Found::Unknown;
        }
        let values =
            |slot| match self
                .tables
                .find(unit, &[Channel::Parameter], Key::of_parameter(slot))
            {
                _ if self.tables.is_assumed(unit, Key::of_parameter(slot)) => Values::ANY,
                Found::Supply(mut supply) => supply.args.remove(0),
                _ => Values::default(),
            };
        Found::Supply(Supply {
            args: schema.slots.iter().map(values).collect(),
            ..Supply::filled(0, &Values::ANY)
        })
    }

    /// Whether only the plans that are written for it can serve this goal, and each runs to its end.
    pub fn sees_all_plans(&self, unit: usize, goal: &Term) -> bool {
        let own = self.survey.units[unit];
        !(own.serves
            || own.cuts_goals_short
            || own.reads_mail
            || self.survey.has_unseen_code
            || self.is_native(unit, goal))
    }

    /// Whether the unit, or with `None` any, may do something with a literal that reaches it this way.
    pub fn may_use(&self, owner: Option<usize>, channel: Channel, key: Key<'u>) -> bool {
        let units = owner.map_or(&self.survey.units[..], |at| &self.survey.units[at..=at]);
        self.tables.is_read(owner, channel, key)
            || self.survey.has_unseen_code
            || units.iter().any(|unit| {
                unit.reads_mail
                    || if channel == Channel::Goal {
                        unit.serves
                    } else {
                        unit.reads
                    }
            })
    }
}
