//! The Rust half of the Java bridge, with shell scripts in place of `javac` and `java`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::{Ran, project, ragent, ragent_with};

const PRELUDE: &str = r#"#!/bin/sh
say() { printf '%s\n' "$1"; }
own() { say "{\"type\":\"bridge\",\"line\":$1}"; }
hear() { read -r line || exit; say "$line" >> "$HOME/heard"; }
ready() { say '{"type":"ready"}'; }
"#;

struct Machine(tempfile::TempDir);

impl Machine {
    fn with(javac: &str, java: &str) -> Machine {
        let java = format!(
            "{PRELUDE}say \"$4\" > \"$HOME/setup\"\n{java}\nwhile true; do hear; case $line in *'\"end\"'*) exit;; esac; ready; done"
        );
        let javac =
            format!("{PRELUDE}cat files >> \"$HOME/compiled\"; mkdir -p classes/ragent\n{javac}");
        let home = project(&[
            ("bin/java.sh", &java),
            ("bin/javac.sh", &javac),
            ("jason/jason/environment/Environment.class", ""),
        ]);
        for tool in ["java", "javac"] {
            // A script that this process has written could still be open in a child that another test is starting.
            let path = home.path().join("bin").join(tool);
            let copy = std::process::Command::new("cp")
                .arg(path.with_extension("sh"))
                .arg(&path)
                .status();
            assert!(copy.unwrap().success());
            std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
        }
        Machine(home)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    fn run(&self, folder: &Path, args: &[&str]) -> Ran {
        let (home, jason) = (self.0.path(), self.path("jason"));
        let variables = [
            ("HOME", home),
            ("JAVA_HOME", home),
            ("XDG_CACHE_HOME", home),
            ("JASON_JAR", &jason),
        ];
        ragent_with(folder, args, "", &variables)
    }
}

fn world() -> tempfile::TempDir {
    project(&[
        (
            "p.mas2j",
            "MAS p { environment: my.World(1, \"a é\", [x,y]) agents: a; }",
        ),
        ("a.asl", ""),
        (
            "anywhere/World.java",
            "// package other;\npackage my;\r\nclass World {\r\n\tint é = x;\r\n}",
        ),
    ])
}

#[test]
fn one_error_says_what_to_install() {
    let (folder, empty) = (world(), project(&[]));
    let names = ["HOME", "PATH", "JAVA_HOME", "JASON_HOME"].map(|name| (name, empty.path()));
    let run = |jar: &str| {
        ragent_with(
            folder.path(),
            &["run"],
            "",
            &[&names[..], &[("JASON_JAR", jar.as_ref())]].concat(),
        )
    };
    let ran = run("");
    assert_eq!((ran.status, ran.err.matches("Error").count()), (2, 1));
    for part in [
        "needs a JDK",
        "JAVA_HOME",
        "needs Jason's jar",
        "set JASON_JAR",
        "p.mas2j:1",
    ] {
        assert!(ran.err.contains(part), "{part}: {ran:?}");
    }
    assert!(
        run("absent.jar")
            .err
            .contains("JASON_JAR is `absent.jar`, which does not exist")
    );
    assert!(run("a.asl").err.contains("has no Jason in it"));
    assert_eq!(
        ragent_with(folder.path(), &["check", "."], "", &names).status,
        0
    );
}

#[test]
fn java_that_no_agent_names_is_never_started() {
    let machine = Machine::with("exit 1", "exit 1");
    let folder = project(&[
        ("p.mas2j", "MAS p { agents: a; }"),
        ("a.asl", "!go. +!go <- .print(some.name)."),
        ("Launcher.java", "class Launcher {"),
    ]);
    assert_eq!(machine.run(folder.path(), &["run"]).out, "[a] some.name\n");
    assert_eq!(machine.read("compiled"), "");
}

#[test]
fn sources_are_compiled_once_and_outside_the_project() {
    let (machine, folder) = (Machine::with("", ""), world());
    let compiled = || {
        assert_eq!(machine.run(folder.path(), &["run"]).status, 0);
        machine
            .read("compiled")
            .matches("src/my/World.java")
            .count()
    };
    assert_eq!([compiled(), compiled()], [1, 1]);
    std::fs::write(
        folder.path().join("anywhere/World.java"),
        "package my; class World {}",
    )
    .unwrap();
    assert_eq!(compiled(), 2);
    assert_eq!(walkdir::WalkDir::new(folder.path()).into_iter().count(), 5);
    assert!(
        machine
            .read("setup")
            .contains(r#""arguments":["1","a \u00e9","[x, y]"]"#)
    );
    assert!(machine.read("heard").ends_with("{\"type\":\"end\"}\n"));
}

#[test]
fn of_two_files_for_a_class_that_under_src_counts() {
    let machine = Machine::with("cat src/Env.java > \"$HOME/chosen\"", "");
    let mas2j = ("p.mas2j", "MAS p { environment: Env agents: a; }");
    let folder = project(&[
        mas2j,
        ("a.asl", ""),
        ("old/Env.java", "old"),
        ("src/java/Env.java", "new"),
    ]);
    machine.run(folder.path(), &["run"]);
    assert_eq!(machine.read("chosen"), "new");
    assert!(
        machine
            .read("setup")
            .contains("src/java/Env.java and old/Env.java declare the same class")
    );
}

#[test]
fn a_compiler_error_points_into_the_users_file() {
    let log = "src/my/World.java:4: error: cannot find symbol\n\tint é = x;\n\t        ^\n  symbol:   variable x\n1 error";
    let ran = Machine::with(&format!("say '{log}' >&2; exit 1"), "").run(world().path(), &["run"]);
    assert_eq!(ran.status, 2);
    for part in [
        "cannot find symbol; symbol: variable x",
        "anywhere/World.java:4:10",
    ] {
        assert!(ran.err.contains(part), "{part}: {ran:?}");
    }
    let old = Machine::with(
        "say 'class file has wrong version 65.0, should be 61.0' >&2; exit 1",
        "",
    );
    assert!(
        old.run(world().path(), &["run"])
            .err
            .contains("install JDK 21")
    );
}

#[test]
fn a_call_reads_and_changes_its_agent_and_gives_solutions_as_they_are_needed() {
    let java = r#"hear; ready
        hear; own '{"does":{"clauses":{"id":1,"agent":"a","like":{"text":"b(_)"}}}}'
        hear; own '{"does":{"believe":{"agent":"a","belief":{"text":"c(1)"}}}}'
        own '{"does":{"print":{"speaker":"","text":"bare"}}}'; own '{"solutions":{"answers":[[1]],"more":5}}'
        hear; say '{"type":"answers","answers":[[2],[3]]}'
        hear; exit 7"#;
    let machine = Machine::with("", java);
    let folder = project(&[
        ("build.gradle", ""),
        (
            "src/main/resources/p.mas2j",
            "MAS p { agents: a; aslSourcePath: \"src/main/asl\"; }",
        ),
        (
            "src/main/asl/a.asl",
            "b(1). b(X) :- X = 2. other. !go. +!go : my.count(N) & N > 1 & c(C) <- .print(N, C); my.count(_); .print(never).",
        ),
        ("src/main/java/my/count.java", "package my;"),
    ]);
    let ran = machine.run(&folder.path().join("src/main/resources"), &["run"]);
    assert_eq!(
        (ran.status, ran.out.as_str(), ran.err.as_str()),
        (7, "bare\n[a] 21\n", "")
    );
    let heard = machine.read("heard");
    for part in [r#""name":"b""#, ":-", r#""number":5"#] {
        assert!(heard.contains(part), "{part}: {heard}");
    }
    assert!(!heard.contains("other"));
}

#[test]
fn what_cannot_run_is_refused_by_name() {
    let mas2j = "MAS p { environment: jaca.CartagoEnvironment agents: a agentClass my.Ag agentArchClass my.Arch beliefBaseClass my.Base; }";
    let ran = ragent(
        project(&[("p.mas2j", mas2j), ("a.asl", "")]).path(),
        &["run"],
    );
    assert_eq!(ran.status, 2);
    for name in [
        "`jaca.CartagoEnvironment` needs CArtAgO",
        "`my.Ag` is",
        "`my.Arch` is",
        "`my.Base` is",
    ] {
        assert!(ran.err.contains(name), "{name}: {ran:?}");
    }
}
