//! Jason's project files.

use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while1};
use nom::character::complete::{anychar, char, none_of};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::{IResult, Parser};

use super::Diagnostic;
use crate::term::{Source, Span};

#[derive(Debug, Default)]
pub(crate) struct Mas2j {
    pub agents: Vec<Mas2jAgent>,
    /// The folders of `aslSourcePath`, without their quotes.
    pub source_path: Vec<Span>,
    /// Each setting that names a Java class: its key, and the class.
    pub classes: Vec<(Span, Span)>,
}

#[derive(Debug)]
pub(crate) struct Mas2jAgent {
    pub name: Span,
    pub sources: Vec<Span>,
    pub count: Option<(usize, Span)>,
    /// Keys and values, without quotes.
    pub options: Vec<(Span, Span)>,
}

const SECTIONS: [&str; 7] = [
    "infrastructure",
    "environment",
    "executionControl",
    "agents",
    "directives",
    "classpath",
    "aslSourcePath",
];
const CLASS_KEYS: [&str; 3] = ["agentClass", "agentArchClass", "beliefBaseClass"];

pub(crate) fn parse_mas2j(source: &Arc<Source>) -> (Mas2j, Vec<Diagnostic>) {
    let mut reader = match tokens(source) {
        Ok(tokens) => Reader {
            tokens,
            at: 0,
            source: source.clone(),
            project: Mas2j::default(),
            errors: Vec::new(),
        },
        Err(error) => return (Mas2j::default(), vec![error]),
    };
    if let Err(error) = reader.project() {
        reader.errors.push(error);
    }
    (reader.project, reader.errors)
}

fn tokens(source: &Arc<Source>) -> Result<Vec<Span>, Diagnostic> {
    let blank = || {
        let line_comment = recognize((tag("//"), take_till(|c| c == '\n')));
        alt((
            take_while1(char::is_whitespace),
            line_comment,
            recognize((tag("/*"), take_until("*/"), tag("*/"))),
        ))
    };
    let word = || {
        let character = (
            nom::combinator::not(alt((tag("//"), tag("/*")))),
            nom::character::complete::satisfy(is_word_character),
        );
        recognize(nom::multi::many1_count(character))
    };
    let string = || {
        recognize((
            char('"'),
            many0_count(alt((
                recognize((char('\\'), anychar)),
                recognize(none_of("\"\\")),
            ))),
            char('"'),
        ))
    };
    let (mut rest, mut tokens) = (source.text.as_str(), Vec::new());
    loop {
        let token: IResult<&str, (usize, &str)> = (
            many0_count(blank()),
            alt((string(), word(), recognize(anychar))),
        )
            .parse(rest);
        let Ok((after, (_, text))) = token else {
            return Ok(tokens);
        };
        let end = source.text.len() - after.len();
        let span = source.span(end - text.len()..end);
        if text == "\"" || text == "/" && after.starts_with('*') {
            let what = if text == "/" { "comment" } else { "string" };
            return Err(Diagnostic::error(format!("this {what} is never closed"))
                .at(&span, "it opens here"));
        }
        tokens.push(span);
        rest = after;
    }
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || "_./\\$-".contains(character)
}

fn unquoted(token: &Span) -> Span {
    let range = token.range();
    if token.text().starts_with('"') {
        token.source.span(range.start + 1..range.end - 1)
    } else {
        token.clone()
    }
}

struct Reader {
    tokens: Vec<Span>,
    at: usize,
    source: Arc<Source>,
    project: Mas2j,
    errors: Vec<Diagnostic>,
}

impl Reader {
    fn peek(&self, ahead: usize) -> &str {
        self.tokens.get(self.at + ahead).map_or("", Span::text)
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.peek(0) == text;
        self.at += usize::from(found);
        found
    }

    fn expected(&self, wanted: &str) -> Diagnostic {
        match self.tokens.get(self.at) {
            Some(token) => {
                Diagnostic::error(format!("expected {wanted}, found `{}`", token.text()))
                    .at(token, format!("expected {wanted}"))
                    .hint_look_alike()
            }
            None => Diagnostic::error(format!("expected {wanted}, but the file ends")).at(
                self.tokens.last().unwrap_or(&self.source.span(0..0)),
                "after this",
            ),
        }
    }

    fn require(&mut self, text: &str) -> Result<(), Diagnostic> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    /// A word or a string.
    fn value(&mut self, wanted: &str) -> Result<Span, Diagnostic> {
        if !self
            .peek(0)
            .starts_with(|c| c == '"' || is_word_character(c))
        {
            return Err(self.expected(wanted));
        }
        self.at += 1;
        Ok(unquoted(&self.tokens[self.at - 1]))
    }

    /// A name with its arguments, which nothing here uses.
    fn class(&mut self) -> Result<Span, Diagnostic> {
        let name = self.value("a name")?;
        let mut depth = usize::from(self.accept("("));
        while depth > 0 {
            match self.peek(0) {
                "" => return Err(self.expected("`)`")),
                "(" => depth += 1,
                ")" => depth -= 1,
                _ => {}
            }
            self.at += 1;
        }
        Ok(name)
    }

    fn at_section_end(&self) -> bool {
        matches!(self.peek(0), "" | "}") || self.peek(1) == ":"
    }

    fn project(&mut self) -> Result<(), Diagnostic> {
        self.require("MAS")?;
        self.value("the project's name")?;
        self.require("{")?;
        while !self.accept("}") {
            let key = self.value("a section, such as `agents:`, or `}`")?;
            self.require(":")?;
            while !self.at_section_end() {
                if let Err(error) = self.entry(&key) {
                    self.errors.push(error);
                    while !self.at_section_end() && !self.accept(";") {
                        self.at += 1;
                    }
                }
            }
            if !SECTIONS.contains(&key.text()) {
                let error = Diagnostic::error(format!("a project has no section `{}`", key.text()));
                self.errors.push(
                    error
                        .at(&key, "unknown section")
                        .suggest(key.text(), SECTIONS),
                );
            }
        }
        if self.at < self.tokens.len() {
            Err(self.expected("nothing after the project"))
        } else {
            Ok(())
        }
    }

    fn entry(&mut self, section: &Span) -> Result<(), Diagnostic> {
        if section.text() == "agents" {
            return self.agent();
        }
        let mut value = self.class()?;
        if self.accept("=") || self.accept("at") {
            let other = self.class()?;
            value = if section.text() == "directives" {
                other
            } else {
                value
            };
        }
        match section.text() {
            "aslSourcePath" => self.project.source_path.push(value),
            "environment" | "executionControl" | "directives" => {
                self.project.classes.push((section.clone(), value))
            }
            _ => {}
        }
        self.accept(";");
        Ok(())
    }

    /// A source without its extension comes right after the agent's name.
    fn is_bare_source(&self, agent: &Mas2jAgent) -> bool {
        let follows_name = self.tokens[self.at - 1].range().end <= agent.name.range().end + 1;
        follows_name && self.peek(0).starts_with(is_word_character) && !self.at_section_end()
    }

    fn agent(&mut self) -> Result<(), Diagnostic> {
        let name = self.value("an agent's name")?;
        let mut agent = Mas2jAgent {
            name,
            sources: Vec::new(),
            count: None,
            options: Vec::new(),
        };
        while !self.accept(";") {
            if self.accept("#") {
                let count = self
                    .peek(0)
                    .parse()
                    .map_err(|_| self.expected("the number of agents"))?;
                agent.count = Some((count, self.value("a number")?));
            } else if self.accept("[") {
                while !self.accept("]") {
                    let key = self.value("an option or `]`")?;
                    self.require("=")?;
                    agent.options.push((key, self.value("a value")?));
                    self.accept(",");
                }
            } else if CLASS_KEYS.contains(&self.peek(0)) {
                let setting = (self.value("a key")?, self.class()?);
                self.project.classes.push(setting);
            } else if self.accept("at") {
                self.value("a host")?;
            } else if self.peek(0).contains(['.', '"']) || self.is_bare_source(&agent) {
                agent.sources.push(self.value("a file")?);
                self.accept(",");
            } else {
                return Err(self.expected("`;`"));
            }
        }
        self.project.agents.push(agent);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_a_project_as_people_write_it() {
        let text = r#"/* old */ MAS m { infrastructure: Centralised(pool, 2) environment: env.Mars(1, "x") at "h"
            agents: a; b lib/b.asl [beliefs="x(1), y", verbose=2] agentClass my.Agent #3 at "c1"; // two
            classpath: "a.jar"; aslSourcePath: "src/asl"; "lib"; }"#;
        let (project, errors) = parse_mas2j(&Source::new("m.mas2j", text));
        assert_eq!(errors, []);
        let b = &project.agents[1];
        assert_eq!(
            (
                b.sources[0].text(),
                b.options[0].1.text(),
                b.count.as_ref().unwrap().0
            ),
            ("lib/b.asl", "x(1), y", 3)
        );
        assert_eq!(
            project
                .source_path
                .iter()
                .map(Span::text)
                .collect::<Vec<_>>(),
            ["src/asl", "lib"]
        );
        assert_eq!(
            project
                .classes
                .iter()
                .map(|(_, class)| class.text())
                .collect::<Vec<_>>(),
            ["env.Mars", "my.Agent"]
        );
    }

    #[test]
    fn goes_on_after_an_error() {
        let (project, errors) = parse_mas2j(&Source::new(
            "m.mas2j",
            "MAS m { agents: a #x; b c c; d; agent: e; }",
        ));
        let messages: Vec<_> = errors.iter().map(|error| error.message.as_str()).collect();
        assert_eq!(
            messages,
            [
                "expected the number of agents, found `x`",
                "expected `;`, found `c`",
                "a project has no section `agent`"
            ]
        );
        assert_eq!(project.agents[0].name.text(), "d");
    }
}
