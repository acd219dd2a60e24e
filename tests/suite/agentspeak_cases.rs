//! Programs whose output was recorded from Jason 3.3.

use std::path::Path;

use crate::support::{checked_lines, folders_in, ragent};

fn mismatch(case: &Path, options: &[&str]) -> Option<String> {
    let ran = ragent(case, &[&["run", "case.mas2j"], options].concat());
    let mut lines = checked_lines(&ran.out);
    lines.sort_by_key(|line| line.split(']').next());
    let expected = std::fs::read_to_string(case.join("expected.txt")).unwrap();
    let expected: Vec<&str> = expected.lines().collect();
    let differs =
        (0..lines.len().max(expected.len())).find(|&at| lines.get(at) != expected.get(at));
    let name = case.file_name().unwrap().display();
    differs.map(|at| {
        format!(
            "{name}: expected {:?}, got {:?}\n{}",
            expected.get(at),
            lines.get(at),
            ran.err
        )
    })
}

#[test]
fn every_case_prints_what_jason_printed() {
    let cases = folders_in("tests/cases/agentspeak");
    let mismatches: Vec<String> = cases
        .iter()
        .filter_map(|case| mismatch(case, &["--virtual-time"]))
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn the_real_clock_gives_the_same() {
    let case = crate::support::repository("tests/cases/agentspeak/report-wait-condition");
    assert_eq!(mismatch(&case, &[]), None);
}
