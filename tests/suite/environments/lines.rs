//! The JSON lines themselves, spoken by shell scripts.

use std::collections::BTreeSet;
use std::process::Command;
use std::time::Duration;

use proptest::prelude::*;

use crate::support::{project, ragent};

/// `say` writes a line, and `hear` keeps one in the file `heard`.
const PRELUDE: &str = r#"say() { printf '%s\n' "$1"; }
hear() { read -r line || exit; say "$line" >> heard; }
ready() { say '{"type":"ready"}'; }
"#;

fn files(settings: &str, script: &str, agent: &str) -> tempfile::TempDir {
    let manifest = format!("[environment]\ncommand = ['sh', 'child.sh']\n{settings}");
    let script = format!("{PRELUDE}{script}\nwhile true; do hear; ready; done");
    project(&[
        ("mas.toml", &manifest),
        ("child.sh", &script),
        ("a.asl", agent),
    ])
}

/// What the run prints, and what the child has heard.
fn talk(settings: &str, script: &str, agent: &str) -> (String, String) {
    let folder = files(settings, script, agent);
    let ran = ragent(folder.path(), &["run", "--virtual-time"]);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    (
        ran.out,
        std::fs::read_to_string(folder.path().join("heard")).unwrap(),
    )
}

#[test]
fn a_child_of_version_1_hears_what_it_always_did() {
    let script = r#"hear; say '{"type":"wake_after","ms":5}'; ready
        hear; say '{"type":"done","id":1}'; ready"#;
    let (_, heard) = talk("[agents.a]", script, "!go. +!go <- push(X, b).");
    let lines = |text: &str| {
        Vec::from_iter(
            text.lines()
                .map(|line| line.parse::<serde_json::Value>().unwrap()),
        )
    };
    let expected = r#"{"type":"start","version":1,"agents":["a"],"seed":0}
        {"type":"act","id":1,"agent":"a","action":{"name":"push","args":[{"var":0},{"name":"b","args":[]}]}}
        {"type":"wake"}"#;
    assert_eq!(lines(&heard), lines(expected));
}

#[test]
fn a_child_of_version_2_hears_batches_and_gives_results() {
    let script = r#"hear; say '{"type":"version","version":2}'; say '{"type":"wake_at","ms":50,"token":9}'; ready
        hear; say '{"type":"batch","lines":[{"type":"done","ids":[1,3]},{"type":"done","id":2,"values":[7]},{"type":"ready"}]}'"#;
    let agent = "!go. +!go : .my_name(a2) <- read(X); .print(X). +!go <- rest.";
    let (out, heard) = talk("[agents.a]\ncount = 3", script, agent);
    assert_eq!(out, "[a2] 7\n");
    let heard = Vec::from_iter(
        heard
            .lines()
            .map(|line| line.parse::<serde_json::Value>().unwrap()),
    );
    let acts = &heard[1]["lines"][0];
    assert_eq!(acts["agents"].to_string(), r#"["a1","a2","a3"]"#);
    assert_eq!(
        (acts["actions"].to_string(), &acts["terms"][1]["name"]),
        ("[0,1,0]".into(), &"read".into())
    );
    assert_eq!(
        heard[2],
        serde_json::json!({"type":"batch","time":50.0,"virtual":true,"traced":false,"lines":[{"type":"wake","token":9}]})
    );
}

/// What three agents print when their actions, numbered 1 to 3, are answered with these lines.
fn after_three_actions(lines: &[&str]) -> crate::support::Ran {
    let lines = String::from_iter(
        lines
            .iter()
            .map(|it| format!("say '{{\"type\":\"done\",{it}}}'; ")),
    );
    let script =
        format!("hear; say '{{\"type\":\"version\",\"version\":2}}'; ready\nhear; {lines}ready");
    let agent = "!go. +!go <- rest; .print(done). -!go[error_msg(Why)] <- .print(Why).";
    let folder = files("[agents.a]\ncount = 3", &script, agent);
    ragent(folder.path(), &["run", "--virtual-time"])
}

#[test]
fn a_count_ends_that_many_actions() {
    let endless = r#""id":1,"count":18446744073709551615"#;
    let ran = after_three_actions(&[r#""id":2,"count":1,"error":"no""#, endless]);
    assert_eq!(ran.out, "[a2] no\n[a1] done\n[a3] done\n");
    let ran = after_three_actions(&[r#""id":1,"count":2,"error":"no""#, r#""id":3"#]);
    assert_eq!(ran.out, "[a1] no\n[a2] no\n[a3] done\n");
    for (line, cause) in [
        (r#""id":1,"count":0"#, "nonzero"),
        (r#""ids":[1],"count":2"#, "missing field `id`"),
    ] {
        let ran = after_three_actions(&[line]);
        assert!(ran.err.contains(cause), "{ran:?}");
    }
}

#[test]
fn actions_of_one_agent_may_end_in_any_order() {
    let script = r#"hear; ready; hear; ready; hear; ready; hear; say '{"type":"done","id":2}'; ready
        hear; say '{"type":"done","ids":[4,3,1]}'; ready"#;
    let agent =
        "!go(1). !go(2). !go(3). +!go(2) <- push(2); !go(4). +!go(N) <- push(N); .print(N).";
    assert_eq!(talk("[agents.a]", script, agent).0, "[a] 4\n[a] 3\n[a] 1\n");
}

#[test]
fn an_agent_that_comes_late_gets_the_common_percepts_and_their_changes() {
    let script = r#"hear; say '{"type":"change","add":["p(1)"]}'; say '{"type":"change","add":["p(2)"]}'; ready
        hear; ready; hear; say '{"type":"change","add":["p(3)"]}'
        say '{"type":"change","add":["p(4)"],"remove":["p(1)"]}'; say '{"type":"done","id":1}'; ready"#;
    let agent = r#"!go. +!go : .my_name(a) <- .create_agent(b, "a.asl").
        +!go <- push; .findall(N, p(N), L); .sort(L, S); .print(S)."#;
    assert_eq!(talk("[agents.a]", script, agent).0, "[b] [2,3,4]\n");
}

#[test]
fn a_percept_that_the_agent_has_deleted_comes_back_with_the_next_change() {
    let script = r#"hear; say '{"type":"change","add":["p(1)","q[a]","q[b]"]}'; ready
        hear; say '{"type":"change","add":["r"],"remove":["q[a]"]}'; say '{"type":"done","id":1}'; ready"#;
    let agent = "!go. +!go <- .abolish(p(_)); push; ?p(X); ?q[b, source(S)]; .count(q[a], N); .print(X, S, N).";
    assert_eq!(talk("[agents.a]", script, agent).0, "[a] 1percept0\n");
}

#[test]
fn a_virtual_run_that_is_only_kept_alive_reaches_its_end() {
    let folder = files(
        "keep_alive = true\n[agents.a]",
        "",
        "!g. +!g <- .record(r).",
    );
    let ran = ragent(folder.path(), &["sweep", "--until", "1h"]);
    assert!(ran.out.ends_with("\n0,0,a,r,\n"), "{ran:?}");
}

#[test]
fn a_stand_in_gives_results_too() {
    let folder = project(&[
        ("a.asl", "!go. +!go <- read(X); +got(X)."),
        (
            "a.scenario",
            ":load a.asl\n:action read(21)\n:run\n:expect got(21)",
        ),
    ]);
    let ran = ragent(folder.path(), &["test", "a.scenario"]);
    assert_eq!(ran.status, 0, "{ran:?}");
}

#[test]
fn text_with_no_json_after_it_is_named_when_the_time_is_up() {
    let folder = files("timeout = 1\n[agents.a]", "echo 'Traceback'; sleep 600", "");
    let ran = ragent(folder.path(), &["run"]);
    assert!(
        ran.err
            .contains("wrote `Traceback`, which makes no sense here: no JSON line"),
        "{ran:?}"
    );
}

#[test]
fn a_child_that_reads_the_terminal_fails_at_once() {
    let script = "hear; ready; hear; read key < /dev/tty";
    let folder = files(
        "timeout = 600\n[agents.a]",
        script,
        "!go. +!go <- ask. -!go <- .print(failed).",
    );
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    command.arg("run").current_dir(folder.path());
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    let shown = terminal.exp_eof().unwrap();
    assert!(
        shown.contains("has tried to read from the terminal") && shown.contains("[a] failed"),
        "{shown}"
    );
}

#[test]
fn nothing_that_a_child_has_started_outlives_a_kill() {
    let script =
        "hear; ready; trap '' HUP TERM; (while :; do echo x >> beats; sleep 0.05; done) & wait";
    let folder = files("keep_alive = true\n[agents.a]", script, "");
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    let mut run = command
        .arg("run")
        .current_dir(folder.path())
        .spawn()
        .unwrap();
    let beats = || {
        std::thread::sleep(Duration::from_millis(300));
        std::fs::read(folder.path().join("beats")).map_or(0, |beats| beats.len())
    };
    assert!((0..400).any(|_| beats() > 0));
    run.kill().and_then(|()| run.wait()).unwrap();
    assert!((0..100).any(|_| beats() == beats() && beats() == beats()));
}

/// Who it is for (0 is everyone), whether it is a whole set, and the percepts to remove and to add.
type Edit = (usize, bool, Vec<u8>, Vec<u8>);

fn line_of((who, is_whole, remove, add): &Edit) -> String {
    let texts = |numbers: &[u8]| {
        Vec::from_iter(
            numbers
                .iter()
                .map(|number| format!("p{}({number})", number / 6)),
        )
    };
    let mut line = match is_whole {
        true => serde_json::json!({ "type": "percepts", "percepts": texts(add) }),
        false => {
            serde_json::json!({ "type": "change", "remove": texts(remove), "add": texts(add) })
        }
    };
    match who {
        0 => {}
        3 => line["agents"] = ["a1", "a2"].into(),
        one => line["agent"] = format!("a{one}").into(),
    }
    line.to_string()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn after_any_edits_an_agent_believes_the_common_percepts_and_its_own(
        edits in prop::collection::vec(
            (0..4_usize, any::<bool>(), prop::collection::vec(0..14_u8, 0..6), prop::collection::vec(0..14_u8, 0..12)),
            1..25,
        )
    ) {
        let mut sets: [BTreeSet<u8>; 3] = Default::default();
        for (who, is_whole, remove, add) in &edits {
            for set in &mut sets[if *who == 3 { 1..3 } else { *who..who + 1 }] {
                set.retain(|number| !is_whole && !remove.contains(number));
                set.extend(add);
            }
        }
        let lines: String = edits.iter().map(|edit| format!("say '{}'\n", line_of(edit))).collect();
        let agent = "!go. +!go <- .findall(N, p0(N) | p1(N) | p2(N), L); .sort(L, S); .print(S).";
        let (out, _) = talk("[agents.a]\ncount = 2", &format!("hear\n{lines}ready"), agent);
        let expected = |own: usize| format!("[a{own}] {}\n", format!("{:?}", Vec::from_iter(&sets[0] | &sets[own])).replace(' ', ""));
        prop_assert_eq!(out, expected(1) + &expected(2));
    }
}
