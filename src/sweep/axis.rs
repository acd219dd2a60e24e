//! The values that one parameter takes in a sweep, as in `beta=0.1,0.2` or `people=10..50:10`.

use std::collections::HashSet;

use serde_json::Value;

use crate::project::{Given, Parameters, as_text};
use crate::syntax::Diagnostic;

const MOST_VALUES: usize = 1_000_000;
/// Beyond this a double no longer holds every whole number.
const EXACT: f64 = 9e15;

pub(crate) struct Axis {
    pub(super) name: String,
    pub(super) values: Vec<Value>,
}

impl Axis {
    pub fn parse(name: &str, text: &str, parameters: &Parameters) -> Result<Axis, Diagnostic> {
        let (is_number, mut values) = (parameters.get(name)?.is_number(), Vec::new());
        for item in items(text) {
            match item.split_once("..").filter(|_| is_number) {
                Some((first, rest)) => {
                    let (last, step) = rest.split_once(':').unwrap_or((rest, ""));
                    let range = range([first, last, step], MOST_VALUES.saturating_sub(values.len()));
                    values.extend(range.map_err(|why| {
                        Diagnostic::error(format!("the range `{item}` of `{name}` {why}"))
                            .hint("write FIRST..LAST, or FIRST..LAST:STEP; both ends are included")
                    })?);
                }
                None if item.is_empty() => {
                    return Err(Diagnostic::error(format!("a value of `{name}` is missing in `{text}`")));
                }
                None => values.push(parameters.checked(name, &Given::Text(item.into())).map_err(|error| {
                    match is_number {
                        true => error.hint("write numbers with commas between them, or a range such as 0..1:0.25"),
                        false => error,
                    }
                })?),
            }
        }
        Axis::of(name, values, parameters)
    }

    pub fn of(name: &str, values: Vec<Value>, parameters: &Parameters) -> Result<Axis, Diagnostic> {
        let mut seen = HashSet::new();
        parameters.get(name)?;
        for value in &values {
            parameters.checked(name, &Given::Value(value.clone()))?;
            if !seen.insert(
                value
                    .as_f64()
                    .map_or_else(|| value.to_string(), |it| it.to_string()),
            ) {
                return Err(Diagnostic::error(format!(
                    "`{name}` has the value {} twice",
                    as_text(value)
                )));
            }
        }
        match values.is_empty() {
            true => Err(Diagnostic::error(format!("`{name}` has no value to take"))),
            false => Ok(Axis {
                name: name.into(),
                values,
            }),
        }
    }
}

/// Splits at the commas that are outside brackets and quotes.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let is_comma = move |letter| {
        let was_escaped = std::mem::take(&mut is_escaped);
        match letter {
            _ if was_escaped => {}
            '\\' => is_escaped = is_quoted,
            '"' => is_quoted = !is_quoted,
            '[' if !is_quoted => depth += 1,
            ']' if !is_quoted => depth -= 1,
            _ => {}
        }
        letter == ',' && depth <= 0 && !is_quoted
    };
    text.split(is_comma).map(str::trim)
}

/// It counts in the smallest decimal place that is written, so that `0..1:0.1` has 0.3 and ends at 1.
/// The error completes a sentence about the range.
fn range(written: [&str; 3], most: usize) -> Result<Vec<Value>, String> {
    let (mut numbers, has_step) = ([1.0_f64; 3], !written[2].is_empty());
    for (number, text) in numbers
        .iter_mut()
        .zip(written)
        .take(2 + usize::from(has_step))
    {
        let parsed = text
            .trim()
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite());
        *number = parsed.ok_or_else(|| format!("has `{text}` where a number belongs"))?;
    }
    let places = |number: &f64| {
        number
            .to_string()
            .split_once('.')
            .map_or(0, |(_, after)| after.len())
    };
    let scale = 10_f64.powi(numbers.iter().map(places).max().unwrap_or(0) as i32);
    if numbers
        .iter()
        .any(|number| (number * scale).abs() >= EXACT || scale > 1e22)
    {
        return Err("has more digits than a number can hold".into());
    }
    let [first, last, step] = numbers.map(|number| (number * scale).round() as i64);
    if !has_step && (last - first) % step != 0 && last > first {
        return Err("needs a step".into());
    }
    if step == 0 {
        return Err("has a step of 0".into());
    }
    if (last - first).signum() == -step.signum() {
        return Err("is empty".into());
    }
    let count = (last - first) / step + 1;
    if count as usize > most {
        return Err(format!("brings the values to more than {MOST_VALUES}"));
    }
    let value = |units: i64| match scale == 1.0 {
        true => Value::from(units),
        false => Value::from(units as f64 / scale),
    };
    Ok((0..count).map(|at| value(first + at * step)).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn commas_inside_brackets_and_quotes_part_nothing() {
        let parts = Vec::from_iter(items(r#"a, [1, [2, 3]],"x,\",[", b"#));
        assert_eq!(parts, ["a", "[1, [2, 3]]", r#""x,\",[""#, "b"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_range_has_the_numbers_that_one_would_type(
            (first, step, count) in (-9999..9999_i64, -999..999_i64, 0..50_i64),
            places in 0..7,
        ) {
            prop_assume!(step != 0);
            let typed = |at: i64| format!("{}e-{places}", first + at * step);
            let values = range([&typed(0), &typed(count), &format!("{step}e-{places}")], 100).unwrap();
            let expected = Vec::from_iter((0..=count).map(|at| typed(at).parse::<f64>().ok()));
            prop_assert_eq!(Vec::from_iter(values.iter().map(Value::as_f64)), expected);
        }
    }
}
