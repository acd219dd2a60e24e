//! Errors and warnings as data. Only the command line renders them in colour.

use std::fmt;

use crate::term::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first label shows the fault; the others explain it.
    pub labels: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub hint: Option<String>,
    pub remedy: Option<Box<Remedy>>,
}

/// A change to the text that would most likely end the fault.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Remedy {
    Replace(Span, String),
    /// The first word becomes the second, in the first label. That label may be added later.
    Respell(String, String),
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic {
            severity: Severity::Error,
            message,
            labels: Vec::new(),
            notes: Vec::new(),
            hint: None,
            remedy: None,
        }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            severity: Severity::Warning,
            ..Diagnostic::error(message)
        }
    }

    pub fn at(mut self, span: &Span, label: impl Into<String>) -> Diagnostic {
        self.labels.push((span.clone(), label.into()));
        self
    }

    /// For code made at run time, which has no span.
    pub fn near(self, span: Option<&Span>, label: impl Into<String>) -> Diagnostic {
        match span {
            Some(span) => self.at(span, label),
            None => self,
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Diagnostic {
        self.notes.push(note.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Diagnostic {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the known name that `wrong` is most likely a slip for, if there is one.
    pub fn suggest<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        match nearest(wrong, known) {
            Some(name) => self
                .hint(format!("did you mean `{name}`?"))
                .respelling(wrong, name),
            None => self,
        }
    }

    pub fn replacing(mut self, span: &Span, text: impl Into<String>) -> Diagnostic {
        self.remedy = Some(Box::new(Remedy::Replace(span.clone(), text.into())));
        self
    }

    pub fn respelling(mut self, wrong: &str, right: impl Into<String>) -> Diagnostic {
        self.remedy = Some(Box::new(Remedy::Respell(wrong.into(), right.into())));
        self
    }

    /// The text that the remedy replaces, and with what.
    pub fn edit(&self) -> Option<(Span, &str)> {
        let (wrong, right) = match self.remedy.as_deref()? {
            Remedy::Replace(span, text) => return Some((span.clone(), text)),
            Remedy::Respell(wrong, right) => (wrong, right),
        };
        let (span, is_word) = (self.span()?, |c: char| c.is_alphanumeric() || c == '_');
        let text = span.text();
        let (at, _) = text.match_indices(wrong).find(|&(at, _)| {
            !text[..at].ends_with(is_word) && !text[at + wrong.len()..].starts_with(is_word)
        })?;
        let start = span.range().start + at;
        Some((span.source.span(start..start + wrong.len()), right))
    }

    /// For an error that was found in a copy of the text.
    pub(super) fn moved(mut self, place: impl Fn(&Span) -> Span) -> Diagnostic {
        for (span, _) in &mut self.labels {
            *span = place(span);
        }
        if let Some(Remedy::Replace(span, _)) = self.remedy.as_deref_mut() {
            *span = place(span);
        }
        self
    }

    /// For a syntax error: names the character at its span, if it is a look-alike of an ASCII one.
    pub fn hint_look_alike(self) -> Diagnostic {
        let next = self
            .span()
            .and_then(|span| span.source.text.get(span.range().start..)?.chars().next());
        match next {
            Some('“' | '”' | '„' | '‘' | '’') => {
                self.hint("these are typographic quotes; write straight ones")
            }
            Some('‐'..='—' | '−') => self.hint("this is a typographic dash; write `-`"),
            Some('\u{1b}') => self.hint("this is a terminal's colour code; remove it"),
            Some(
                blank @ ('\u{a0}'
                | '\u{ad}'
                | '\u{2000}'..='\u{200f}'
                | '\u{202f}'
                | '\u{2060}'
                | '\u{3000}'
                | '\u{feff}'),
            ) => self.hint(format!(
                "the invisible character U+{:04X} is here; remove it, or write a plain space",
                blank as u32
            )),
            _ => self,
        }
    }

    pub fn span(&self) -> Option<&Span> {
        self.labels.first().map(|(span, _)| span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(span) = self.span() {
            write!(f, "{span:?}: ")?;
        }
        f.write_str(&self.message)?;
        self.notes
            .iter()
            .chain(&self.hint)
            .try_for_each(|line| write!(f, "\n  {line}"))
    }
}

pub(crate) fn has_errors(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// The known name closest to `wrong`, unless all are too far to be a slip of the hand.
pub(crate) fn nearest<'a>(
    wrong: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let reach = (wrong.chars().count() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(wrong.len()) <= reach * 4)
        .map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= reach)
        .min()
        .map(|(_, name)| name)
}
