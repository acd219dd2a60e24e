//! Why a query or a step failed.

use crate::limits::{Limits, limit_message};
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Fault, Term};

pub(crate) type Fallible<T> = Result<T, Box<Error>>;

#[derive(Clone, Debug)]
pub(crate) struct Error {
    /// What a failure plan sees in `error(..)`. `.fail_goal` has none.
    pub id: Option<&'static str>,
    pub message: String,
    pub hint: Option<String>,
    pub annots: Vec<Term>,
}

const LIMIT_REACHED: &str = "limit_reached";

/// Fails if some work on terms has had a fault since the last check.
#[inline]
pub(crate) fn check_faults(bindings: &Bindings, limits: &Limits) -> Fallible<()> {
    #[cold]
    fn take_fault(bindings: &Bindings, limits: &Limits) -> Fallible<()> {
        bindings
            .take_fault()
            .map_or(Ok(()), |fault| Err(Error::from_fault(fault, limits)))
    }
    if bindings.is_faulted() {
        take_fault(bindings, limits)
    } else {
        Ok(())
    }
}

impl From<Box<Error>> for Diagnostic {
    fn from(error: Box<Error>) -> Diagnostic {
        // `.fail` gives no message.
        let message = Some(error.message).filter(|message| !message.is_empty());
        Diagnostic {
            hint: error.hint,
            ..Diagnostic::error(message.unwrap_or_else(|| "it has failed".into()))
        }
    }
}

impl Error {
    #[cold]
    pub fn new(id: &'static str, message: impl Into<String>) -> Box<Error> {
        Box::new(Error {
            id: Some(id),
            message: message.into(),
            hint: None,
            annots: Vec::new(),
        })
    }

    pub fn wrong_arguments(message: impl Into<String>) -> Box<Error> {
        Error::new("wrong_arguments", message)
    }

    /// What Jason calls a fault of an action, where the arguments are of the right types.
    pub fn internal_action(message: impl Into<String>) -> Box<Error> {
        Error::new("internal_action", message)
    }

    /// For text that a running program gave to be parsed or loaded.
    pub fn unreadable(diagnostic: &Diagnostic) -> Box<Error> {
        let span = diagnostic
            .span()
            .map_or(String::new(), |span| format!("{span:?}: "));
        let mut error = Error::wrong_arguments(format!("{span}{}", diagnostic.message));
        error.hint = diagnostic.hint.clone();
        error
    }

    pub fn expected(wanted: &str, found: &Term) -> Box<Error> {
        let unbound = if found.is_ground() || found.is_list() {
            ""
        } else {
            ", which is not bound yet"
        };
        Error::wrong_arguments(format!(
            "expected {wanted}, found `{}`{unbound}",
            found.brief()
        ))
    }

    pub fn limit(what: &str, name: &str, value: u32) -> Box<Error> {
        Error::new(LIMIT_REACHED, limit_message(what, name, value))
    }

    /// Other errors in a condition count as false; a limit ends the query.
    pub fn is_limit(&self) -> bool {
        self.id == Some(LIMIT_REACHED)
    }

    #[cold]
    pub fn from_fault(fault: Fault, limits: &Limits) -> Box<Error> {
        let arithmetic = |message: String| Error::new("arithmetic", message);
        match fault {
            Fault::NotANumber(term) => arithmetic(format!("`{}` is not a number", term.brief())),
            Fault::WrongArgument(function, term) => arithmetic(format!(
                "`{}` has no value for `{}`",
                function.text(),
                term.brief()
            )),
            Fault::DivisionByZero => arithmetic("`div` by zero".into()),
            Fault::TooDeep => Error::limit(
                "a term is too deep, or contains itself",
                "term_depth",
                limits.term_depth,
            ),
            Fault::TooLarge => Error::limit(
                "a term is too large, or contains itself",
                "term_size",
                limits.term_size,
            ),
        }
    }
}
