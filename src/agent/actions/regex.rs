//! Java's regular expressions and replacement strings.

use std::cell::RefCell;
use std::rc::Rc;

use fancy_regex::{Captures, Regex};

use super::text::Text;
use crate::query::{Error, Fallible};

/// Compiling costs far more than matching, and a program uses the same few patterns over and over.
const REMEMBERED: usize = 16;

pub(super) fn compile(pattern: &str) -> Fallible<Rc<Regex>> {
    thread_local!(static RECENT: RefCell<Vec<(String, Rc<Regex>)>> = const { RefCell::new(Vec::new()) });
    RECENT.with_borrow_mut(|recent| {
        if let Some((_, regex)) = recent.iter().find(|(known, _)| known == pattern) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(Regex::new(&translated(pattern)).map_err(|why| {
            Error::wrong_arguments(format!("`{pattern}` is no regular expression: {why}"))
        })?);
        recent.truncate(REMEMBERED - 1);
        recent.insert(0, (pattern.into(), regex.clone()));
        Ok(regex)
    })
}

/// Rewrites what Java spells or means differently. Its classes such as `\w` hold only ASCII.
fn translated(pattern: &str) -> String {
    let (mut result, mut rest) = (String::new(), pattern);
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let mut characters = after.chars();
        let escaped = characters.next();
        rest = characters.as_str();
        let negation = if escaped.is_some_and(char::is_uppercase) {
            "^"
        } else {
            ""
        };
        let class = match escaped.map(|escaped| escaped.to_ascii_lowercase()) {
            Some('d') => Some("digit"),
            Some('w') => Some("word"),
            Some('s') => Some("space"),
            Some('h') => Some("blank"),
            Some('p') if let Some((class, after)) = posix_class(rest) => {
                rest = after;
                Some(class)
            }
            _ => None,
        };
        match (class, escaped) {
            (Some(class), _) => result.push_str(&format!("[[:{negation}{class}:]]")),
            (_, Some('Q')) => {
                let quoted;
                (quoted, rest) = rest.split_once("\\E").unwrap_or((rest, ""));
                result.push_str(&fancy_regex::escape(quoted));
            }
            // These would be the edges of a word.
            (_, Some(plain @ ('<' | '>'))) => result.push(plain),
            _ => result.extend(['\\'].into_iter().chain(escaped)),
        }
    }
    result + rest
}

/// Reads `{Alpha}` and its kin.
fn posix_class(text: &str) -> Option<(&'static str, &str)> {
    const CLASSES: [&str; 13] = [
        "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
        "space", "upper", "xdigit",
    ];
    let (name, rest) = text.strip_prefix('{')?.split_once('}')?;
    let mut classes = CLASSES.into_iter();
    Some((
        classes.find(|class| class.eq_ignore_ascii_case(name))?,
        rest,
    ))
}

pub(super) fn is_match(regex: &Regex, text: &str) -> Fallible<bool> {
    regex.is_match(text).map_err(gave_up)
}

fn gave_up(why: fancy_regex::Error) -> Box<Error> {
    Error::wrong_arguments(format!("the regular expression gave up: {why}"))
}

/// Unlike the library's own, this also takes an empty match right after another match, as Java does.
pub(super) fn replace_all(
    regex: &Regex,
    text: &str,
    replacement: &str,
    result: &mut Text,
) -> Fallible<()> {
    let (mut copied, mut from) = (0, 0);
    while from <= text.len()
        && let Some(groups) = regex.captures_from_pos(text, from).map_err(gave_up)?
        && let Some(found) = groups.get(0)
    {
        result.push(&text[copied..found.start()])?;
        expand(replacement, &groups, result)?;
        copied = found.end();
        let next = text[copied..].chars().next().map_or(1, char::len_utf8);
        from = copied + if found.range().is_empty() { next } else { 0 };
    }
    result.push(&text[copied..])
}

/// `$1` and `${name}` are groups, and a backslash takes the next character as it is. So does `$` with `$`.
fn expand(replacement: &str, groups: &Captures<str>, result: &mut Text) -> Fallible<()> {
    let mut rest = replacement;
    while let Some(at) = rest.find(['$', '\\']) {
        result.push(&rest[..at])?;
        let (is_dollar, after) = (rest[at..].starts_with('$'), &rest[at + 1..]);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let group;
        (group, rest) = if is_dollar && digits > 0 {
            // A number takes as many digits as still name a group.
            let number = |length: usize| after[..length].parse().unwrap_or(usize::MAX);
            let length = (2..=digits).rfind(|&length| number(length) < groups.len());
            let length = length.unwrap_or(1);
            (groups.get(number(length)), &after[length..])
        } else if is_dollar
            && let Some((name, after)) = after.strip_prefix('{').and_then(|it| it.split_once('}'))
        {
            let numbered = name.parse().ok().and_then(|number| groups.get(number));
            (groups.name(name).or(numbered), after)
        } else {
            let escaped = after
                .chars()
                .next()
                .filter(|next| !is_dollar || *next == '$');
            let plain = escaped.unwrap_or(if is_dollar { '$' } else { '\\' });
            result.write(|out| out.write_char(plain))?;
            (None, &after[escaped.map_or(0, char::len_utf8)..])
        };
        result.push(group.map_or("", |group| group.as_str()))?;
    }
    result.push(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(text: &str, pattern: &str, replacement: &str) -> String {
        try_to_replace(text, pattern, replacement).unwrap()
    }

    fn try_to_replace(text: &str, pattern: &str, replacement: &str) -> Fallible<String> {
        let regex = compile(pattern)?;
        Text::build(&Default::default(), |out| {
            replace_all(&regex, text, replacement, out)
        })
    }

    #[test]
    fn classes_and_quotes_are_those_of_java() {
        assert_eq!(replaced("é1 ٣_", r"[\w]", "x"), "éx ٣x");
        assert_eq!(replaced("é1 ٣_", r"\D", "x"), "x1xxx");
        assert_eq!(replaced("a,É!b", r"\p{Punct}|\p{Lu}", ""), "ab");
        assert_eq!(replaced("a.b*axb*<", r"\Qa.b*\E|\<", "-"), "-axb*-");
    }

    #[test]
    fn a_replacement_is_read_as_java_reads_it() {
        assert_eq!(replaced("ab", "(a)(?<n>b)", r"$2_$11${n}\$1$$"), "b_a1b$1$");
        assert_eq!(replaced("baaa", "a*", "-"), "-b--");
    }

    #[test]
    fn a_search_that_explodes_is_an_error() {
        let error = try_to_replace(&"a".repeat(60), "(a*)*(?=b)\\1c", "").unwrap_err();
        assert!(error.message.contains("gave up"), "{}", error.message);
    }
}
