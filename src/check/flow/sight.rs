//! What the analysis has seen at one place in the code.

use super::tables::{Channel, Key};
use super::values::Values;
use crate::syntax::asl::{Clause, word_in};
use crate::term::{Prefix, Span, Term};

pub(crate) struct Sight<'u> {
    pub unit: usize,
    pub clause: &'u Clause,
    pub term: &'u Term,
    /// The nearest part around it that has a span.
    pub(super) around: &'u Span,
    pub usage: Usage<'u>,
    /// Of its arguments as it is reached; of the term itself for an agent's name, an operand or a result.
    pub values: Vec<Values>,
}

#[derive(PartialEq)]
pub(crate) enum Usage<'u> {
    Query {
        is_under_not: bool,
    },
    Trigger(Prefix),
    Deletion(Prefix),
    /// The agent gives it to itself.
    Supply(Channel),
    /// With no receivers, it may go to anyone.
    Mail {
        performative: &'u Term,
        receivers: Option<Vec<usize>>,
    },
    /// As in `.drop_intention(go)`.
    NamedGoal,
    Action,
    /// A relation, and whether it is a step of a body.
    Relation {
        is_step: bool,
    },
    Operand,
    AgentName,
    /// The variable in which this call gives its result.
    Result(&'u Term),
}

impl Usage<'_> {
    /// Where it looks.
    pub fn reads(&self) -> &'static [Channel] {
        match self {
            Usage::Query { .. } | Usage::Deletion(_) => &[Channel::Belief, Channel::Rule],
            Usage::Trigger(Prefix::Add | Prefix::Delete) => &[Channel::Belief, Channel::Signal],
            Usage::Trigger(Prefix::Goal | Prefix::GoalFailure | Prefix::GoalState) => {
                &[Channel::Goal]
            }
            Usage::Trigger(_) => &[Channel::Question],
            _ => &[],
        }
    }

    /// What it gives, and to whom if not to the agent itself.
    pub fn gives(&self) -> Option<Channel> {
        match self {
            Usage::Supply(channel) => Some(*channel),
            Usage::Mail { performative, .. } => match performative.as_atom()?.as_str() {
                "tell" => Some(Channel::Belief),
                "signal" => Some(Channel::Signal),
                "achieve" => Some(Channel::Goal),
                "askOne" | "askAll" => Some(Channel::Question),
                _ => None,
            },
            _ => None,
        }
    }
}

impl<'u> Sight<'u> {
    pub fn key(&self) -> Key<'u> {
        Key::of(self.term)
    }

    pub fn span(&self) -> Span {
        self.span_of(self.term)
    }

    /// For the term or a part of it.
    pub fn span_of(&self, part: &Term) -> Span {
        if let Some(span) = part.span() {
            return span.clone();
        }
        self.find(part, self.term.span().unwrap_or(self.around))
    }

    pub fn span_within(&self, whole: &Term, part: &Term) -> Span {
        match (part.span(), whole.span()) {
            (None, Some(whole)) => self.find(part, whole),
            _ => self.span_of(part),
        }
    }

    /// For another argument of the call in which the term stands.
    pub fn span_around(&self, part: &Term) -> Span {
        self.find(part, self.around)
    }

    fn find(&self, part: &Term, near: &Span) -> Span {
        let text = match part {
            Term::Str(text) => format!("\"{}\"", text.as_str()),
            Term::Var(var) => var.name().as_str().into(),
            _ => part.to_string(),
        };
        // The atom of a context or of a lone step lies after the trigger, which is all that is around it.
        let later = (near.source).span(near.range().end..self.clause.span.range().end);
        (word_in(near, &text).or_else(|| word_in(&later, &text))).unwrap_or_else(|| near.clone())
    }

    /// The units that get what it gives, out of `count`.
    pub fn receivers(&self, count: usize) -> Vec<usize> {
        match &self.usage {
            Usage::Mail { receivers, .. } => {
                receivers.clone().unwrap_or_else(|| (0..count).collect())
            }
            _ => vec![self.unit],
        }
    }

    pub fn reaches(&self, unit: usize) -> bool {
        match &self.usage {
            Usage::Mail { receivers, .. } => receivers.as_ref().is_none_or(|it| it.contains(&unit)),
            _ => self.unit == unit,
        }
    }
}
