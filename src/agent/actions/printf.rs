//! The part of Java's format strings that makes sense for terms.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::arguments::number;
use crate::query::{Error, Fallible};
use crate::term::Term;

/// Far wider than any line, and small enough to allocate.
const MAX_WIDTH: usize = 10_000;

pub(super) fn format(template: &str, args: &[Term]) -> Fallible<String> {
    static SPECIFIER: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"%(?:(\d+)\$)?([-+ 0,#]*)(\d+)?(?:\.(\d+))?(.?)").ok());
    let (mut line, mut copied, mut next) = (String::new(), 0, 0);
    for found in SPECIFIER
        .iter()
        .flat_map(|specifier| specifier.captures_iter(template))
    {
        let whole = found.get(0).map_or(0..0, |whole| whole.range());
        line.push_str(&template[copied..whole.start]);
        copied = whole.end;
        match &found[5] {
            "%" => line.push('%'),
            "n" => line.push('\n'),
            _ => {
                next += usize::from(found.get(1).is_none());
                let position = size(&found, 1).unwrap_or(next);
                let arg = position.checked_sub(1).and_then(|at| args.get(at));
                line.push_str(&convert(
                    &found,
                    arg.ok_or_else(|| {
                        Error::wrong_arguments(format!("there is no argument for `{}`", &found[0]))
                    })?,
                )?);
            }
        }
    }
    Ok(line + &template[copied..])
}

fn size(found: &Captures, group: usize) -> Option<usize> {
    found
        .get(group)
        .map(|digits| digits.as_str().parse().unwrap_or(MAX_WIDTH).min(MAX_WIDTH))
}

fn convert(found: &Captures, arg: &Term) -> Fallible<String> {
    let (flags, precision, conversion) = (&found[2], size(found, 4), &found[5]);
    let digits = precision.unwrap_or(6);
    let mut text = match conversion.to_lowercase().as_str() {
        "s" | "b" => arg
            .to_plain()
            .chars()
            .take(precision.unwrap_or(usize::MAX))
            .collect(),
        "d" => fixed(number(arg)?.trunc(), 0),
        "f" | "g" => fixed(number(arg)?, digits),
        "x" => format!("{:x}", number(arg)? as i64),
        "e" => {
            let text = format!("{:.digits$e}", number(arg)?);
            text.split_once('e')
                .map_or(text.clone(), |(mantissa, power)| {
                    format!("{mantissa}e{:+03}", power.parse::<i32>().unwrap_or(0))
                })
        }
        _ => {
            return Err(Error::wrong_arguments(format!(
                "`{}` is not a known format",
                &found[0]
            )));
        }
    };
    let is_numeric = !matches!(conversion, "s" | "S" | "b" | "B");
    if is_numeric && flags.contains(',') {
        let start = usize::from(text.starts_with('-'));
        let end = text.find('.').unwrap_or(text.len());
        (start + 1..end)
            .rev()
            .filter(|at| (end - at) % 3 == 0)
            .for_each(|at| text.insert(at, ','));
    }
    if is_numeric
        && !text.starts_with('-')
        && let Some(sign) = flags.chars().find(|flag| "+ ".contains(*flag))
    {
        text.insert(0, sign);
    }
    if conversion.starts_with(char::is_uppercase) {
        text = text.to_uppercase();
    }
    let padding = size(found, 3)
        .unwrap_or(0)
        .saturating_sub(text.chars().count());
    match flags {
        _ if flags.contains('-') => text.push_str(&" ".repeat(padding)),
        _ if flags.contains('0') && is_numeric => text.insert_str(
            usize::from(text.starts_with(['-', '+', ' '])),
            &"0".repeat(padding),
        ),
        _ => text.insert_str(0, &" ".repeat(padding)),
    }
    Ok(text)
}

/// Java rounds a written half away from zero; Rust goes by the binary value, and ties to even.
fn fixed(value: f64, digits: usize) -> String {
    let written = value.to_string();
    let is_half = written
        .split_once('.')
        .is_some_and(|(_, fraction)| fraction.len() == digits + 1 && fraction.ends_with('5'));
    let value = if is_half {
        value + value.signum() * 10_f64.powi(-(digits as i32) - 1)
    } else {
        value
    };
    format!("{value:.digits$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_as_java_does() {
        let args = [2.5, -1234567.891, 0.125, 255.0].map(Term::num);
        let line = format("%.0f|%,.2f|%06.2f|%x|%1$+8.1e|%1$-5s|100%%", &args).unwrap();
        assert_eq!(line, "3|-1,234,567.89|000.13|ff|+2.5e+00|2.5  |100%");
        assert_eq!(
            format("%s %s", &args[..1]).unwrap_err().message,
            "there is no argument for `%s`"
        );
    }
}
