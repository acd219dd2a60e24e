//! Jason's project files.

use std::sync::Arc;

use super::Diagnostic;
use super::words::{Words, is_word_character};
use crate::term::{Source, Span};

#[derive(Debug, Default)]
pub(crate) struct Mas2j {
    pub agents: Vec<Mas2jAgent>,
    /// The folders of `aslSourcePath`, without their quotes.
    pub source_path: Vec<Span>,
    pub class_path: Vec<Span>,
    /// Its class and its arguments, as they are written.
    pub environment: Option<(Span, Vec<Span>)>,
    /// Each other setting that names a Java class: its key, and the class.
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
    let mut reader = match Words::of(source) {
        Ok(words) => Reader {
            words,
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

struct Reader {
    words: Words,
    project: Mas2j,
    errors: Vec<Diagnostic>,
}

impl Reader {
    /// A name with its arguments.
    fn class(&mut self) -> Result<(Span, Vec<Span>), Diagnostic> {
        let (name, mut arguments) = (self.words.value("a name")?, Vec::new());
        if self.words.accept("(") {
            while !self.words.accept(")") {
                if matches!(self.words.peek(0), "" | "]" | "}") {
                    return Err(self.words.expected("`)`"));
                }
                if !self.words.accept(",") {
                    arguments.push(self.words.until(|words| words.peek(0) == ",")?);
                }
            }
        }
        Ok((name, arguments))
    }

    fn at_section_end(&self) -> bool {
        matches!(self.words.peek(0), "" | "}") || self.words.peek(1) == ":"
    }

    fn project(&mut self) -> Result<(), Diagnostic> {
        self.words.require("MAS")?;
        self.words.value("the project's name")?;
        self.words.require("{")?;
        while !self.words.accept("}") {
            let key = self.words.value("a section, such as `agents:`, or `}`")?;
            self.words.require(":")?;
            while !self.at_section_end() {
                if let Err(error) = self.entry(&key) {
                    self.errors.push(error);
                    while !self.at_section_end() && !self.words.accept(";") {
                        self.words.skip();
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
        if !self.words.peek(0).is_empty() {
            Err(self.words.expected("nothing after the project"))
        } else {
            Ok(())
        }
    }

    fn entry(&mut self, section: &Span) -> Result<(), Diagnostic> {
        if section.text() == "agents" {
            return self.agent();
        }
        let (mut value, arguments) = self.class()?;
        if self.words.accept("=") || self.words.accept("at") {
            let (other, _) = self.class()?;
            value = if section.text() == "directives" {
                other
            } else {
                value
            };
        }
        match section.text() {
            "aslSourcePath" => self.project.source_path.push(value),
            "classpath" => self.project.class_path.push(value),
            "environment" => self.project.environment = Some((value, arguments)),
            "executionControl" | "directives" => {
                self.project.classes.push((section.clone(), value))
            }
            _ => {}
        }
        self.words.accept(";");
        Ok(())
    }

    /// A source without its extension comes right after the agent's name.
    fn is_bare_source(&self, agent: &Mas2jAgent) -> bool {
        let follows_name = self.words.last().range().end <= agent.name.range().end + 1;
        follows_name && self.words.peek(0).starts_with(is_word_character) && !self.at_section_end()
    }

    fn agent(&mut self) -> Result<(), Diagnostic> {
        let name = self.words.value("an agent's name")?;
        let mut agent = Mas2jAgent {
            name,
            sources: Vec::new(),
            count: None,
            options: Vec::new(),
        };
        while !self.words.accept(";") {
            if self.words.accept("#") {
                let count = self
                    .words
                    .peek(0)
                    .parse()
                    .map_err(|_| self.words.expected("the number of agents"))?;
                agent.count = Some((count, self.words.value("a number")?));
            } else if self.words.accept("[") {
                while !self.words.accept("]") {
                    let key = self.words.value("an option or `]`")?;
                    self.words.require("=")?;
                    agent.options.push((key, self.words.value("a value")?));
                    self.words.accept(",");
                }
            } else if CLASS_KEYS.contains(&self.words.peek(0)) {
                let setting = (self.words.value("a key")?, self.class()?.0);
                self.project.classes.push(setting);
            } else if self.words.accept("at") {
                self.words.value("a host")?;
            } else if self.words.peek(0).contains(['.', '"']) || self.is_bare_source(&agent) {
                agent.sources.push(self.words.value("a file")?);
                self.words.accept(",");
            } else {
                return Err(self.words.expected("`;`"));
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
            ["my.Agent"]
        );
        let (class, arguments) = project.environment.unwrap();
        assert_eq!(class.text(), "env.Mars");
        assert_eq!(
            Vec::from_iter(arguments.iter().map(Span::text)),
            ["1", "\"x\""]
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
