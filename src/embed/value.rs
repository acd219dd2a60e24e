//! Terms, as the public API shows them.

use std::fmt;
use std::str::FromStr;

use super::error::Error;
use crate::term::{Sym, Term};

/// An AgentSpeak term. It prints as source text, and `parse` reads that back.
///
/// ```
/// use ragent::Value;
///
/// let at = Value::structure("at", [Value::atom("rover"), Value::from(3.0)]);
/// assert_eq!(at, "at(rover, 1 + 2)".parse()?);
/// assert_eq!(at.args()[1].as_number(), Some(3.0));
/// # Ok::<(), ragent::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub(super) Term);

impl Value {
    /// A name with no arguments.
    pub fn atom(name: &str) -> Value {
        Value(Term::atom(name))
    }

    /// `name(args)`.
    pub fn structure(name: &str, args: impl IntoIterator<Item = Value>) -> Value {
        Value(Term::structure(
            &Sym::new(name),
            args.into_iter().map(|arg| arg.0),
        ))
    }

    /// `[items]`.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value(Term::list(items.into_iter().map(|item| item.0)))
    }

    /// The value of a number.
    pub fn as_number(&self) -> Option<f64> {
        self.0.as_number()
    }

    /// The text of a string.
    pub fn as_str(&self) -> Option<&str> {
        self.0.as_str()
    }

    /// The items of a list.
    pub fn as_list(&self) -> Option<Vec<Value>> {
        self.0
            .is_list()
            .then(|| self.0.items().cloned().map(Value).collect())
    }

    /// The name of an atom or a structure.
    pub fn name(&self) -> Option<&str> {
        self.0
            .name()
            .filter(|_| self.0.is_literal())
            .map(Sym::as_str)
    }

    /// The arguments of a structure; none for any other term.
    pub fn args(&self) -> Vec<Value> {
        self.0
            .args()
            .iter()
            .filter(|_| self.0.is_literal())
            .cloned()
            .map(Value)
            .collect()
    }

    /// Whether this is a variable that the caller left unbound.
    pub fn is_unbound(&self) -> bool {
        self.0.is_var()
    }
}

/// A number.
impl From<f64> for Value {
    fn from(number: f64) -> Value {
        Value(Term::num(number))
    }
}

/// A string.
impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value(Term::string(text))
    }
}

impl FromStr for Value {
    type Err = Error;

    fn from_str(text: &str) -> Result<Value, Error> {
        crate::environment::parse_value(text)
            .map(Value)
            .map_err(Error)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}
