//! What users read when something is wrong, and files as they save them.

use crate::support::{project, ragent, run_agent};

fn assert_mentions(text: &str, parts: &[&str]) {
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "`{part}` is not in\n{text}"));
}

#[test]
fn load_errors_name_the_place_the_cause_and_a_way_out() {
    for (source, parts) in [
        (
            "+!g <- .print(\"oops).\n",
            &["a.asl:1:15", "this string is never closed"][..],
        ),
        (
            "+!g <- one;\n   two\n\n+!h.",
            &["a.asl:2:6", "does not end with a period"],
        ),
        ("+!g <- .prnt(1).", &["a.asl:1:8", "did you mean `.print`?"]),
        (
            "{ include(\"aa.asl\") }",
            &["there is no file aa.asl", "did you mean `a.asl`?"],
        ),
        ("{ include(\"a.asl\") }", &["includes itself"]),
        (
            "p(X) :- .send(b, askOne, q, X).",
            &["`.send` waits", "into the body of a plan"],
        ),
        ("+!g : .wait(1).", &["`.wait` waits"]),
        ("+!g <- X = n + 1.", &["`n` is not a number"]),
        ("@x +!g. @x +!h.", &["two plans have the label `x`"]),
        (
            "a(. b(. +!g <- .nope.",
            &["a.asl:1:3", "a.asl:1:7", "no internal action `.nope`"],
        ),
    ] {
        let ran = run_agent(source);
        assert_eq!((ran.status, ran.out.as_str()), (2, ""), "{source}");
        assert_mentions(&ran.err, parts);
    }
}

#[test]
fn an_unhandled_failure_shows_its_goal_stack_and_the_nearest_plan() {
    let ran =
        run_agent("!main.\n+!main <- !order(tea).\n+!order(X) <-\n   !delivr(X).\n+!deliver(_).");
    assert_mentions(
        &ran.err,
        &[
            "no plan for `+!delivr(tea)`",
            "a.asl:4:4",
            "+!order(tea) at a.asl:4",
            "+!main at a.asl:2",
            "`+!deliver(_0)` at a.asl:5",
        ],
    );
    assert_eq!(ran.status, 0);
}

#[test]
fn a_run_that_ends_says_who_still_waits_and_for_what() {
    let ran = run_agent("!a. !b. +!a <- .wait(paid(X) & X > 1). +!b <- .wait({ +bell }).");
    assert_mentions(
        &ran.err,
        &[
            "`+!a` waits for `(paid(X) & (X > 1))` to hold",
            "`+!b` waits for the event `+bell`",
        ],
    );
}

#[test]
fn every_mistake_in_a_project_file_is_reported() {
    let folder = project(&[
        (
            "mas.toml",
            "[agents.a]\nbelief = [\"x\"]\ncount = -1\ngoals = [\"go(\"]\n[agents.b]",
        ),
        ("a.asl", ""),
    ]);
    let ran = ragent(folder.path(), &["run"]);
    assert_eq!(ran.status, 2);
    assert_mentions(
        &ran.err,
        &[
            "did you mean `beliefs`?",
            "`count` must be a whole number",
            "mas.toml:4:",
            "there is no file b.asl",
        ],
    );
}

#[test]
fn files_work_however_they_were_saved() {
    let text = "// été\n!g.\n+!g <-\t.print(\"déjà vu\")\n\t.print(2).";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin1: Vec<u8> = text.chars().map(|c| c as u8).collect();
    for bytes in [
        text.into(),
        format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes(),
        utf16,
        latin1,
    ] {
        let folder = project(&[
            (
                "my project/p.mas2j",
                "\u{FEFF}MAS p {\r\n agents: a;\r\n aslSourcePath: \"some sources\";\r\n}",
            ),
            ("my project/some sources/a.asl", ""),
        ]);
        std::fs::write(folder.path().join("my project/some sources/a.asl"), bytes).unwrap();
        let ran = ragent(folder.path(), &["run", "my project"]);
        assert_eq!((ran.status, ran.out.as_str()), (0, "[a] déjà vu\n[a] 2\n"));
        assert_mentions(&ran.err, &["a `;` is missing", "a.asl:3:24"]);
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    use std::process::{Command, Stdio};
    let folder = project(&[("a.asl", "!g. +!g <- .print(more); !g.")]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    let mut child = command
        .current_dir(&folder)
        .args(["run", "a.asl"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    let ended = child.wait_with_output().unwrap();
    assert_eq!(
        (ended.status.code(), ended.stderr.as_slice()),
        (Some(0), &[][..])
    );
}

#[test]
fn a_character_that_only_looks_right_is_named_in_every_language() {
    for (name, text, cause) in [
        ("a.asl", "p(1 – 2).", "typographic dash"),
        ("a.asl", "p(“x”).", "typographic quotes"),
        ("a.asl", "\u{1b}[32mp.", "colour code"),
        (
            "p.bspl",
            "P { roles A, B parameters out k key\nA –> B: m[out k] }",
            "typographic dash",
        ),
        ("p.bspl", "P { roles A,\u{200b} B", "U+200B"),
        ("mas.toml", "[agents.a]\nsource =\u{a0}\"a.asl\"", "U+00A0"),
        (
            "mas.toml",
            "[agents.a]\nsource = “a.asl”",
            "typographic quotes",
        ),
        (
            "m.mas2j",
            "MAS m { agents: a [beliefs=“b”]; }",
            "typographic quotes",
        ),
    ] {
        let ran = ragent(project(&[(name, text)]).path(), &["check", name]);
        assert_eq!(ran.status, 2, "{text}");
        assert_mentions(&ran.err, &[name, cause]);
    }
}

#[test]
fn extensions_count_in_any_case() {
    let folder = project(&[
        ("M.MAS2J", "MAS m { agents: a; }"),
        ("a.asl", "!g. +!g <- .print(ran)."),
        ("P.TOML", "protocols = ['std/request']\n[agents.a]"),
        ("T.SCENARIO", ":expect true"),
    ]);
    assert_eq!(ragent(folder.path(), &["run"]).out, "[a] ran\n");
    assert_mentions(
        &ragent(folder.path(), &["verify", "P.TOML"]).out,
        &["safe, live"],
    );
    assert_mentions(
        &ragent(folder.path(), &["repl", "T.SCENARIO"]).err,
        &["the test passed"],
    );
    assert_eq!(
        ragent(folder.path(), &["run", "--trace", "T.SCENARIO"]).status,
        2
    );
}
