//! Terms as JSON, for child processes. Nothing is lost either way.

use serde_json::{Map, Value, json};

use crate::syntax::asl::{Options, loose_text, parse_term};
use crate::term::{Args, Bindings, Sym, Term, deep, names};

/// JSON readers and writers recurse, so deeper terms travel as text.
const MAX_DEPTH: u32 = 40;

pub(crate) fn to_json(term: &Term) -> Value {
    convert(term, 0, false)
}

/// Java environments compare actions with terms that they have parsed, variables and all.
pub(super) fn to_json_with_names(term: &Term) -> Value {
    convert(term, 0, true)
}

fn convert(term: &Term, depth: u32, has_names: bool) -> Value {
    let all = |terms: &mut dyn Iterator<Item = &Term>| {
        Value::Array(
            terms
                .map(|term| convert(term, depth + 1, has_names))
                .collect(),
        )
    };
    match term {
        _ if let Some(number) = term.as_number().filter(|number| number.is_finite()) => {
            if number.fract() == 0.0 && number.abs() < 9e15 {
                json!(number as i64)
            } else {
                json!(number)
            }
        }
        Term::Str(text) => json!(text.as_str()),
        Term::Var(var) if has_names && var.name().as_str().starts_with(char::is_uppercase) => {
            json!({ "var": var.index(), "as": var.name().as_str() })
        }
        Term::Var(var) => json!({ "var": var.index() }),
        Term::Atom(name) if *name == names::TRUE || *name == names::FALSE => {
            json!(*name == names::TRUE)
        }
        _ if depth < MAX_DEPTH && term.is_list() && *term.end() == Term::Nil => {
            all(&mut term.items())
        }
        _ if depth < MAX_DEPTH
            && term.is_literal()
            && term.namespace().is_none()
            && *term.annots().end() == Term::Nil =>
        {
            let sign = if term.is_negated() { "~" } else { "" };
            let mut object = json!({ "name": format!("{sign}{}", term.name().map_or("", Sym::as_str)), "args": all(&mut term.args().iter()) });
            if *term.annots() != Term::Nil {
                object["annots"] = all(&mut term.annots().items());
            }
            object
        }
        _ => json!({ "text": term.readable().to_string() }),
    }
}

pub(crate) fn from_json(value: &Value) -> Result<Term, String> {
    deep(|| match value {
        Value::Bool(truth) => Ok(Term::boolean(*truth)),
        Value::Number(number) => match (number.as_f64(), number.as_i128()) {
            (Some(near), whole) if whole.is_none_or(|whole| near as i128 == whole) => {
                Ok(Term::num(near))
            }
            _ => Err(format!(
                "{number} cannot be kept exactly; send it as a string"
            )),
        },
        Value::String(text) => Ok(Term::string(text.as_str())),
        Value::Array(items) => items
            .iter()
            .map(from_json)
            .collect::<Result<Vec<_>, _>>()
            .map(Term::list),
        Value::Object(object) => from_object(object),
        Value::Null => Err("null is not a term".into()),
    })
}

/// A call, with the arguments of one of its solutions.
pub(super) fn instance_of(call: &Term, answer: &[Value]) -> Result<Term, String> {
    check_arity(call, answer)?;
    let args = answer.iter().map(from_json).collect::<Result<Args, _>>()?;
    Ok(call.edited(|call| call.args = args))
}

pub(super) fn check_arity(call: &Term, answer: &[Value]) -> Result<(), String> {
    let (given, wanted) = (answer.len(), call.args().len());
    match given == wanted {
        true => Ok(()),
        false => Err(format!(
            "an answer has {given} arguments, and the call {wanted}"
        )),
    }
}

fn from_object(object: &Map<String, Value>) -> Result<Term, String> {
    let list = |key: &str| match object
        .get(key)
        .map(from_json)
        .transpose()?
        .unwrap_or_default()
    {
        list if list.is_list() => Ok(list),
        _ => Err(format!("`{key}` must be an array")),
    };
    if let Some(text) = object.get("text").and_then(Value::as_str) {
        return parse(text);
    }
    if let Some(index) = object
        .get("var")
        .and_then(Value::as_u64)
        .filter(|&index| index < 1 << 20)
    {
        return Ok(Term::var(index as u32));
    }
    let written = object
        .get("name")
        .and_then(Value::as_str)
        .ok_or("an object needs `name`, `var` or `text` to be a term")?;
    let head = match object.get("any_name") {
        // Java may make an atom of any text.
        Some(sign) => Some(Term::atom(written).edited(|it| it.negated = sign == "~")),
        _ => plain_atom(written).or_else(|| parse(written).ok()),
    };
    let head = head.filter(|head| head.is_literal() && head.args().is_empty());
    let head = head.ok_or_else(|| {
        format!("`{written}` is not a name; names start with a lower-case letter, or are in single quotes")
    })?;
    let (args, annots) = (list("args")?, list("annots")?);
    Ok(head.edited(|literal| {
        literal.args = args.items().cloned().collect();
        literal.set_annots(annots);
    }))
}

/// Most names need no parser.
pub(crate) fn plain_atom(name: &str) -> Option<Term> {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_plain.then(|| Term::Atom(Sym::new(name)))
}

/// AgentSpeak text, with its arithmetic worked out.
pub(crate) fn parse(text: &str) -> Result<Term, String> {
    let term = parse_term(&loose_text("text", text), &Options::default())
        .map_err(|error| format!("`{text}`: {}", error.message))?
        .term;
    let mut bindings = Bindings::default();
    bindings.allocate(term.var_count());
    let value = bindings.export(&term, 0);
    if bindings.is_faulted() {
        Err(format!("`{text}` has no value"))
    } else {
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_term_comes_back_the_same() {
        let nested = format!("{}a{}", "f(".repeat(200), ")".repeat(200));
        for text in [
            "~p(1, 2.5, \"é\\n\", [true, 'A b'])[k(1)]",
            "m::q(a & b, 1/0, -1/0, 1e300)",
            "[a|T]",
            "f(X, Y, X)",
            &nested,
        ] {
            let term = parse(text).unwrap();
            assert_eq!(
                from_json(&serde_json::from_str(&to_json(&term).to_string()).unwrap()),
                Ok(term)
            );
        }
    }

    #[test]
    fn what_cannot_be_a_term_is_refused() {
        for text in [
            "null",
            "9007199254740993",
            r#"{"name": "Big"}"#,
            r#"{"name": "f", "args": 1}"#,
            "{}",
        ] {
            assert!(
                from_json(&serde_json::from_str(text).unwrap()).is_err(),
                "{text}"
            );
        }
    }
}
