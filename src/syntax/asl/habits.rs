//! Syntax errors that come from writing Prolog or Java, and what AgentSpeak has instead.

use std::ops::Range;

use super::tokens::{Class, Token};

/// A guess at what was meant. It counts only if the clause then parses further.
pub(super) struct Habit {
    /// What is wrong.
    pub range: Range<usize>,
    pub message: String,
    /// What to write in its place, if that is all it takes.
    pub right: Option<String>,
    /// Text that parses like the right one, and the range that it covers. It is no longer than that range.
    pub stand_in: (Range<usize>, &'static str),
}

const DIFFERS: &str = "\"differs from\" is written `\\==`";
const EQUALS: &str = "\"equals\" is written `==`";
const AND: &str = "conditions are joined with `&`";
const OR: &str = "alternatives are joined with `|`";
const NOT: &str = "a condition is negated with `not`";
const ARROW: &str = "the body of a plan follows `<-`";
const BINDS: &str = "a variable gets its value with `=`";

/// What is written, what is right, a stand-in for that, and the rule.
const SPELLINGS: &[(&[&str], &str, &str, &str)] = &[
    (&["is", ":="], "=", "=", BINDS),
    (&["!=", "\\=", "<>", "!==", "=\\="], "\\==", "==", DIFFERS),
    (&["===", "=:="], "==", "==", EQUALS),
    (&["=<"], "<=", "<=", "\"at most\" is written `<=`"),
    (&["=>"], ">=", ">=", "\"at least\" is written `>=`"),
    (&["&&", "and", "AND"], "&", "&", AND),
    (&["||", "or", "OR"], "|", "|", OR),
    (&["\\+", "NOT", "Not"], "not ", "", NOT),
    (&["^"], "**", "*", "a power is written `**`"),
    (
        &["elseif", "elsif"],
        "elif",
        "elif",
        "a further case starts with `elif`",
    ),
];

/// A clause, and the token at which its parser gave up.
pub(super) struct Scene<'t> {
    pub text: &'t str,
    pub tokens: &'t [Token<'t>],
    pub at: usize,
}

impl Scene<'_> {
    /// The likeliest first.
    pub fn habits(&self) -> Vec<Habit> {
        let mut habits = Vec::new();
        habits.extend(self.comment_or_remainder());
        habits.extend(self.arrow());
        habits.extend(self.trigger());
        habits.extend(self.separator());
        // The parser may read a foreign sign as two of its own, and give up only after it.
        for at in [Some(self.at), self.at.checked_sub(1)]
            .into_iter()
            .flatten()
        {
            habits.extend(self.spelling(at));
            habits.extend(self.update(at));
        }
        // This reads as an action with an argument, up to the brace after it.
        let is_branch = |at: &usize| matches!(self.word(*at), "elseif" | "elsif");
        habits.extend(
            (0..self.at)
                .rfind(is_branch)
                .and_then(|at| self.spelling(at)),
        );
        habits
    }

    fn word(&self, at: usize) -> &str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    fn has_passed(&self, sign: &str) -> bool {
        self.tokens[..self.at].iter().any(|it| it.text == sign)
    }

    fn is_plan(&self) -> bool {
        matches!(self.word(0), "+" | "-" | "@" | "^")
    }

    fn is_in_parentheses(&self) -> bool {
        let count = |sign| {
            self.tokens[..self.at]
                .iter()
                .filter(move |it| it.text == sign)
        };
        count("(").count() > count(")").count()
    }

    fn is_in_condition(&self) -> bool {
        let has_begun = self.has_passed(":") || self.has_passed(":-");
        self.is_in_parentheses() || has_begun && !self.has_passed("<-")
    }

    fn swap(&self, at: usize, right: &str, stand_in: &'static str, rule: &str) -> Habit {
        let token = self.tokens[at];
        Habit {
            range: token.range(),
            message: format!("{rule}, not `{}`", token.text),
            right: Some(right.into()),
            stand_in: (token.range(), stand_in),
        }
    }

    fn spelling(&self, at: usize) -> Option<Habit> {
        let written = self.word(at);
        if written == "!" && at == self.at && self.is_in_condition() {
            return Some(self.swap(at, "not ", "", NOT));
        }
        let (_, right, stand_in, rule) = SPELLINGS.iter().find(|it| it.0.contains(&written))?;
        let is_spaced = self.text[self.tokens[at].end()..].starts_with(' ');
        let right = if is_spaced { right.trim_end() } else { right };
        Some(self.swap(at, right, stand_in, rule))
    }

    fn separator(&self) -> Option<Habit> {
        let next = self.tokens.get(self.at + 1);
        let ends_clause = next.is_none_or(|next| self.text[..next.start].ends_with('\n'));
        let (right, rule) = match self.word(self.at) {
            "," if self.is_in_condition() => ("&", AND),
            "," if self.has_passed("<-") => (";", "steps are separated by `;`"),
            ";" if self.is_in_condition() && !self.has_passed("<-") && !ends_clause => ("|", OR),
            "," | ";" if !self.has_passed("<-") => {
                (".", "a belief, a rule or a goal ends with `.`")
            }
            _ => return None,
        };
        Some(self.swap(self.at, right, right, rule))
    }

    fn arrow(&self) -> Option<Habit> {
        let written = self.word(self.at);
        let is_arrow = matches!(written, ":-" | "->" | "<=" | "=>" | "=");
        let has_own = self.tokens.iter().any(|token| token.text == "<-");
        if !self.is_plan() || !is_arrow {
            return None;
        }
        match (has_own, written) {
            (false, "=") => None,
            (false, "=>") if self.is_in_condition() => None,
            (false, _) => Some(self.swap(self.at, "<-", "<-", ARROW)),
            (true, ":-") => Some(self.swap(self.at, ":", ":", "the context of a plan follows `:`")),
            (true, _) => None,
        }
    }

    /// A plan that lacks its `+` or `+!`, or a rule that has a plan's arrow.
    fn trigger(&self) -> Option<Habit> {
        let first = self.tokens.first()?;
        if (first.text, self.word(1)) == ("!", "+") {
            let range = first.start..self.tokens[1].end();
            return Some(Habit {
                range: range.clone(),
                message: "a plan for a goal starts with `+!`, not `!+`".into(),
                right: Some("+!".into()),
                stand_in: (range, "+!"),
            });
        }
        let sign = self.word(self.at);
        if self.is_plan() || !matches!(sign, "<-" | ":") || self.has_passed(":-") {
            return None;
        }
        let acts = |it: &Token| {
            matches!(it.text, ";" | "!" | "+" | "?")
                || it.class == Class::Name && it.text.starts_with('.')
        };
        let has_variables = self.tokens[..self.at]
            .iter()
            .any(|it| it.class == Class::Variable);
        if sign == "<-" && has_variables && !self.tokens.iter().any(acts) {
            return Some(self.swap(self.at, ":-", ":-", "the body of a rule follows `:-`"));
        }
        let marks = if first.text == "!" { "+" } else { "+!" };
        Some(Habit {
            range: first.range(),
            message: "a plan starts with `+!` for a goal, or with `+` for a belief".into(),
            right: Some(format!("{marks}{}", first.text)),
            stand_in: (first.start..self.tokens[self.at].start, "+a"),
        })
    }

    fn comment_or_remainder(&self) -> Option<Habit> {
        let mark = self
            .tokens
            .get(self.at)
            .filter(|it| matches!(it.text, "%" | "#"))?;
        let line = self.text[mark.start..].lines().next()?;
        let is_number = |at: usize| {
            (self.tokens.get(at))
                .is_some_and(|it| matches!(it.class, Class::Number | Class::Variable))
        };
        let follows_operand =
            self.at > 0 && (is_number(self.at - 1) || self.word(self.at - 1) == ")");
        if mark.text == "%" && follows_operand && is_number(self.at + 1) {
            return Some(self.swap(self.at, " mod ", "*", "a remainder is written `mod`"));
        }
        Some(Habit {
            stand_in: (mark.start..mark.start + line.len(), ""),
            ..self.swap(self.at, "//", "", "a comment starts with `//`")
        })
    }

    /// Such as `N++` or `N += 1`.
    fn update(&self, at: usize) -> Option<Habit> {
        let variable = self.tokens[..at]
            .last()
            .filter(|it| it.class == Class::Variable)?;
        let sign = self.tokens.get(at)?;
        let (stand_in, operand) = match sign.text {
            "++" | "--" => ("=1", "1"),
            "+=" | "-=" | "*=" => ("=", ".."),
            _ => return None,
        };
        let (name, operator) = (variable.text, &sign.text[..1]);
        Some(Habit {
            range: variable.start..sign.end(),
            message: format!(
                "a variable keeps its value, so a new value needs a new name, as in `New{name} = {name} {operator} {operand}`"
            ),
            right: None,
            stand_in: (sign.range(), stand_in),
        })
    }
}
