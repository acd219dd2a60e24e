//! What holds for every command: help, completions, colour and closed pipes.

use std::process::{Command, Stdio};

use crate::support::{project, ragent, ragent_with_input, repository};

fn commands() -> Vec<String> {
    let help = ragent(&repository(""), &["--help"]).out;
    let rows = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = rows
        .map_while(|row| row.split_whitespace().next())
        .filter(|name| *name != "help");
    names.map(String::from).collect()
}

#[test]
fn every_command_has_examples_whose_options_exist() {
    assert!(commands().len() >= 10);
    for command in commands() {
        let help = ragent(&repository(""), &[&command, "--help"]).out;
        let (options, examples) = help.split_once("Examples:\n").expect(&command);
        assert!(examples.contains(&format!("ragent {command}")), "{command}");
        for example in examples.split(&format!("ragent {command}")).skip(1) {
            let words = example.split("ragent ").next().unwrap().split_whitespace();
            for option in words.filter(|word| word.starts_with("--")) {
                assert!(options.contains(option), "{command} has no {option}");
            }
        }
    }
}

#[test]
fn completions_know_every_command() {
    let commands = commands();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = ragent(&repository(""), &["completions", shell]).out;
        assert!(
            commands.iter().all(|name| script.contains(name)) && script.contains("virtual-time"),
            "{shell}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let folder = project(&[
        ("endless.asl", "!g. +!g <- .print(again); !!g."),
        ("t.scenario", ":test empty\n:expect true"),
        ("input", "!g\n:run\n"),
    ]);
    for line in [
        "--help",
        "run endless.asl",
        "run endless.asl --profile",
        "repl endless.asl",
        "test",
        "check endless.asl --json",
        "verify std/request",
        "draw std/request",
        "new one",
        "actions",
        "python",
        "completions bash",
    ] {
        for closes_both in [false, true] {
            let (_, closed) = std::io::pipe().unwrap();
            let _ = std::fs::remove_dir_all(folder.path().join("one"));
            let ran = Command::new(env!("CARGO_BIN_EXE_ragent"))
                .args(line.split(' '))
                .current_dir(folder.path())
                .stdin(std::fs::File::open(folder.path().join("input")).unwrap())
                .stderr(if closes_both {
                    closed.try_clone().unwrap().into()
                } else {
                    Stdio::piped()
                })
                .stdout(closed)
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&ran.stderr);
            assert!(
                ran.status.success() && !said.contains("pipe"),
                "{line}: {}, {said}",
                ran.status
            );
        }
    }
}

#[test]
#[cfg(unix)]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let folder = project(&[
        ("mas.toml", "[agents.a]"),
        ("a.asl", "!g. +!g <- !missing."),
        ("t.scenario", ":test fails\n:run"),
    ]);
    for line in ["--help", "nonsense", "run", "check", "test"] {
        let is_coloured = |no_color: &str| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
            command
                .arg(line)
                .current_dir(folder.path())
                .env_clear()
                .env("TERM", "xterm")
                .env("NO_COLOR", no_color);
            let shown = rexpect::session::spawn_command(command, Some(120_000))
                .unwrap()
                .exp_eof()
                .unwrap();
            let sets_style = |code: &str| {
                code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                    .starts_with('m')
            };
            shown.split("\x1b[").skip(1).any(sets_style)
        };
        assert_eq!(["", "1"].map(is_coloured), [true, false], "{line}");
        let piped = ragent(folder.path(), &[line]);
        assert!(!(piped.out + &piped.err).contains('\x1b'), "{line}");
    }
}

#[test]
fn a_first_slip_is_told_what_to_type() {
    let folder = project(&[("alice.asl", "")]);
    assert!(
        ragent(folder.path(), &["run"])
            .err
            .contains("`ragent new FOLDER`")
    );
    assert!(
        ragent(folder.path(), &["run", "alice"])
            .err
            .contains("did you mean `alice.asl`?")
    );
    let said = ragent_with_input(folder.path(), &["repl"], "help\nexit\n").err;
    assert!(
        said.contains("`:help`") && said.contains("`:quit`"),
        "{said}"
    );
    assert_eq!(
        ragent(&repository(""), &["verify", "."]).out,
        "EBusiness: safe, live\n"
    );
}
