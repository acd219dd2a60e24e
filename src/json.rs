//! Terms as plain JSON, for HTTP and for the Python toolkit's messages.
//!
//! Their readers expect no atoms or structures. These go out as their text, so the mapping loses something,
//! unlike that for environments.

use std::collections::BTreeMap;
use std::io::Write;

use serde_json::value::RawValue;

use crate::syntax::asl::{Options, loose_text, parse_term};
use crate::term::{Kind, Sym, Term, names};

pub(crate) const MAX_DEPTH: u32 = 64;

pub(crate) fn too_deep() -> String {
    format!("it is nested more than {MAX_DEPTH} deep")
}

pub(crate) fn write_text(text: &str, out: &mut Vec<u8>) {
    // Writing to a vector cannot fail.
    let _ = serde_json::to_writer(out, text);
}

/// The pairs of `object([[Name, Value], ..])`.
fn members(term: &Term) -> Option<Vec<(&str, &Term)>> {
    let is_proper = |list: &Term| list.is_list() && *list.end() == Term::Nil;
    let [pairs] = term.args() else { return None };
    if term.name()?.as_str() != "object"
        || !term.as_compound()?.is_plain
        || term.is_negated()
        || !is_proper(pairs)
    {
        return None;
    }
    let member = |pair| match Term::items(pair).collect::<Vec<_>>()[..] {
        [name, value] if is_proper(pair) => Some((name.as_str()?, value)),
        _ => None,
    };
    pairs.items().map(member).collect()
}

pub(crate) fn write(term: &Term, is_key: bool, out: &mut Vec<u8>) -> Result<(), String> {
    let start = out.len();
    write_nested(term, 0, out)?;
    match out[start] {
        b'[' | b'{' if is_key => Err("a key cannot be a list or an object".into()),
        _ => Ok(()),
    }
}

fn write_nested(term: &Term, depth: u32, out: &mut Vec<u8>) -> Result<(), String> {
    let mut write_all = |brackets: &[u8; 2], entries: Vec<(Option<&str>, &Term)>| {
        out.push(brackets[0]);
        for (at, (name, value)) in entries.into_iter().enumerate() {
            out.extend((at > 0).then_some(b','));
            if let Some(name) = name {
                write_text(name, out);
                out.push(b':');
            }
            write_nested(value, depth + 1, out)?;
        }
        out.push(brackets[1]);
        Ok(())
    };
    if depth > MAX_DEPTH {
        return Err(too_deep());
    } else if term.is_list() && *term.end() == Term::Nil {
        return write_all(b"[]", term.items().map(|item| (None, item)).collect());
    } else if let Some(members) = members(term) {
        return write_all(
            b"{}",
            members
                .into_iter()
                .map(|(name, value)| (Some(name), value))
                .collect(),
        );
    }
    match term {
        Term::Num(number) => match number.get() {
            number if !number.is_finite() => return Err(format!("JSON has no number {term}")),
            number if number as i32 as f64 == number => drop(write!(out, "{}", number as i32)),
            // All the digits, so that a reader with whole numbers of any size gets the same number.
            number if number.fract() == 0.0 => drop(write!(out, "{number:.0}")),
            number => drop(write!(out, "{number:?}")),
        },
        Term::Str(text) => write_text(text.as_str(), out),
        Term::Atom(name) if ["true", "false", "null"].contains(&name.as_str()) => {
            out.extend(name.as_str().bytes())
        }
        _ => write_text(&term.to_string(), out),
    }
    Ok(())
}

/// With `read_terms`, a string that is just how an atom or a structure prints becomes that term.
pub(crate) fn read(json: &str, is_key: bool, read_terms: bool) -> Result<Term, String> {
    match json.as_bytes().first() {
        Some(b'[' | b'{') if is_key => Err("a key cannot be an array or an object".into()),
        Some(b'-' | b'0'..=b'9') => number(json, is_key),
        _ => read_nested(json, 0, read_terms),
    }
}

fn read_nested(json: &str, depth: u32, read_terms: bool) -> Result<Term, String> {
    let inner = |value: &RawValue| read_nested(value.get(), depth + 1, read_terms);
    let bad = |why: serde_json::Error| why.to_string();
    match json.as_bytes().first() {
        _ if depth > MAX_DEPTH => Err(too_deep()),
        Some(b'"') => {
            let text: String = serde_json::from_str(json).map_err(bad)?;
            Ok(read_terms
                .then(|| printed_as(&text))
                .flatten()
                .unwrap_or_else(|| Term::string(text)))
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(json).map_err(bad)?;
            items
                .into_iter()
                .map(inner)
                .collect::<Result<Vec<_>, _>>()
                .map(Term::list)
        }
        Some(b'{') => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).map_err(bad)?;
            let pair = |(name, value)| Ok(Term::list([Term::string(name), inner(value)?]));
            let pairs = members
                .into_iter()
                .map(pair)
                .collect::<Result<Vec<_>, String>>()?;
            Ok(Term::structure(&Sym::new("object"), [Term::list(pairs)]))
        }
        Some(b't' | b'f' | b'n') => Ok(Term::atom(json)),
        _ => number(json, false),
    }
}

/// A fraction is taken as the nearest number, as in Python, unless it is a key.
fn number(json: &str, is_key: bool) -> Result<Term, String> {
    let digits = |text: &str| -> String {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').into()
    };
    let is_whole = !json.contains(['.', 'e', 'E']);
    let is_exact = |value: &f64| match is_whole {
        _ if !value.is_finite() => false,
        true => json.len() <= 15 || format!("{value:.0}") == json,
        false => !is_key || digits(&format!("{value:e}")) == digits(json),
    };
    let value = json.parse().ok().filter(is_exact);
    value
        .map(Term::num)
        .ok_or_else(|| format!("the number {json:.40} cannot be kept exactly; send it as a string"))
}

/// The atom or structure that goes out as this string. It is data: nothing in it is computed or run.
pub(crate) fn printed_as(text: &str) -> Option<Term> {
    let is_name = |text: &str| {
        text.chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let starts_well =
        text.starts_with(|first: char| first.is_lowercase() || ['\'', '~'].contains(&first));
    if !starts_well || !(is_name(text) || text.ends_with([')', ']', '\''])) {
        return None;
    }
    let options = Options {
        max_nesting: MAX_DEPTH,
        ..Options::default()
    };
    let term = parse_term(&loose_text("text", text), &options).ok()?.term;
    let mut is_data = term.is_ground()
        && term.is_literal()
        && !term.is_atom(&names::TRUE)
        && !term.is_atom(&names::FALSE);
    term.walk(|part| {
        is_data &=
            part.kind().is_none_or(|kind| kind == Kind::Literal) && !part.is_internal_action();
        is_data
    });
    (is_data && text != "null" && members(&term).is_none() && term.to_string() == text)
        .then_some(term)
}

/// Whether `own`, sent out and repeated by its receiver, would be read as `heard`.
pub(crate) fn comes_back_as(own: &Term, heard: &Term, read_terms: bool) -> bool {
    let mut json = Vec::new();
    write(own, false, &mut json).is_ok()
        && read(&String::from_utf8_lossy(&json), false, read_terms).as_ref() == Ok(heard)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(term: &Term) -> String {
        let mut json = Vec::new();
        write(term, false, &mut json).unwrap();
        String::from_utf8(json).unwrap()
    }

    #[test]
    fn json_comes_back_the_same() {
        for json in [
            r#"[1,-2.5,1e-7,9007199254740992,100000000000000000000,true,null,"é\n\"","true","item(1)",[]]"#,
            r#"{"a":{"b":[false]},"c":{}}"#,
        ] {
            for read_terms in [false, true] {
                assert_eq!(written(&read(json, false, read_terms).unwrap()), json);
            }
        }
    }

    #[test]
    fn numbers_are_not_rounded() {
        for json in [
            "9007199254740993",
            "-18446744073709551617",
            "1e999",
            "[9007199254740993]",
        ] {
            assert!(read(json, false, false).is_err(), "{json}");
        }
        for key in [
            "9007199254740993.0",
            "0.10000000000000000001",
            "1e-999",
            "[1]",
        ] {
            assert!(read(key, true, false).is_err(), "{key}");
        }
        for (key, value) in [("7.0", 7.0), ("0.1", 0.1), ("25e-1", 2.5), ("-0", 0.0)] {
            assert_eq!(read(key, true, false), Ok(Term::num(value)));
        }
    }

    #[test]
    fn only_plain_data_is_read_as_a_term() {
        for text in ["book", "item(3,\"a\")", "~p[k]"] {
            assert_eq!(
                printed_as(text).map(|term| term.to_string()).as_deref(),
                Some(text)
            );
        }
        for text in [
            "Book",
            "a b",
            "f(X)",
            "f(1+2)",
            "f( 1)",
            ".stopMAS",
            "f(.stopMAS)",
            "f({+!a})",
            "true",
            "",
        ] {
            assert_eq!(printed_as(text), None, "{text}");
        }
    }
}
