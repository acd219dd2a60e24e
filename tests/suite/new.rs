//! What `ragent new` writes must run, check clean and pass its test.

use std::path::{Path, PathBuf};

use crate::support::{project, ragent, repository};

/// Gives what a run prints.
fn try_out(folder: &Path) -> String {
    let run = ragent(folder, &["run"]);
    let check = ragent(folder, &["check", "--json"]);
    let test = ragent(folder, &["test"]);
    assert!(run.status == 0 && !run.out.is_empty(), "{run:?}");
    // Some public protocols are unsound on purpose, which is no fault of the skeleton.
    let is_about_protocol = |line: &str| {
        let lints = ["unsafe-protocol", "stuck-protocol", "dead-message"];
        (lints.iter()).any(|lint| line.contains(&format!(r#""lint":"{lint}""#)))
    };
    let mut warnings = check.out.lines().filter(|it| it.contains(r#""lint":""#));
    assert!(
        check.status == 0 && warnings.all(is_about_protocol),
        "{check:?}"
    );
    assert_eq!(test.status, 0, "{test:?}");
    run.out
}

fn protocols_in(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| {
        if path.is_dir() {
            protocols_in(&path)
        } else {
            vec![path]
        }
    });
    files
        .filter(|file| {
            file.extension()
                .is_some_and(|extension| extension == "bspl")
        })
        .collect()
}

#[test]
fn a_plain_project_works_and_is_never_written_over() {
    let folder = project(&[]);
    assert_eq!(ragent(folder.path(), &["new", "a/b"]).status, 0);
    let made = folder.path().join("a/b");
    assert!(try_out(&made).contains("[alice] bob feels cheerful"));
    std::fs::write(made.join("bob.asl"), "mine.").unwrap();
    std::fs::remove_file(made.join("mas.toml")).unwrap();
    assert_eq!(ragent(&made, &["new", "."]).status, 2);
    assert_eq!(
        std::fs::read_to_string(made.join("bob.asl")).unwrap(),
        "mine."
    );
    assert!(!made.join("mas.toml").exists());
}

#[test]
fn the_skeleton_of_a_protocol_completes_an_enactment() {
    let awkward = "Odd Names {\n roles Self, Big-Boss\n parameters out ID key, out source, out if\n\
        Self -> Big-Boss: AskFirst[out ID key, out source]\n Big-Boss -> Self: Tell[in ID key, in source, out if]\n}";
    let first = repository("protocols/ebusiness/iteration1.bspl");
    let last = repository("protocols/ebusiness/iteration4.bspl");
    for protocol in [
        first.to_str().unwrap(),
        last.to_str().unwrap(),
        "std/request",
        "odd.bspl",
    ] {
        let folder = project(&[("odd.bspl", awkward)]);
        let made = ragent(folder.path(), &["new", ".", "--protocol", protocol]);
        assert_eq!((made.status, &*made.err), (0, ""));
        assert!(try_out(folder.path()).contains("completed"), "{protocol}");
        assert_eq!(
            ragent(folder.path(), &["test", "--seeds", "10"]).status,
            0,
            "{protocol}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_public_protocol_that_can_be_enacted_gets_a_working_skeleton() {
    let mut made = 0;
    for protocol in protocols_in(&repository("../shared/bspl/corpus")) {
        let folder = project(&[]);
        if ragent(
            folder.path(),
            &["new", "p", "--protocol", protocol.to_str().unwrap()],
        )
        .status
            == 0
        {
            println!("{}", protocol.display());
            try_out(&folder.path().join("p"));
            made += 1;
        }
    }
    assert!(made > 20, "{made}");
}
