//! What a run of a project came to, and such a run on ragent.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::catch_unwind;
use std::path::Path;
use std::rc::Rc;
use std::sync::LazyLock;

use fancy_regex::Regex;
use ragent::System;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Each agent's name and line, in the order of printing.
    pub printed: Vec<(String, String)>,
    /// The facts of each agent that lives at the end.
    pub beliefs: BTreeMap<String, Vec<String>>,
    /// Warnings and errors, each with the count of lines printed before it.
    pub logged: Vec<(usize, String)>,
    /// The first Java exception, endless run or panic, likewise.
    pub crash: Option<(usize, String)>,
    /// Why the program did not load.
    pub refusal: Option<String>,
}

impl Outcome {
    pub fn print(&mut self, agent: &str, line: &str) {
        // Jason prints this where ragent warns of a message that it ignores.
        let why = line.strip_prefix("why ");
        match why.or(line.strip_prefix("Communication error")) {
            Some(why) => self.logged.push((self.printed.len(), why.into())),
            None => self.printed.push((agent.into(), line.into())),
        }
    }

    /// What must be equal: for each agent, its lines and then its sorted beliefs.
    pub fn by_agent(&self) -> BTreeMap<&str, Vec<String>> {
        let mut agents: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for (agent, line) in &self.printed {
            agents.entry(agent).or_default().push(nameless(line));
        }
        for (agent, beliefs) in &self.beliefs {
            let believes = |belief: &String| format!("believes {}", nameless(belief));
            let mut beliefs: Vec<String> = beliefs.iter().map(believes).collect();
            beliefs.sort();
            agents.entry(agent).or_default().extend(beliefs);
        }
        agents
    }
}

/// Both systems make up names for unbound variables, for the plans that have no label,
/// and for intentions, messages and local namespaces.
/// The generator's variables are single capitals, and its strings hold none.
fn nameless(line: &str) -> String {
    static MADE_UP: LazyLock<Regex> = LazyLock::new(|| {
        let variable = r"_\d+(?=<no-value>)|(?<![\w.])(?:_\w*|[A-Z](?:__\d+)?)(?![\w(])";
        Regex::new(&format!(
            r"{variable}|(?<=\bp__)\d+|(?<=wait\()\d+(?=\)\[)|(?<=\bmid)\w+|#\d+ns|'ns#[^']*'"
        ))
        .unwrap()
    });
    // The manual says that ragent prints the escapes of a nested string.
    MADE_UP.replace_all(line, "_").replace("\\\"", "\"")
}

/// `agents` are those whose beliefs are wanted.
pub fn on_ragent(project: &Path, agents: &[&str]) -> Outcome {
    catch_unwind(|| run(project, agents)).unwrap_or_else(|_| Outcome {
        crash: Some((0, "ragent panicked".into())),
        ..Outcome::default()
    })
}

fn run(project: &Path, agents: &[&str]) -> Outcome {
    let shared = Rc::new(RefCell::new(Outcome::default()));
    let sink = shared.clone();
    let finished = System::open(project).and_then(|system| {
        system
            .virtual_time()
            .on_print(move |agent, line| sink.borrow_mut().print(agent, line))
            .run()
    });
    let mut outcome = shared.take();
    match finished {
        Err(error) => outcome.refusal = Some(error.to_string()),
        Ok(finished) => {
            let reports = finished.reports().iter();
            outcome
                .logged
                .extend(reports.map(|report| (0, report.clone())));
            for &agent in agents {
                let Some(beliefs) = finished.beliefs(agent) else {
                    continue;
                };
                let beliefs = beliefs.iter().map(ToString::to_string).collect();
                outcome.beliefs.insert(agent.into(), beliefs);
            }
        }
    }
    outcome
}
