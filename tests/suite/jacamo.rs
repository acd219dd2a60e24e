//! JaCaMo's project files.

use crate::support::{project, ragent};

const AGENT: &str = r#"!start. +!start <- .findall(X, likes(X), L); .print(L).
    +!say(X) <- .print(X).
    { include("$jacamoJar/templates/common-cartago.asl") }
    { include("$jacamo/templates/common-moise.asl") }
    { include("$moiseJar/asl/org-obedient.asl") }"#;

#[test]
fn agents_instances_paths_and_uses() {
    let main = "\u{feff}mas main uses parts/base {\r\n  agent bob {\r\n    beliefs: likes(\"a, b\")\r\n      likes(c)\r\n    goals: say(hi)\r\n  }\r\n\
        agent worker : bob.asl { instances: 2 }\r\n agent none : bob.asl { instances: 0 }\r\n platform: local(pool, 4)\r\n}";
    let folder = project(&[
        ("main.jcm", main),
        (
            "parts/base.jcm",
            "mas base { agent old { instances: ann, cy }\n asl-path: lib }",
        ),
        ("parts/lib/old.asl", "!g. +!g <- .print(old)."),
        ("src/agt/bob.asl", AGENT),
    ]);
    let ran = ragent(folder.path(), &["run"]);
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        (
            "[ann] old\n[cy] old\n[bob] hi\n[bob] [c,\"a, b\"]\n[worker1] []\n[worker2] []\n",
            ""
        )
    );
    std::fs::write(folder.path().join("mas.toml"), "import = 'main.jcm'").unwrap();
    assert_eq!(ragent(folder.path(), &["run"]).out, ran.out);
    assert_eq!(ragent(folder.path(), &["check", "main.jcm"]).status, 0);
}

#[test]
fn a_jcm_that_a_project_was_ported_from_is_not_checked_with_it() {
    let jcm = "mas m { agent a\n workspace w {} }";
    let folder = project(&[("m.jcm", jcm), ("mas.toml", "[agents.a]"), ("a.asl", "")]);
    assert_eq!(ragent(folder.path(), &["check", "."]).status, 0);
    assert_eq!(ragent(folder.path(), &["check", "m.jcm"]).status, 2);
}

#[test]
fn what_cannot_run_or_makes_no_sense_is_named() {
    for (body, message) in [
        (
            "{ agent a\n workspace w { artifact c: my.C(1) } }",
            "the workspace `w` needs CArtAgO",
        ),
        (
            "{ agent a { focus: w.c } }",
            "the artifact `w.c` needs CArtAgO",
        ),
        (
            "{ agent a\n organisation o : o.xml { group g : h } }",
            "the organisation `o` needs Moise",
        ),
        ("{ agent a { ag-class: my.Ag } }", "`my.Ag` is a Java class"),
        (
            "{ agent a { instances: -1 } }",
            "`-1` is neither a number of agents nor a name",
        ),
        ("{ agent a\n aslpath: x }", "did you mean `asl-path`?"),
        ("uses m { agent a }", "m.jcm uses itself"),
        ("uses other { agent a }", "there is no file other.jcm"),
    ] {
        let folder = project(&[("m.jcm", &format!("mas m {body}")), ("a.asl", "")]);
        let ran = ragent(folder.path(), &["run"]);
        assert!(
            ran.status == 2 && ran.err.contains(message) && ran.err.contains("m.jcm:"),
            "{ran:?}"
        );
    }
}
