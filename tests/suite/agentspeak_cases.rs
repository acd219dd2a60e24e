//! Programs whose output was recorded from Jason 3.3.

use std::path::Path;

use crate::support::{checked_lines, folders_in, ragent};

/// Cases of the gaps that `docs/from-jason.md` lists. Each must differ, so that a mend takes it off this list.
const GAPS: [&str; 6] = [
    "corner-delete-pattern",
    "corner-findall-errors",
    "corner-initial-functions",
    "corner-kept-bindings",
    "corner-puts-in-condition",
    "corner-variable-goal",
];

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
fn every_case_but_the_gaps_prints_what_jason_printed() {
    let cases = folders_in("tests/cases/agentspeak");
    let mismatches: Vec<String> = cases
        .iter()
        .filter_map(|case| {
            let is_gap = GAPS.iter().any(|gap| case.ends_with(gap));
            match mismatch(case, &["--virtual-time"]) {
                None if is_gap => Some(format!("{} is no longer a gap", case.display())),
                found => found.filter(|_| !is_gap),
            }
        })
        .collect();
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

#[test]
fn the_real_clock_gives_the_same() {
    let case = crate::support::repository("tests/cases/agentspeak/report-wait-condition");
    assert_eq!(mismatch(&case, &[]), None);
}
