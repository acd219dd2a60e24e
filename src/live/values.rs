//! Terms as the values in a response.

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::json;
use crate::term::Term;

/// What JSON cannot hold, such as an infinite number, goes out as its text, like any structure.
fn value_of(term: &Term) -> Box<RawValue> {
    let mut bytes = Vec::new();
    let written = json::write(term, false, &mut bytes).ok();
    let value = written.and_then(|()| RawValue::from_string(String::from_utf8(bytes).ok()?).ok());
    value.unwrap_or_else(|| to_raw_value(&term.to_string()).unwrap_or_default())
}

/// Whether a client that repeats what it was shown of `own` would be understood as `heard`.
pub(super) fn comes_back_as(own: &Term, heard: &Term) -> bool {
    json::read(value_of(own).get(), false, false).as_ref() == Ok(heard)
}

/// Its members keep their order. `None` is null.
pub(super) struct Object(Vec<(String, Option<Box<RawValue>>)>);

impl Object {
    pub fn new<'t>(members: impl IntoIterator<Item = (&'t str, Option<&'t Term>)>) -> Object {
        let member = |(name, term): (&str, Option<&Term>)| (name.into(), term.map(value_of));
        Object(members.into_iter().map(member).collect())
    }

    /// From a list of `[Name, Value]`. A variable that is still unbound is left out.
    pub fn of_bindings(pairs: &Term) -> Object {
        Object::new(pairs.items().filter_map(|pair| {
            let (name, rest) = pair.uncons()?;
            let value = rest.items().next().filter(|value| !value.is_var())?;
            Some((name.as_str()?, Some(value)))
        }))
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
