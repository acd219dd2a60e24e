//! Where one command ends and the next begins.

use crate::term::Span;

/// The text with its comments and the insides of its strings blanked, byte for byte, and where a comment
/// that it does not close begins.
pub(super) fn bare(text: &str) -> (String, Option<usize>) {
    let (mut bare, mut closer, mut escaped) =
        (String::with_capacity(text.len()), None::<&str>, false);
    let (mut rest, mut comment_start) = (text, 0);
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        let filler = match closer {
            None if rest.starts_with("//") => Some((' ', Some("\n"))),
            None if rest.starts_with("/*") => {
                (length, comment_start) = (2, bare.len());
                Some((' ', Some("*/")))
            }
            None if letter == '"' => Some(('"', Some("\""))),
            None if letter == '\'' && !bare.ends_with(char::is_alphanumeric) => {
                Some(('"', Some("'")))
            }
            None => None,
            Some("*/") if rest.starts_with("*/") => {
                length = 2;
                Some((' ', None))
            }
            Some("*/") => Some((' ', closer)),
            Some(_) if letter == '\n' => Some(('\n', None)),
            Some("\n") => Some((' ', closer)),
            Some(quote) => Some(('"', closer.filter(|_| escaped || !rest.starts_with(quote)))),
        };
        escaped = letter == '\\' && !escaped;
        match filler {
            Some((blank, next)) => {
                bare.extend(std::iter::repeat_n(blank, length));
                closer = next;
            }
            None => bare.push(letter),
        }
        rest = &rest[length..];
    }
    (bare, (closer == Some("*/")).then_some(comment_start))
}

/// The length of the name in a leading `name:`.
pub(crate) fn address_length(text: &str) -> Option<usize> {
    let length = text.find(|c: char| !c.is_alphanumeric() && !"_-.".contains(c))?;
    let after = &text[length..];
    let is_address =
        after.starts_with(':') && !after.starts_with("::") && !after.starts_with(":- ");
    (is_address && text.starts_with(char::is_alphanumeric)).then_some(length)
}

/// Whether a line begins something new, whatever came before it.
pub(crate) fn starts_entry(line: &str) -> bool {
    let is_command = line
        .trim_start()
        .strip_prefix(':')
        .is_some_and(|name| name.starts_with(char::is_alphabetic));
    is_command || address_length(line).is_some()
}

const OPERATORS: [&str; 7] = ["&", "|", ",", ";", "<-", ":-", " :"];

/// Whether more lines belong to this text: a bracket or comment is open, it ends in an operator, or a plan lacks its period.
pub(crate) fn is_unfinished(text: &str) -> bool {
    let ends_in_operator = |code: &str| OPERATORS.iter().any(|end| code.ends_with(end));
    // In a long plan the last line mostly tells, and reading all of it again for each line would be quadratic.
    if let Some((_, last)) = text.trim_end().rsplit_once('\n')
        && !text.trim_start().starts_with([':', '/'])
        && !last.contains("*/")
        && ends_in_operator(bare(last).0.trim_end())
    {
        return true;
    }
    let (bare, None) = bare(text) else {
        return true;
    };
    let text = bare.trim();
    let takes_words = [":test", ":load", ":save", ":help"]
        .iter()
        .any(|name| text.starts_with(name));
    let code = text[address_length(text).map_or(0, |length| length + 1)..].trim_start();
    let is_plan = !code.starts_with(':')
        && (["@", "+!", "-!", "+?", "^!"]
            .iter()
            .any(|start| code.starts_with(start))
            || code.contains("<-"));
    let count = |brackets: [char; 3]| code.matches(brackets).count();
    !takes_words
        && (count(['(', '[', '{']) > count([')', ']', '}'])
            || ends_in_operator(code)
            || is_plan && !code.ends_with('.'))
}

/// Cuts a file into commands, some of several lines.
pub(crate) fn entries(file: &Span) -> Vec<Span> {
    let (text, mut entries) = (file.text(), Vec::<std::ops::Range<usize>>::new());
    let (mut start, mut is_open, mut is_in_comment) = (0, false, false);
    for line in text.split_inclusive('\n') {
        let range = start..start + line.len();
        start = range.end;
        let goes_on = ["<-", ": ", "&", "|"]
            .iter()
            .any(|lead| line.trim_start().starts_with(lead));
        match entries.last_mut() {
            Some(last) if is_in_comment => last.end = range.end,
            Some(last) if goes_on || is_open && !starts_entry(line) => last.end = range.end,
            _ => entries.push(range),
        }
        if line.contains("/*") || line.contains("*/") {
            is_in_comment =
                (entries.last()).is_some_and(|last| bare(&text[last.clone()]).1.is_some());
        }
        is_open = !line.trim().is_empty()
            && entries
                .last()
                .is_some_and(|last| is_unfinished(&text[last.clone()]));
    }
    entries
        .into_iter()
        .map(|range| file.source.span(range))
        .collect()
}
