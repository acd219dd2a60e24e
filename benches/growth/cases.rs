//! Reads the programs in the text files beside this one, whose format README.md gives, and writes them at any size.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::{Command, Stdio};

const TEXTS: [&str; 3] = [
    include_str!("actions.txt"),
    include_str!("language.txt"),
    include_str!("tools.txt"),
];

#[derive(Clone, Default)]
pub struct Case {
    pub name: &'static str,
    pub size: u32,
    pub files: BTreeMap<&'static str, String>,
    /// The arguments of each. The last is the one to measure.
    commands: Vec<&'static str>,
    expected: Option<&'static str>,
    /// It holds no more at the end than at the start, so its memory must not grow at all.
    pub keeps_nothing: bool,
}

pub fn all() -> Vec<Case> {
    let (mut cases, mut file) = (Vec::<Case>::new(), "a.asl");
    let lines = TEXTS.iter().flat_map(|text| text.lines());
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(line) = line.strip_prefix("  ") else {
            cases.push(Case::begin(line, cases.first()));
            file = "a.asl";
            continue;
        };
        let (case, earlier) = cases.split_last_mut().expect("a case has begun");
        match line.split_once(' ').unwrap_or((line, "")) {
            ("--", name) => file = name,
            ("$", arguments) => case.commands.push(arguments),
            ("=>", text) => case.expected = Some(text),
            ("flat", "") => case.keeps_nothing = true,
            ("with", name) => {
                let other = earlier.iter().find(|other| other.name == name);
                for (file, text) in &other.expect("it names an earlier case").files {
                    case.append(file, text);
                }
            }
            _ => case.append(file, line),
        }
    }
    cases.retain(|case| case.size > 0);
    cases
}

impl Case {
    fn begin(line: &'static str, prelude: Option<&Case>) -> Case {
        let (head, body) = line.split_once(": ").unwrap_or((line, ""));
        let (name, size) = head.split_once(' ').unwrap_or((head, "0"));
        let mut case = Case {
            name,
            size: size
                .parse()
                .unwrap_or_else(|_| panic!("no size in: {line}")),
            ..Case::default()
        };
        if let Some(prelude) = prelude.filter(|_| !body.is_empty()) {
            case.files = prelude.files.clone();
            case.append(
                "a.asl",
                &format!("!main. +!main <- {body}; .print(done); .stopMAS."),
            );
        }
        case
    }

    fn append(&mut self, file: &'static str, line: &str) {
        *self.files.entry(file).or_default() += &format!("{line}\n");
    }

    /// Fills an empty folder, runs the commands that prepare, and gives the one to measure.
    pub fn prepare(&self, ragent: &str, folder: &Path, size: u32) -> Command {
        for (name, text) in &self.files {
            for name in expand(name, size).split_whitespace() {
                std::fs::write(folder.join(name), expand(text, size)).expect("it can be written");
            }
        }
        let command = |arguments: &str| {
            let mut command = Command::new(ragent);
            let input = File::open(folder.join("input")).map_or(Stdio::null(), Stdio::from);
            command.args(arguments.split(' '));
            command.current_dir(folder).stdin(input);
            command
        };
        let Some((last, earlier)) = self.commands.split_last() else {
            let has_project = self.files.contains_key("mas.toml");
            let file = if has_project { "mas.toml" } else { "a.asl" };
            return command(&format!("run {file} --virtual-time --threads 1"));
        };
        for arguments in earlier {
            let ran = command(arguments).output().expect("ragent starts");
            assert!(ran.status.success(), "{}: {ran:?}", self.name);
        }
        command(last)
    }

    pub fn expected(&self, size: u32) -> String {
        expand(self.expected.unwrap_or("done"), size)
    }

    pub fn is_right(&self, output: &str, size: u32) -> bool {
        let expected = self.expected(size);
        output.contains(&expected) && (expected.contains("Error") || !output.contains("Error:"))
    }
}

fn expand(text: &str, size: u32) -> String {
    let mut parts = text.split("<<");
    let mut whole = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (repeated, rest) = part.split_once(">>").expect("`<<` is closed");
        for number in 1..=size {
            let repeated = repeated.replace("@I@", &number.to_string());
            whole += &repeated.replace("@J@", &(number + 1).to_string());
        }
        whole += rest;
    }
    whole.replace("@N@", &size.to_string())
}
