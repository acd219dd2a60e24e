//! A project that is on no disk loads, is checked, runs and is tested.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Files, in_memory};
use crate::project::Project;
use crate::runner::{Console, Runner};
use crate::scenario::{Mode, Schedule, Suite, Trial, Verdict, discover};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::Clock;

/// It has every kind of file, and names files in every way that a project can.
fn shop(included: &str) -> Arc<dyn Files> {
    in_memory(&[
        (
            "shop/mas.toml",
            "import = 'old/guests.mas2j'\nprotocols = ['greet.bspl']\n\
             [agents.host]\nroles = ['Host']\n[agents.visitor]\nroles = ['Visitor']",
        ),
        ("shop/old/guests.mas2j", "MAS guests { agents: guest; }"),
        (
            "shop/old/guest.asl",
            "!start. +!start <- .list_files(\"lib\", Files); .print(Files); .create_agent(helper, \"lib/helper.asl\").",
        ),
        (
            "shop/greet.bspl",
            "Greet { roles Host, Visitor\nparameters out id key\nHost -> Visitor: hello[out id key] }",
        ),
        ("shop/host.asl", "!attempt(hello(1))."),
        ("shop/visitor.asl", "{ include(\"lib/polite.asl\") }"),
        ("shop/lib/polite.asl", included),
        ("shop/lib/helper.asl", "!help. +!help <- .print(helping)."),
        (
            "shop/tests/greet.scenario",
            ":run\n:reload\n:expect visitor: hello(1)",
        ),
    ])
}

const POLITE: &str = "+hello(Id) <- .print(greeted(Id)).";

impl Console for Vec<String> {
    fn print(&mut self, agent: &Sym, line: &str) {
        self.push(format!("{agent}: {line}"));
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        self.push(diagnostic.to_string());
    }

    fn flush(&mut self) -> bool {
        true
    }
}

#[test]
fn a_project_in_memory_loads_and_runs() {
    let (mut diagnostics, mut lines) = (Vec::new(), Vec::new());
    let project = Project::open(&shop(POLITE), Path::new("shop"), &mut diagnostics);
    let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
    assert_eq!(diagnostics, []);
    assert_eq!(Runner::new(world, 1).run(&mut lines), 0);
    lines.sort();
    assert_eq!(
        lines,
        [
            r#"guest: ["lib/helper.asl","lib/polite.asl"]"#,
            "helper: helping",
            "visitor: greeted(1)"
        ]
    );
}

#[test]
fn a_project_in_memory_is_checked() {
    let error_lines = |included, path: &str| -> Vec<String> {
        let report = crate::check::check(&shop(included), &[PathBuf::from(path)]);
        let diagnostics = report.findings.iter().map(|found| &found.diagnostic);
        let errors = diagnostics.filter(|diagnostic| diagnostic.is_error());
        errors
            .map(|error| error.span().unwrap().to_string())
            .collect()
    };
    for path in ["shop", "shop/lib/polite.asl"] {
        assert_eq!(error_lines(POLITE, path), [""; 0]);
        assert_eq!(
            error_lines("polite.\n+hello(Id) <- .print(.", path),
            ["shop/lib/polite.asl:2"]
        );
    }
}

#[test]
fn the_tests_of_a_project_in_memory_are_found_and_pass() {
    let (files, mut diagnostics) = (shop(POLITE), Vec::new());
    let found = discover(&files, &["shop".into()]).unwrap();
    assert_eq!(found, [Path::new("shop/tests/greet.scenario")]);
    let suite = Suite::open(&files, &found[0], &mut diagnostics);
    assert_eq!(diagnostics, []);
    let mut trial = Trial {
        interrupt: &false.into(),
        mode: Mode::Once(Schedule::ordinary()),
        threads: 1,
        most_steps: 1000,
        coverage: None,
        progress: &|_| {},
    };
    assert!(trial.run(&suite.tests[0]).verdict == Verdict::Passed);
}
