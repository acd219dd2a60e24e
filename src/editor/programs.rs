//! Finds what the words of AgentSpeak name, given the programs and the protocols of their project.

use std::collections::HashMap;

use super::protocols;
use super::symbol::{Kind, Occurrence, Owners};
use crate::check::Contents;
use crate::syntax::asl::{Mention, Part, Sense, Stance, outline};
use crate::syntax::cupid::Stage;
use crate::term::{Span, is_in_std};

/// These take messages as their arguments.
pub(super) const TAKING_MESSAGES: [&str; 12] = [
    "attempt",
    "enact",
    "complete",
    "resend",
    "enabled",
    "sent",
    "consistent",
    "duplicate",
    "observed_at",
    "arrived",
    ".retire",
    ".retry_enabled",
];

pub(super) struct Reader<'c> {
    pub contents: &'c Contents,
    pub everyone: Owners,
    by_agent: HashMap<&'c str, Owners>,
    pub occurrences: Vec<Occurrence>,
    pub has_code_as_data: bool,
}

/// What an argument of a literal names, if that is a part of a protocol other than a message.
pub(super) fn named_by(parent: &str, slot: usize) -> Option<Kind> {
    match (parent, slot) {
        ("completed" | "protocol", 0) | ("player_died", 1) => Some(Kind::Protocol),
        ("plays", 1) | (".adopt_role" | ".leave_role" | "roles", 0) => Some(Kind::Role),
        _ => (Stage::ALL.iter().any(|stage| stage.name() == parent)).then_some(Kind::Commitment),
    }
}

impl<'c> Reader<'c> {
    pub fn new(contents: &'c Contents) -> Reader<'c> {
        let mut by_agent = HashMap::new();
        for (at, program) in contents.programs.iter().enumerate() {
            let own = Owners::from([at]);
            by_agent.extend(
                program
                    .agents
                    .iter()
                    .map(|name| (name.as_str(), own.clone())),
            );
        }
        Reader {
            contents,
            everyone: (0..contents.programs.len()).collect(),
            by_agent,
            occurrences: Vec::new(),
            has_code_as_data: false,
        }
    }

    /// Any program, if no agent has this name.
    pub fn program_of(&self, agent: &str) -> Owners {
        self.by_agent.get(agent).unwrap_or(&self.everyone).clone()
    }

    pub fn agent(&self, span: &Span) -> Occurrence {
        let owners = self.program_of(span.text());
        // The agents of a group are declared by its name.
        let group = self
            .by_agent
            .get(span.text())
            .and_then(|it| self.contents.programs[it[0]].group.as_ref());
        let name = group.map_or(span.text(), |it| &it.name.text).into();
        Occurrence {
            name,
            ..Occurrence::new(span, Kind::Agent, &owners)
        }
    }

    /// The programs that get the content of a message. `None` if this is no content.
    pub fn receivers(&self, mentions: &[Mention], at: usize, sender: &Owners) -> Option<Owners> {
        let call = mentions[at]
            .parent
            .filter(|&call| matches!(mentions[call].span.text(), ".send" | ".broadcast"))?;
        let args = || {
            mentions[call + 1..at]
                .iter()
                .filter(|it| it.parent == Some(call))
        };
        let mut all = Vec::new();
        for receiver in args().filter(|it| it.slot == 0) {
            match receiver.span.text() {
                "self" => all.extend(sender.iter()),
                name => all.extend(self.program_of(name).iter()),
            }
        }
        // The answer comes back as a belief.
        if args().any(|it| it.sense == Sense::Performative && it.span.text().starts_with("ask")) {
            all.extend(sender.iter());
        }
        all.sort_unstable();
        all.dedup();
        Some(if all.is_empty() || all.len() == self.everyone.len() {
            self.everyone.clone()
        } else {
            all.into()
        })
    }

    pub fn read(&mut self, text: &Span, part: Part, owners: &Owners) {
        let (mentions, first) = (outline(text, part), self.occurrences.len());
        let played = protocols::played_by(owners, self.contents);
        for (at, mention) in mentions.iter().enumerate() {
            self.has_code_as_data |= mention.is_code && !is_in_std(&text.source.name);
            let parent = mention
                .parent
                .map(|at| (mentions[at].span.text(), &self.occurrences[first + at]));
            let found = self
                .of_protocol(mention, parent, &played)
                .unwrap_or_else(|| self.plain(&mentions, at, owners));
            self.occurrences.push(Occurrence {
                end: mention.end,
                ..found
            });
        }
    }

    fn of_protocol(
        &self,
        mention: &Mention,
        parent: Option<(&str, &Occurrence)>,
        played: &[usize],
    ) -> Option<Occurrence> {
        let (name, call) = (mention.span.text(), parent.map_or("", |(name, _)| name));
        let (kind, among) = match (mention.sense, parent) {
            (Sense::Annotation, Some((_, whole))) if whole.kind.belongs_to_protocol() => {
                (Kind::Parameter, &*whole.owners)
            }
            (Sense::Data, _) if let Some(kind) = named_by(call, mention.slot) => (kind, played),
            (Sense::Data | Sense::Belief(_), _) => (Kind::Message, played),
            _ => return None,
        };
        let is_by_name =
            mention.arity == 0 && mention.has_annots || TAKING_MESSAGES.contains(&call);
        let has_it = |&at: &usize| {
            let protocol = &self.contents.protocols[at];
            match kind {
                Kind::Message => (protocol.schemas.iter()).any(|it| {
                    it.name.atom == name && (is_by_name || it.slots.len() == mention.arity)
                }),
                Kind::Commitment => {
                    !self.contents.commitment_files.is_empty()
                        && (mention.arity > 0 || mention.has_annots)
                }
                _ => protocols::names(protocol, kind).any(|it| it.atom == name),
            }
        };
        let owners = Owners::from_iter(among.iter().copied().filter(has_it));
        (!owners.is_empty()).then(|| Occurrence::new(&mention.span, kind, &owners))
    }

    fn plain(&self, mentions: &[Mention], at: usize, owners: &Owners) -> Occurrence {
        let Mention {
            span,
            sense,
            arity,
            clause,
            ..
        } = &mentions[at];
        let literal = |kind, stance, owners: &Owners| Occurrence {
            arity: *arity,
            stance,
            ..Occurrence::new(span, kind, owners)
        };
        let receivers = || {
            self.receivers(mentions, at, owners)
                .unwrap_or_else(|| owners.clone())
        };
        match *sense {
            Sense::Goal(stance) => literal(Kind::Goal, stance, &receivers()),
            Sense::Belief(stance) => literal(Kind::Belief, stance, &receivers()),
            Sense::Data | Sense::Annotation => literal(Kind::Data, Stance::Uses, &self.everyone),
            Sense::Action => literal(Kind::Action, Stance::Uses, &self.everyone),
            Sense::Internal => Occurrence::new(span, Kind::Internal, &self.everyone),
            Sense::Performative => Occurrence::new(span, Kind::Performative, &self.everyone),
            Sense::File => Occurrence::new(span, Kind::File, &self.everyone),
            Sense::Agent => self.agent(span),
            Sense::Variable => {
                // `_` and `_Name` are new each time.
                let is_fresh = span
                    .text()
                    .strip_prefix('_')
                    .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
                Occurrence::new(
                    span,
                    Kind::Variable,
                    &[if is_fresh {
                        span.range().start
                    } else {
                        *clause
                    }]
                    .into(),
                )
            }
        }
    }
}
