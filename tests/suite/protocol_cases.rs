//! Whole projects with protocols.

use std::fs;
use std::path::Path;

use crate::support::{checked_lines, folders_in, ragent, repository};

fn assert_case(case: &Path) {
    let expected = fs::read_to_string(case.join("expected.txt")).unwrap();
    let ran = ragent(case, &["run", "mas.toml"]);
    let mut lines = checked_lines(&ran.out);
    lines.sort_unstable();
    assert_eq!(
        lines,
        expected.lines().collect::<Vec<_>>(),
        "{}\n{}",
        case.display(),
        ran.err
    );
    assert_eq!(
        (ran.status, ran.err.as_str()),
        (0, ""),
        "{}",
        case.display()
    );
}

#[test]
fn every_case_prints_its_expected_lines() {
    folders_in("tests/cases/bspl")
        .iter()
        .for_each(|case| assert_case(case));
}

#[test]
#[ignore = "runs the paper's own listing, from ../shared"]
fn the_papers_listing_runs_as_printed() {
    assert_case(&repository("../shared/bspl/cases/orpheus-pattern"));
}
