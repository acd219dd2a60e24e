//! Runs the manual.
//!
//! A block marked `file=NAME` is written to the page's folder, in order. In a block marked `console`, each
//! `$ ragent ..` line runs there, and must print the lines under it, where `...` stands for any lines,
//! or for the rest of one. Lines after the prompt `ragent> ` are its input.
//! `$ cd FOLDER` and `$ cargo run --example NAME` are understood too. `in=repository` runs a block in a copy
//! of the repository's examples instead. A line that starts with `$ ` anywhere else fails the test.
//! With `needs=wheel`, `ragent` and `python` are those of a virtual environment.
//! Blocks marked `needs=shell` are left to `deployment/live/clients.rs`.
//!
//! Any other block of commands must say why it does not run here, with one of the marks `benchmark`,
//! `tested-by=NAME_OF_A_TEST` or `not-run="the reason"`.

use std::path::{Path, PathBuf};

use crate::support::{fragment, ragent, ragent_with_input, repository};

const PROMPT: &str = "ragent> ";

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository("README.md")])
        .collect()
}

pub fn matches(expected: &[&str], actual: &[&str]) -> bool {
    match expected {
        [] => actual.is_empty(),
        ["...", rest @ ..] => (0..=actual.len()).any(|skipped| matches(rest, &actual[skipped..])),
        [line, rest @ ..] => {
            let fits = |first: &&str| {
                line.strip_suffix("...")
                    .map_or(first.trim_end() == *line, |start| first.starts_with(start))
            };
            actual.first().is_some_and(fits) && matches(rest, &actual[1..])
        }
    }
}

pub fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        std::fs::create_dir_all(to).unwrap();
        let names = std::fs::read_dir(from)
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        names.for_each(|name| copy(&from.join(&name), &to.join(&name)));
    } else {
        std::fs::copy(from, to).unwrap();
    }
}

/// `cargo test` builds the examples, unless it is told to build only some targets.
fn run_example(name: &str) -> String {
    let path = Path::new(env!("CARGO_BIN_EXE_ragent"))
        .with_file_name("examples")
        .join(name);
    let ran = std::process::Command::new(path)
        .output()
        .expect("`cargo build --examples` has run");
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap()
}

/// Runs a program of the virtual environment that has the wheel.
fn run_from_wheel(program: &str, args: &[&str], folder: &Path) -> String {
    let home = std::env::var_os("RAGENT_VENV").expect("RAGENT_VENV is set");
    let ran = std::process::Command::new(Path::new(&home).join("bin").join(program))
        .args(args)
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(ran.status.success(), "{ran:?}");
    String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap()
}

#[derive(Default)]
struct Count {
    ran: usize,
    /// Left to another test, as they need something else.
    left: usize,
}

fn run_page(page: &Path, text: &str, needs: Option<&str>) -> Count {
    let scratch = tempfile::tempdir().unwrap();
    let examples = tempfile::tempdir().unwrap();
    let (mut folder, mut count) = (scratch.path().to_owned(), Count::default());
    for block in text.split("\n```").skip(1).step_by(2) {
        let (marks, body) = block.split_once('\n').unwrap_or((block, ""));
        if let Some((_, name)) = marks.split_once("file=") {
            std::fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            std::fs::write(folder.join(name), format!("{body}\n")).unwrap();
        }
        if !marks.starts_with("console") {
            continue;
        }
        assert!(
            body.starts_with("$ "),
            "{}: a `console` block must start with a command:\n{body}",
            page.display()
        );
        if marks
            .split(' ')
            .find_map(|mark| mark.strip_prefix("needs="))
            != needs
        {
            count.left += commands_shown(body);
            continue;
        }
        let is_in_repository = marks.contains("in=repository");
        if is_in_repository {
            for name in ["mas.toml", "agents", "protocols"] {
                copy(&repository(name), &examples.path().join(name));
            }
        }
        for exchange in format!("\n{body}").split("\n$ ").skip(1) {
            count.ran += 1;
            let lines: Vec<&str> = exchange.trim_end().lines().collect();
            let (typed, mut shown): (Vec<&str>, Vec<&str>) =
                lines[1..].iter().partition(|line| line.starts_with(PROMPT));
            // The REPL's remarks, in parentheses, go to standard error.
            shown.sort_by_key(|line| !typed.is_empty() && line.starts_with('('));
            let input: String = typed
                .iter()
                .map(|line| format!("{}\n", &line[PROMPT.len()..]))
                .collect();
            let printed = match &lines[0].split_whitespace().collect::<Vec<_>>()[..] {
                ["cd", to] => {
                    folder.push(to);
                    continue;
                }
                ["cargo", "run", "--example", name] => run_example(name),
                [program @ ("ragent" | "python"), args @ ..] if needs == Some("wheel") => {
                    run_from_wheel(
                        program,
                        args,
                        if is_in_repository {
                            examples.path()
                        } else {
                            &folder
                        },
                    )
                }
                ["ragent", args @ ..] => {
                    let ran = ragent_with_input(
                        if is_in_repository {
                            examples.path()
                        } else {
                            &folder
                        },
                        args,
                        &input,
                    );
                    ran.out + &ran.err
                }
                _ => panic!("{}: cannot run `{}`", page.display(), lines[0]),
            };
            let actual: Vec<&str> = printed.trim().lines().collect();
            assert!(
                matches(&shown, &actual),
                "{}: `{}` printed\n{printed}",
                page.display(),
                lines[0]
            );
        }
    }
    count
}

/// The number of lines that look like a command, however they are fenced or marked.
fn commands_shown(text: &str) -> usize {
    let is_command = |line: &&str| line.trim_start().starts_with("$ ");
    text.lines().filter(is_command).count()
}

#[test]
fn every_command_prints_what_the_manual_shows() {
    let mut total = 0;
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let count = run_page(&page, &text, None);
        assert_eq!(
            count.ran + count.left,
            commands_shown(&text),
            "{}: a command is in no `console` block, so it was not run",
            page.display()
        );
        total += count.ran;
    }
    assert!(total >= 35, "only {total} commands ran");
}

/// The marks and the text of each fenced block, however it is indented or fenced.
fn blocks(text: &str) -> Vec<(&str, Vec<&str>)> {
    let mut lines = text.lines().map(str::trim);
    let mut blocks = Vec::new();
    while let Some(line) = lines.next() {
        if let Some(fence) = ["```", "~~~"].iter().find(|it| line.starts_with(**it)) {
            let body = lines.by_ref().take_while(|line| !line.starts_with(fence));
            blocks.push((line[fence.len()..].trim_start(), body.collect()));
        }
    }
    blocks
}

fn is_for_a_shell(language: &str, body: &[&str]) -> bool {
    const PROGRAMS: [&str; 8] = [
        "ragent", "cargo", "pip", "python", "python3", "npm", "curl", "cd",
    ];
    let is_command = |line: &&str| {
        line.split_once(' ')
            .is_some_and(|(first, _)| PROGRAMS.contains(&first))
    };
    match language {
        "sh" | "bash" | "zsh" | "shell" | "console" => true,
        "" | "text" => body.iter().any(is_command),
        _ => false,
    }
}

fn has_test(folder: &Path, name: &str) -> bool {
    let heading = format!("fn {name}()");
    std::fs::read_dir(folder).unwrap().any(|entry| {
        let path = entry.unwrap().path();
        if path.is_dir() {
            has_test(&path, name)
        } else {
            std::fs::read_to_string(path).is_ok_and(|source| source.contains(&heading))
        }
    })
}

/// The first line of each block of commands that no test runs, and that does not say why.
fn untested_blocks<'a>(page: &Path, text: &'a str) -> Vec<&'a str> {
    let is_accounted_for = |language: &str, marks: &str| {
        let value = |key: &str| marks.split(' ').find_map(|mark| mark.strip_prefix(key));
        if language == "console" {
            return match value("needs=") {
                None | Some("python" | "wheel" | "jason") => true,
                Some(needs) => needs == "shell" && page.ends_with("live.md"),
            };
        }
        let reason = marks
            .strip_prefix("not-run=\"")
            .and_then(|rest| rest.strip_suffix('"'));
        marks == "benchmark"
            || reason.is_some_and(|reason| !reason.trim().is_empty())
            || value("tested-by=").is_some_and(|name| has_test(&repository("tests/suite"), name))
    };
    let untested = blocks(text).into_iter().filter(|(heading, body)| {
        let (language, marks) = heading.split_once(' ').unwrap_or((heading, ""));
        is_for_a_shell(language, body) && !is_accounted_for(language, marks)
    });
    untested
        .filter_map(|(_, body)| body.first().copied())
        .collect()
}

#[test]
fn every_block_of_commands_runs_or_says_why_not() {
    let mut untested = Vec::new();
    for page in pages() {
        let text = std::fs::read_to_string(&page).unwrap();
        let found = untested_blocks(&page, &text).into_iter();
        untested.extend(found.map(|line| format!("{}: {line}", page.display())));
    }
    assert!(
        untested.is_empty(),
        "make each of these a `console` block, or mark it `benchmark`, `tested-by=TEST` or `not-run=\"why\"`:\n{}",
        untested.join("\n")
    );
}

#[test]
fn a_block_with_no_good_mark_is_found() {
    let is_found = |heading: &str| {
        let text = format!("```{heading}\nragent run\n```");
        !untested_blocks(Path::new("page.md"), &text).is_empty()
    };
    for heading in [
        "",
        "text",
        "sh",
        "bash",
        "sh benchmarks",
        "sh not-run=\"\"",
        "sh tested-by=no_such_test",
        "console needs=pyton",
        "console needs=shell",
    ] {
        assert!(is_found(heading), "{heading}");
    }
    for heading in [
        "asl",
        "console",
        "console in=repository needs=python",
        "sh benchmark",
        "sh not-run=\"it installs\"",
        "sh tested-by=a_block_with_no_good_mark_is_found",
    ] {
        assert!(!is_found(heading), "{heading}");
    }
}

#[test]
fn every_message_of_the_fipa_protocols_is_listed() {
    let page = std::fs::read_to_string(repository("docs/fipa-messages.md")).unwrap();
    for entry in std::fs::read_dir(repository("protocols/fipa")).unwrap() {
        let protocol = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        for (sender, rest) in protocol.lines().filter_map(|line| line.split_once(" -> ")) {
            let name = rest.split([':', '[']).nth(1).unwrap();
            let row = format!("| {} | `{}` |", sender.trim(), name.trim());
            assert!(page.contains(&row), "{row}");
        }
    }
}

fn commands_run_with(needs: &str) -> usize {
    let run =
        |page: &PathBuf| run_page(page, &std::fs::read_to_string(page).unwrap(), Some(needs)).ran;
    pages().iter().map(run).sum()
}

#[test]
#[ignore = "needs Python"]
fn so_do_those_that_need_python() {
    assert!(commands_run_with("python") >= 5);
}

#[test]
#[ignore = "needs a virtual environment with the wheel, pandas and matplotlib, in RAGENT_VENV"]
fn with_wheel_so_do_those_that_need_it() {
    assert!(commands_run_with("wheel") >= 3);
}

#[test]
#[ignore = "needs a JDK, and a Jason jar in JASON_JAR"]
fn with_jason_so_do_those_that_need_it() {
    assert!(commands_run_with("jason") >= 1);
}

#[test]
fn a_command_that_is_skipped_is_missed() {
    let count = |text: &str| {
        (
            run_page(Path::new("page"), text, None).ran,
            commands_shown(text),
        )
    };
    assert_eq!(
        count("\n```console\n$ ragent --version\nragent ...\n```"),
        (1, 1)
    );
    for fence in ["```consol", "```sh", "  ```console", "~~~console"] {
        assert_eq!(
            count(&format!("\n{fence}\n$ ragent --version\n```")),
            (0, 1)
        );
    }
}

#[test]
fn the_reference_of_actions_is_current() {
    let page = std::fs::read_to_string(repository("docs/actions.md")).unwrap();
    assert!(
        page == ragent(&repository(""), &["actions"]).out,
        "run: cargo run -- actions > docs/actions.md"
    );
}

#[test]
fn the_example_of_every_action_succeeds() {
    let page = ragent(&repository(""), &["actions"]).out;
    let rows = page
        .lines()
        .take_while(|line| *line != "## Functions")
        .filter(|line| line.starts_with("| `."));
    let examples: Vec<String> = rows
        .map(|row| {
            row.rsplit_once(" | `")
                .unwrap()
                .1
                .trim_end_matches("` |")
                .replace("\\|", "|")
        })
        .collect();
    assert!(examples.len() > 130);
    for example in examples {
        let source = format!("!main. +!main <- {example}; .print(succeeded).");
        let manifest = "[agents.a]\n[agents.friend]\nsource = \"helper.asl\"";
        let folder = crate::support::project(&[
            ("mas.toml", manifest),
            ("a.asl", &source),
            ("helper.asl", "helpful."),
        ]);
        let ran = ragent(folder.path(), &["run", "--virtual-time"]);
        assert!(
            ran.out.ends_with("[a] succeeded\n") && ran.err.is_empty(),
            "{example}\n{}",
            ran.err
        );
    }
}

#[test]
fn the_tests_that_the_manual_shows_pass() {
    let load = |project: &str| format!(":load {}\n", repository(project).display());
    let first =
        fragment("testing", ":load mas.toml").replace(":load mas.toml", &load("agents/race"));
    let folder = crate::support::project(&[
        ("first.scenario", &first),
        (
            "alone.scenario",
            &(load("agents/race/bspl") + &fragment("testing", ":play")),
        ),
        (
            "robot.scenario",
            &format!(
                ":load robot.asl\n:play guard\n{}",
                fragment("testing", ":percept")
            ),
        ),
        ("robot.asl", "+!walk : at(X) <- go(X + 1)."),
        ("plans.asl", &fragment("testing", "{ include")),
        ("seller.asl", "price(N, N * 0.9)."),
    ]);
    let ran = ragent(folder.path(), &["test"]);
    assert!(ran.out.contains("4 passed; 0 failed"), "{ran:?}");
}

#[test]
fn the_fault_that_the_manual_shows_is_the_one_found() {
    let protocol =
        std::fs::read_to_string(repository("protocols/ebusiness/iteration1.bspl")).unwrap();
    let folder = crate::support::project(&[("p.bspl", &protocol.replace(", nil refused]", "]"))]);
    let report = ragent(folder.path(), &["verify", "p.bspl"]).err;
    fragment("verify", "EBusiness")
        .lines()
        .for_each(|line| assert!(report.contains(line), "{line}\n{report}"));
}

#[test]
fn the_deployments_that_the_manual_shows_load() {
    let protocol = fragment("protocols", "EBusiness");
    let nodes = format!(
        "[agents.seller]\n[agents.buyer]\n[agents.bank]\n{}",
        fragment("deployment", "[nats]")
    );
    for manifest in [nodes, fragment("udp", "protocols =")] {
        let manifest = format!("{}\n{manifest}", fragment("state", "retire_after"));
        let mut files = vec![("mas.toml", &*manifest), ("ebusiness.bspl", &protocol)];
        files.extend(["seller.asl", "buyer.asl", "bank.asl"].map(|name| (name, "")));
        let ran = ragent(
            crate::support::project(&files).path(),
            &["check", "mas.toml"],
        );
        assert_eq!(ran.status, 0, "{}", ran.err);
    }
}
