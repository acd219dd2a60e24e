//! `[parameters]`: the values that a run may be given, in place of those of the project file.

use serde_json::Value;

use super::table::{Located, Table, json_value};
use crate::environment::{from_json, plain_atom};
use crate::syntax::Diagnostic;

/// The columns that a table of results has beside the parameters. `value1`, `value2` and so on follow.
const COLUMNS: [&str; 4] = ["seed", "time_ms", "agent", "name"];

/// A value for one run.
#[derive(Clone)]
pub(crate) enum Given {
    /// As on the command line. It is read as the kind of value that the project file has.
    Text(String),
    Value(Value),
}

/// In the order of the file.
#[derive(Clone, Default)]
pub(crate) struct Parameters(Vec<(Located, Value)>);

impl Parameters {
    pub(super) fn read(table: &mut Table) -> Parameters {
        let mut all = table.named_values();
        all.retain(|(name, value)| {
            let fault = fault_of_name(&name.text).or_else(|| from_json(value).err());
            let error = |why| Diagnostic::error(why).at(&name.span, "this parameter");
            fault.map(|why| table.report(error(why))).is_none()
        });
        Parameters(all)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0
            .iter()
            .map(|(name, value)| (name.text.as_str(), value))
    }

    pub fn get(&self, name: &str) -> Result<&Value, Diagnostic> {
        let found = self.iter().find(|(own, _)| *own == name);
        found.map(|(_, value)| value).ok_or_else(|| {
            let names = || self.iter().map(|(name, _)| name);
            let hint = match self.0.is_empty() {
                true => "declare it in mas.toml, under [parameters], with the value that it has by default".into(),
                false => format!("the parameters are {}", Vec::from_iter(names()).join(", ")),
            };
            (Diagnostic::error(format!("the project has no parameter `{name}`")).hint(hint)).suggest(name, names())
        })
    }

    /// The value, if the parameter may have it.
    pub fn checked(&self, name: &str, given: &Given) -> Result<Value, Diagnostic> {
        let default = self.get(name)?;
        let (value, written) = match given {
            Given::Text(text) => (parse(text, default), text.clone()),
            Given::Value(value) => (Some(value.clone()), value.to_string()),
        };
        let Some(value) =
            value.filter(|value| kind_of(value) == kind_of(default) && is_plain(value))
        else {
            let kind = kind_of(default);
            let error = Diagnostic::error(format!(
                "the parameter `{name}` must be {kind}, not `{written}`"
            ));
            return Err(match default.is_number() && written.contains(',') {
                true => error.hint("decimals have a point; for several values, use `ragent sweep`"),
                false => error,
            });
        };
        from_json(&value)
            .map_err(|why| Diagnostic::error(format!("the parameter `{name}`: {why}")))?;
        Ok(value)
    }

    pub(super) fn set_all(&mut self, given: &[(String, Given)]) -> Vec<Diagnostic> {
        let mut errors = Vec::new();
        for (at, (name, value)) in given.iter().enumerate() {
            match self.checked(name, value) {
                _ if given[..at].iter().any(|(earlier, _)| earlier == name) => {
                    errors.push(given_twice(name))
                }
                Ok(value) => (self.0.iter_mut().filter(|(own, _)| own.text == *name))
                    .for_each(|(_, own)| *own = value.clone()),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    /// A number of agents.
    pub(super) fn count(&self, name: &Located) -> Result<u32, Diagnostic> {
        let count = self
            .get(&name.text)
            .and_then(|value| as_count(&name.text, value));
        count.map_err(|error| error.at(&name.span, "it is the number of these agents"))
    }

    /// The beliefs that every agent has, as a program.
    pub(super) fn as_beliefs(&self) -> Option<String> {
        let belief =
            |(name, value)| Some(format!("parameter({name}, {}).\n", from_json(value).ok()?));
        (!self.0.is_empty()).then(|| self.iter().filter_map(belief).collect())
    }
}

pub(crate) fn as_count(name: &str, value: &Value) -> Result<u32, Diagnostic> {
    let count = value
        .as_f64()
        .filter(|count| f64::from(*count as u32) == *count);
    count.map(|count| count as u32).ok_or_else(|| {
        Diagnostic::error(format!(
            "the parameter `{name}` counts agents, so it must be a whole number, not {value}"
        ))
    })
}

pub(crate) fn given_twice(name: &str) -> Diagnostic {
    Diagnostic::error(format!("the parameter `{name}` is set twice"))
}

fn fault_of_name(name: &str) -> Option<String> {
    let is_atom = plain_atom(name).is_some();
    let is_column = COLUMNS.contains(&name)
        || name
            .strip_prefix("value")
            .is_some_and(|rest| rest.parse::<u32>().is_ok());
    match (is_atom, is_column) {
        (false, _) => Some(format!(
            "`{name}` cannot name a parameter: start with a lower-case letter, and go on with letters, digits and `_`"
        )),
        (_, true) => Some(format!(
            "`{name}` cannot name a parameter, as it is a column of the results"
        )),
        _ => None,
    }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Bool(_) => "true or false",
        Value::Array(_) => "a list of numbers, strings, booleans and lists",
        Value::Null | Value::Object(_) => "nothing that TOML has",
    }
}

fn is_plain(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(is_plain),
        other => !other.is_null() && !other.is_object(),
    }
}

/// As in TOML, but a string needs no quotes, and `.5` is a number.
fn parse(text: &str, like: &Value) -> Option<Value> {
    let as_toml = || json_value(toml::de::DeValue::parse(text.trim()).ok()?.get_ref());
    match like {
        Value::String(_) if !text.starts_with('"') => Some(text.into()),
        Value::Number(_) => as_toml()
            .or_else(|| Some(serde_json::Number::from_f64(text.trim().parse().ok()?)?.into())),
        _ => as_toml(),
    }
}

/// What [`Given::Text`] reads as this value.
pub(crate) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) if !text.starts_with('"') => text.clone(),
        other => other.to_string(),
    }
}
