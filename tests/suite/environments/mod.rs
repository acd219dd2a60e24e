//! Environments and the user's own actions: through the library, and in child processes.

#[cfg(unix)]
mod bridge;
mod java;
#[cfg(unix)]
mod lines;
mod python;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use ragent::{Action, Environment, Scene, System, Value};

use crate::support::{project, ragent};

/// `slow` takes a second, and `jam` fails.
#[derive(Default)]
struct Workshop(Option<Action>);

impl Environment for Workshop {
    fn start(&mut self, scene: &mut Scene) {
        scene.set_common_percepts([Value::atom("open")]);
        scene.set_percepts("a", ["state(idle)".parse().unwrap()]);
    }

    fn act(&mut self, action: Action, scene: &mut Scene) {
        if action.term().name() == Some("slow") {
            self.0 = Some(action);
            scene.wake_after(Duration::from_secs(1));
        } else {
            let why = format!("{} jammed it", action.agent());
            scene.finish(action, Err(why));
        }
    }

    fn wake(&mut self, scene: &mut Scene) {
        scene.set_percepts("a", ["state(done)".parse().unwrap()]);
        scene.finish(self.0.take().unwrap(), Ok(()));
    }
}

#[test]
fn a_rust_environment_stands_in_for_a_java_one() {
    let a = r#"!work. !meanwhile.
        +!work : open <- slow; ?state(S); .print(S); jam.
        -!work[error(E), error_msg(M)] <- .print(E, ": ", M).
        +!meanwhile <- .wait(10); .findall(X, my.digit(X), L); .print(L, my.twice(4) + 1).
        -state(S)[source(percept)] <- +was(S)."#;
    let folder = project(&[
        (
            "p.mas2j",
            "MAS p { environment: my.Workshop agents: a; b; }",
        ),
        ("a.asl", a),
        ("b.asl", ""),
    ]);
    let lines = Arc::new(Mutex::new(Vec::new()));
    let printed = lines.clone();
    let finished = System::open(folder.path().join("p.mas2j"))
        .unwrap()
        .environment(Workshop::default())
        .action("my.digit", |_, _| {
            Ok(vec![vec![1.0.into()], vec![2.0.into()]])
        })
        .function("my.twice", |args| {
            Ok((args[0].as_number().unwrap() * 2.0).into())
        })
        .virtual_time()
        .on_print(move |_, line| printed.lock().unwrap().push(line.to_owned()))
        .run()
        .unwrap();
    assert_eq!(
        *lines.lock().unwrap(),
        ["[1,2]9", "done", "action_failed: a jammed it"]
    );
    assert_eq!(
        format!("{:?}", finished.beliefs("a").unwrap()),
        "[open[source(percept)], state(done)[source(percept)], was(idle)[source(self)]]"
    );
    assert_eq!(
        format!("{:?}", finished.beliefs("b").unwrap()),
        "[open[source(percept)]]"
    );
    assert_eq!(finished.reports(), [] as [&str; 0]);
}

#[test]
fn a_java_class_is_refused_with_what_to_use_instead() {
    let folder = project(&[
        ("p.mas2j", "MAS p { environment: my.World agents: a; }"),
        ("a.asl", "+!g <- jia.plan(1)."),
    ]);
    let ran = ragent(folder.path(), &["run", "p.mas2j"]);
    assert_eq!(ran.status, 2);
    for part in [
        "`my.World` is a Java class",
        "[environment]",
        "no internal action `jia.plan`",
        "[actions.jia]",
    ] {
        assert!(ran.err.contains(part), "{part} is not in {}", ran.err);
    }
}

#[test]
fn a_program_that_cannot_start_is_a_load_error() {
    let folder = project(&[
        (
            "mas.toml",
            "[environment]\ncommand = \"./absent\"\n[agents.a]",
        ),
        ("a.asl", ""),
    ]);
    let ran = ragent(folder.path(), &["run"]);
    assert!(
        ran.status == 2 && ran.err.contains("`./absent` cannot be started"),
        "{ran:?}"
    );
}

#[cfg(unix)]
mod shell_children {
    use super::*;

    const AGENT: &str = "!g. +!g <- STEP; .print(ok). -!g[error_msg(M)] <- .print(M).";

    fn run(table: &str, step: &str, script: &str) -> (String, tempfile::TempDir) {
        let manifest = format!(
            "import = \"p.mas2j\"\n[{table}]\ncommand = [\"sh\", \"child.sh\"]\ntimeout = 2\n"
        );
        let mas2j = if table == "environment" {
            "MAS p { environment: my.World agents: a; }"
        } else {
            "MAS p { agents: a; }"
        };
        let folder = project(&[
            ("mas.toml", &manifest),
            ("p.mas2j", mas2j),
            ("a.asl", &AGENT.replace("STEP", step)),
            ("child.sh", script),
        ]);
        let ran = ragent(folder.path(), &["run"]);
        assert_eq!(ran.status, 0, "{ran:?}");
        (ran.out, folder)
    }

    fn act(then: &str) -> (String, tempfile::TempDir) {
        run(
            "environment",
            "push",
            &format!("read start; echo '{{\"type\":\"ready\"}}'; read action; {then}"),
        )
    }

    #[test]
    fn any_language_can_be_an_environment() {
        assert_eq!(
            act(r#"echo '{"type":"done","id":1}'; echo '{"type":"ready"}'; read end"#).0,
            "[a] ok\n"
        );
    }

    #[test]
    fn a_child_that_dies_or_writes_nonsense_fails_the_action() {
        assert_eq!(
            act("exit 3").0,
            "[a] `sh child.sh` has ended (exit status: 3)\n"
        );
        assert!(
            act("echo hello; read end")
                .0
                .starts_with("[a] `sh child.sh` wrote `hello`, which makes no sense here")
        );
        assert!(
            act(r#"echo '{"type":"percepts","percepts":["3"]}'; read end"#)
                .0
                .contains("`3` is not a literal")
        );
        assert!(
            run(
                "actions.my",
                "my.go",
                r#"read call; echo '{"type":"answers","answers":[[1]]}'"#
            )
            .0
            .contains("an answer has 1 arguments")
        );
    }

    #[test]
    fn a_child_that_hangs_fails_the_action_and_leaves_nothing_running() {
        let (out, folder) = act("(while :; do echo x >> beats; sleep 0.05; done) & wait");
        assert_eq!(out, "[a] `sh child.sh` has not answered within 2 s\n");
        let beats = || std::fs::read(folder.path().join("beats")).unwrap().len();
        let before = beats();
        std::thread::sleep(Duration::from_millis(300));
        assert_eq!(beats(), before);
        assert!(
            run("actions.my", "my.go", "sleep 600")
                .0
                .contains("has not answered within 2 s")
        );
    }
}
