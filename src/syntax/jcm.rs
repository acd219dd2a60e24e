//! JaCaMo's project files. Values are parted by commas or by the ends of lines.

use std::sync::Arc;

use super::Diagnostic;
use super::words::Words;
use crate::term::{Source, Span};

#[derive(Default)]
pub(crate) struct Jcm {
    pub uses: Vec<Span>,
    pub agents: Vec<JcmAgent>,
    /// Each workspace, organisation and institution: that word, and its name.
    pub parts: Vec<(Span, Span)>,
    pub settings: Vec<Setting>,
}

pub(crate) struct JcmAgent {
    pub name: Span,
    pub sources: Vec<Span>,
    pub settings: Vec<Setting>,
}

/// A key with its values, as they are written.
pub(crate) type Setting = (Span, Vec<Span>);

const PARTS: [&str; 3] = ["workspace", "organisation", "institution"];

/// The first error ends the reading.
pub(crate) fn parse_jcm(source: &Arc<Source>) -> Result<Jcm, Diagnostic> {
    let (words, mut project) = (&mut Words::of(source)?, Jcm::default());
    words.require("mas")?;
    words.value("the project's name")?;
    if words.accept("uses") {
        project.uses = files(words)?;
    }
    words.require("{")?;
    while !words.accept("}") {
        entry(words, &mut project)?;
    }
    match words.peek(0) {
        "" => Ok(project),
        _ => Err(words.expected("nothing after the project")),
    }
}

fn entry(words: &mut Words, project: &mut Jcm) -> Result<(), Diagnostic> {
    match words.peek(0) {
        "agent" => project.agents.push(agent(words)?),
        "node" => drop(words.until(Words::starts_line)?),
        "uses" if words.peek(1) == "package" => words.skip(),
        part if PARTS.contains(&part) => {
            project
                .parts
                .push((words.value("a word")?, words.value("a name")?));
            if words.accept(":") {
                words.value("a file")?;
            }
            if words.peek(0) != "{" {
                return Err(words.expected("`{`"));
            }
            words.skip_group()?;
        }
        _ if is_key(words) => project.settings.push(setting(words)?),
        other => {
            let error = words.expected("`agent`, a setting such as `asl-path:`, or `}`");
            return Err(error.suggest(other, PARTS.into_iter().chain(["agent"])));
        }
    }
    Ok(())
}

fn files(words: &mut Words) -> Result<Vec<Span>, Diagnostic> {
    let mut files = vec![words.value("a file")?];
    while words.accept(",") {
        files.push(words.value("a file")?);
    }
    Ok(files)
}

fn agent(words: &mut Words) -> Result<JcmAgent, Diagnostic> {
    words.skip();
    let mut agent = JcmAgent {
        name: words.value("an agent's name")?,
        sources: Vec::new(),
        settings: Vec::new(),
    };
    if words.accept(":") {
        agent.sources = files(words)?;
    }
    if words.accept("{") {
        while !words.accept("}") {
            if !is_key(words) {
                return Err(words.expected("a setting such as `beliefs:`, or `}`"));
            }
            agent.settings.push(setting(words)?);
        }
    }
    Ok(agent)
}

/// `name::literal` is a value.
fn is_key(words: &Words) -> bool {
    words.peek(1) == ":" && words.peek(2) != ":"
}

fn setting(words: &mut Words) -> Result<Setting, Diagnostic> {
    let (key, mut values) = (words.value("a setting")?, Vec::new());
    words.skip();
    let starts_entry = |words: &Words| {
        let is_keyword =
            PARTS.contains(&words.peek(0)) || ["agent", "node", "uses"].contains(&words.peek(0));
        is_keyword
            && words.peek(1).starts_with(char::is_alphabetic)
            && key.text() != "beliefs"
            && key.text() != "goals"
    };
    while !matches!(words.peek(0), "" | "}") && !is_key(words) && !starts_entry(words) {
        if !words.accept(",") {
            // A key on the same line follows a word or a bracket, never the colons of a namespace.
            let is_end = |words: &Words| {
                words.peek(0) == "," || words.starts_line() || is_key(words) && words.peek(0) != ":"
            };
            values.push(words.until(is_end)?);
        }
    }
    Ok((key, values))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(settings: &[Setting]) -> Vec<String> {
        let text = |(key, values): &Setting| {
            let values = Vec::from_iter(values.iter().map(Span::text));
            format!("{}={}", key.text(), values.join("|"))
        };
        settings.iter().map(text).collect()
    }

    #[test]
    fn values_are_parted_by_commas_and_lines() {
        let text = r#"/* x */ mas m uses a, "b c.jcm" {
            agent bob: inc/b.asl { beliefs: p(1,
                  "a, b"), ns::q // why
                ~r[k]
              instances: x, y goals: g }
            agent ann
            workspace w { artifact c: a.B(1) { focused-by: bob } }
            asl-path: src/agt
                      "my lib"
            node n running @ localhost:80
            uses package: tools "a:b:1"
        }"#;
        let project = parse_jcm(&Source::new("m.jcm", text)).unwrap();
        assert_eq!(
            Vec::from_iter(project.uses.iter().map(Span::text)),
            ["a", "b c.jcm"]
        );
        assert_eq!(project.agents[0].sources[0].text(), "inc/b.asl");
        assert_eq!(
            texts(&project.agents[0].settings),
            [
                "beliefs=p(1,\n                  \"a, b\")|ns::q|~r[k]",
                "instances=x|y",
                "goals=g"
            ]
        );
        assert_eq!(project.agents[1].name.text(), "ann");
        assert_eq!(project.parts[0].1.text(), "w");
        assert_eq!(
            texts(&project.settings),
            ["asl-path=src/agt|\"my lib\"", "package=tools \"a:b:1\""]
        );
    }

    #[test]
    fn an_error_says_what_was_expected() {
        for (text, message) in [
            (
                "mas m { agnet a }",
                "expected `agent`, a setting such as `asl-path:`, or `}`, found `agnet`",
            ),
            (
                "mas m { agent a { goals: g(1 } }",
                "expected `)`, found `}`",
            ),
            (
                "mas m { agent a {",
                "expected a setting such as `beliefs:`, or `}`, but the file ends",
            ),
        ] {
            let error = parse_jcm(&Source::new("m.jcm", text)).err().unwrap();
            assert_eq!(error.message, message);
        }
    }
}
