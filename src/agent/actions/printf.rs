//! The part of Java's format strings that makes sense for terms.

use nom::branch::alt;
use nom::bytes::complete::take_while;
use nom::character::complete::{anychar, char, digit1};
use nom::combinator::{consumed, opt};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

use super::arguments::number;
use super::decimal::Decimal;
use super::text::Text;
use crate::agent::collections::Collections;
use crate::limits::Limits;
use crate::query::{Error, Fallible};
use crate::term::{Term, names};

/// Far wider than any line, and small enough to allocate.
const MAX_WIDTH: usize = 10_000;

/// `%[position$][flags][width][.precision]conversion`
struct Specifier<'t> {
    written: &'t str,
    position: Option<usize>,
    flags: &'t str,
    width: usize,
    precision: Option<usize>,
    conversion: char,
}

fn specifier(text: &str) -> IResult<&str, Specifier<'_>> {
    let size = || digit1.map(|digits: &str| digits.parse().unwrap_or(MAX_WIDTH).min(MAX_WIDTH));
    let parts = (
        preceded(char('%'), opt(terminated(size(), char('$')))),
        take_while(|flag| "-+ 0,#(<".contains(flag)),
        opt(size()),
        opt(preceded(char('.'), size())),
        alt((anychar, nom::combinator::success(' '))),
    );
    let (rest, (written, (position, flags, width, precision, conversion))) =
        consumed(parts).parse(text)?;
    let specifier = Specifier {
        written,
        position,
        flags,
        width: width.unwrap_or(0),
        precision,
        conversion,
    };
    Ok((rest, specifier))
}

pub(super) fn format(
    template: &str,
    args: &[Term],
    collections: &Collections,
    limits: &Limits,
) -> Fallible<String> {
    let show = |arg: &Term| Text::build(limits, |text| write_object(arg, collections, text));
    Text::build(limits, |line| write(template, args, &show, line))
}

/// What `%s` makes of an argument.
type Show<'s> = &'s dyn Fn(&Term) -> Fallible<String>;

fn write(mut rest: &str, args: &[Term], show: Show, line: &mut Text) -> Fallible<()> {
    let (mut ordinary, mut position) = (0, 0);
    while let Some(at) = rest.find('%')
        && let Ok((after, specifier)) = specifier(&rest[at..])
    {
        line.push(&rest[..at])?;
        rest = after;
        let text = match specifier.conversion {
            '%' => "%".into(),
            'n' => "\n".into(),
            _ => {
                if !specifier.has('<') {
                    ordinary += usize::from(specifier.position.is_none());
                    position = specifier.position.unwrap_or(ordinary);
                }
                let arg = position.checked_sub(1).and_then(|at| args.get(at));
                let missing = || format!("there is no argument for `{}`", specifier.written);
                specifier.convert(arg.ok_or_else(|| Error::wrong_arguments(missing()))?, show)?
            }
        };
        let padding = " ".repeat(specifier.width.saturating_sub(text.chars().count()));
        let (first, second) = match specifier.has('-') {
            true => (text, padding),
            false => (padding, text),
        };
        line.push(&first)?;
        line.push(&second)?;
    }
    line.push(rest)
}

impl Specifier<'_> {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn convert(&self, arg: &Term, show: Show) -> Fallible<String> {
        let cut = |text: String| {
            text.chars()
                .take(self.precision.unwrap_or(usize::MAX))
                .collect()
        };
        let text = match self.conversion.to_ascii_lowercase() {
            's' => cut(show(arg)?),
            'b' => cut((!arg.is_atom(&names::FALSE)).to_string()),
            'd' => self.signed(number(arg)?.trunc() + 0.0),
            'e' | 'f' | 'g' => self.signed(arg.as_number().map_or_else(|| number(arg), Ok)?),
            'x' => self.filled("", format!("{:x}", number(arg)? as i64), ""),
            _ => {
                let why = format!("`{}` is not a known format", self.written);
                return Err(Error::wrong_arguments(why));
            }
        };
        Ok(match self.conversion.is_uppercase() {
            true => text.to_uppercase(),
            false => text,
        })
    }

    fn signed(&self, value: f64) -> String {
        let (before, after) = match value.is_sign_negative() {
            _ if value.is_nan() => return "NaN".into(),
            true if self.has('(') => ("(", ")"),
            true => ("-", ""),
            false if self.has('+') => ("+", ""),
            false if self.has(' ') => (" ", ""),
            false => ("", ""),
        };
        if value.is_infinite() {
            return format!("{before}Infinity{after}");
        }
        self.filled(before, self.magnitude(Decimal::of(value.abs())), after)
    }

    fn magnitude(&self, value: Decimal) -> String {
        let places = self.precision.unwrap_or(6);
        let mut text = match self.conversion.to_ascii_lowercase() {
            'd' => value.fixed(0),
            'f' => value.fixed(places),
            'e' => value.scientific(places),
            _ => value.general(places.max(1)),
        };
        let whole = text.find(['.', 'e']).unwrap_or(text.len());
        if self.has('#') && !text.contains('.') {
            text.insert(whole, '.');
        }
        for at in (1..whole).rev().filter(|_| self.has(',')) {
            if (whole - at) % 3 == 0 {
                text.insert(at, ',');
            }
        }
        text
    }

    /// The flag `0` pads between the sign and the digits.
    fn filled(&self, before: &str, digits: String, after: &str) -> String {
        let width = if self.has('0') && !self.has('-') {
            self.width
        } else {
            0
        };
        let zeros = width.saturating_sub(before.len() + digits.len() + after.len());
        format!("{before}{}{digits}{after}", "0".repeat(zeros))
    }
}

/// A list becomes a Java list, which has spaces between its items and no quotes around its strings.
fn write_object(term: &Term, collections: &Collections, text: &mut Text) -> Fallible<()> {
    if !term.is_list() {
        return text.plain(term, collections);
    }
    text.push("[")?;
    for (at, item) in term.items().enumerate() {
        text.push(if at > 0 { ", " } else { "" })?;
        crate::term::deep(|| write_object(item, collections, text))?;
    }
    text.push("]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_as_java_does() {
        let format =
            |template, args| format(template, args, &Default::default(), &Default::default());
        let args = [2.5, -1234567.891, 0.125, 255.0].map(Term::num);
        let line = format("%.0f|%,.2f|%06.2f|%x|%1$+8.1e|%1$-5s|100%%", &args[..]).unwrap();
        assert_eq!(line, "3|-1,234,567.89|000.13|ff|+2.5e+00|2.5  |100%");
        assert_eq!(
            format("%s %s", &args[..1]).unwrap_err().message,
            "there is no argument for `%s`"
        );
    }
}
