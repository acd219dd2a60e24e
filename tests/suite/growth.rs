//! The programs of the growth benchmark are right, and leave out no action.

#[path = "../../benches/growth/cases.rs"]
mod cases;

use crate::support::{ragent, repository};

#[test]
fn every_action_has_a_program_that_calls_it() {
    let (page, cases) = (ragent(&repository(""), &["actions"]).out, cases::all());
    let (actions, _) = page.split_once("## Functions").unwrap();
    let names: Vec<&str> = (actions.lines())
        .filter_map(|row| row.strip_prefix("| `")?.split(['(', '`']).next())
        .collect();
    assert!(names.len() > 100, "{names:?}");
    for name in names {
        let calls = |case: &cases::Case| case.files.values().any(|text| text.contains(name));
        assert!(
            cases.iter().any(|case| case.name == name && calls(case)),
            "add a program for `{name}` to benches/growth/actions.txt"
        );
    }
}

#[test]
fn every_program_gives_its_result() {
    for case in cases::all() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = case.prepare(env!("CARGO_BIN_EXE_ragent"), folder.path(), 3);
        let ran = command.output().unwrap();
        let output = String::from_utf8([ran.stdout, ran.stderr].concat()).unwrap();
        assert!(case.is_right(&output, 3), "{}: {output}", case.name);
    }
}
