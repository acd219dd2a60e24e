//! The benchmark workloads give their results, and `--profile` finds what is slow.

use crate::support::{folders_in, project, ragent};

#[test]
#[ignore = "takes a minute in a debug build"]
fn every_workload_prints_its_line() {
    // That one takes minutes in a debug build; the benchmark checks its result.
    for workload in folders_in("benches/workloads")
        .into_iter()
        .filter(|path| !path.ends_with("ebusiness-bspl"))
    {
        let expected = std::fs::read_to_string(workload.join("expected.txt")).unwrap();
        let ran = ragent(&workload, &["run"]);
        assert_eq!(
            (ran.out, ran.err, ran.status),
            (expected, String::new(), 0),
            "{}",
            workload.display()
        );
    }
}

#[test]
fn a_profile_counts_each_step_context_and_rule() {
    let source = "!main.\ndown(0).\ndown(N) :- N > 0 & down(N - 1).\n+!main <- for (.range(_, 1, 7)) { !probe }.\n+!probe : down(100) <- .print(hi).";
    let ran = ragent(
        project(&[("a.asl", source)]).path(),
        &["run", "a.asl", "--profile"],
    );
    assert_eq!(ran.out, "[a] hi\n".repeat(7));
    for row in [
        " 700  a.asl:3  down(N) :- ...",
        " 7  a.asl:5  +!probe, head and context",
        " 7  a.asl:5  .print(hi)",
        " 7  a.asl:5  +!probe\n",
    ] {
        assert!(ran.err.contains(row), "{row} is not in\n{}", ran.err);
    }
}
