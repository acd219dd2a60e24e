//! The kinds of warning, and the comment that silences one.

use crate::syntax::Diagnostic;
use crate::term::Span;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lint {
    NoPlan,
    Unbound,
    Typo,
    HiddenPlan,
    WrongArity,
    MessageShape,
    UnknownMessage,
    WrongRole,
    UnboundOut,
    NeverSent,
    UnplayedRole,
    RoleRace,
    SubKeyRole,
    BlindParty,
    NeverViolated,
    NeverDischarged,
}

impl Lint {
    pub fn name(self) -> &'static str {
        match self {
            Lint::NoPlan => "no-plan",
            Lint::Unbound => "unbound",
            Lint::Typo => "typo",
            Lint::HiddenPlan => "hidden-plan",
            Lint::WrongArity => "wrong-arity",
            Lint::MessageShape => "message-shape",
            Lint::UnknownMessage => "unknown-message",
            Lint::WrongRole => "wrong-role",
            Lint::UnboundOut => "unbound-out",
            Lint::NeverSent => "never-sent",
            Lint::UnplayedRole => "unplayed-role",
            Lint::RoleRace => "role-race",
            Lint::SubKeyRole => "sub-key-role",
            Lint::BlindParty => "blind-party",
            Lint::NeverViolated => "never-violated",
            Lint::NeverDischarged => "never-discharged",
        }
    }

    pub(super) fn found(self, diagnostic: Diagnostic) -> Finding {
        Finding {
            lint: Some(self),
            diagnostic,
        }
    }
}

pub(crate) struct Finding {
    /// `None` for what the loader reports.
    pub lint: Option<Lint>,
    pub diagnostic: Diagnostic,
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Finding {
        Finding {
            lint: None,
            diagnostic,
        }
    }
}

impl Finding {
    /// By `allow(name, ..)` in a comment on its line, or on a line of its own just above.
    pub(super) fn is_allowed(&self) -> bool {
        let (Some(lint), Some(span)) = (self.lint, self.diagnostic.span()) else {
            return false;
        };
        comments_at(span).any(|comment| {
            let names = comment
                .split_once("allow(")
                .and_then(|(_, rest)| rest.split_once(')'));
            names.is_some_and(|(names, _)| names.split(',').any(|name| name.trim() == lint.name()))
        })
    }
}

fn comments_at(span: &Span) -> impl Iterator<Item = &str> {
    let (before, after) = span
        .source
        .text
        .split_at_checked(span.range().start)
        .unwrap_or_default();
    let above = before.rsplit('\n').nth(1).unwrap_or_default().trim_start();
    let own = after.lines().next().unwrap_or_default();
    ["//", "#"].into_iter().flat_map(move |mark| {
        above
            .strip_prefix(mark)
            .into_iter()
            .chain(own.split_once(mark).map(|(_, comment)| comment))
    })
}
