//! The kinds of warning, and the comment that silences one.

use crate::syntax::Diagnostic;
use crate::term::Span;

macro_rules! lints {
    ($($variant:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Lint { $($variant),* }

        impl Lint {
            #[cfg(test)]
            const ALL: &[Lint] = &[$(Lint::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Lint::$variant => $name),* }
            }
        }
    };
}

lints! {
    NoPlan "no-plan" UnusedPlan "unused-plan" HiddenPlan "hidden-plan"
    UnknownBelief "unknown-belief" UnreadBelief "unread-belief" NeverMatches "never-matches" WrongSource "wrong-source"
    UnknownAgent "unknown-agent" UnknownPerformative "unknown-performative" UnusedMessage "unused-message"
    Unbound "unbound" Typo "typo" UsedOnce "used-once" BoundTwice "bound-twice"
    NeverTrue "never-true" NotANumber "not-a-number"
    WrongArity "wrong-arity" NoEnvironment "no-environment" StrayStep "stray-step"
    MessageShape "message-shape" UnknownMessage "unknown-message" UnknownProtocol "unknown-protocol"
    WrongRole "wrong-role" UnboundOut "unbound-out" NeverSent "never-sent" DeadMessage "dead-message"
    UnsafeProtocol "unsafe-protocol" StuckProtocol "stuck-protocol"
    UnplayedRole "unplayed-role" RoleRace "role-race" SubKeyRole "sub-key-role"
    BlindParty "blind-party" NeverViolated "never-violated" NeverDischarged "never-discharged"
}

impl Lint {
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

/// Where to put which comment, so that the finding is allowed.
#[cfg(feature = "lsp")]
impl Finding {
    pub fn allowance(&self) -> Option<(Span, String)> {
        let (name, span) = (self.lint?.name(), self.diagnostic.span()?);
        let (source, text) = (&span.source, &span.source.text);
        let start = text[..span.range().start]
            .rfind('\n')
            .map_or(0, |at| at + 1);
        let above = text[..start.saturating_sub(1)]
            .rfind('\n')
            .map_or(0, |at| at + 1);
        // Only the line just above counts, so a second name joins the first.
        if let Some(rest) = text[above..start].trim_start().strip_prefix("// allow(") {
            let at = start - rest.len();
            return Some((source.span(at..at), format!("{name}, ")));
        }
        let indent = &text[start
            ..span
                .range()
                .start
                .min(text.len() - text[start..].trim_start().len())];
        let mark = if source.name.ends_with(".toml") {
            "#"
        } else {
            "//"
        };
        Some((
            source.span(start..start),
            format!("{indent}{mark} allow({name})\n"),
        ))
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

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_has_an_entry_for_each_warning() {
        let manual = [
            include_str!("../../docs/check.md"),
            include_str!("../../docs/commitments.md"),
        ]
        .concat();
        for lint in super::Lint::ALL {
            assert!(
                manual.contains(&format!("| `{}` |", lint.name())),
                "{lint:?}"
            );
        }
    }
}
