//! Parameters, records and sweeps.

use std::path::Path;

use crate::support::{Ran, project, ragent};

const MANIFEST: &str =
    "[parameters]\nbeta = 0.5\npeople = 2\nlabel = 'x'\n[agents.a]\ncount = 'people'";

fn study(agent: &str) -> tempfile::TempDir {
    project(&[("mas.toml", MANIFEST), ("a.asl", agent)])
}

fn command(folder: &tempfile::TempDir, line: &str) -> Ran {
    let words = shlex::split(line).unwrap();
    ragent(
        folder.path(),
        &Vec::from_iter(words.iter().map(String::as_str)),
    )
}

fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap_or_default()
}

#[test]
fn every_agent_believes_the_parameters_even_one_that_is_created() {
    let manifest = "[parameters]\nn = 1\nrate = -1.5e-7\non = true\nsay = 'a \"b\"\\é'\nall = [1, ['x']]\n[agents.a]\ncount = 'n'";
    let agent = r#"!go. +!go : parameter(say, S) & parameter(rate, R) & parameter(on, O) & parameter(all, A) <- .print(S, " ", R * 1e7, O, A);
        if (.my_name(a1)) { .create_agent(bare); .send(bare, askOne, parameter(n, _), parameter(_, N)); .print(N) }."#;
    let folder = project(&[("mas.toml", manifest), ("a.asl", agent)]);
    assert_eq!(
        command(&folder, "run").out,
        "[a1] a \"b\"\\é -1.5true[1,[\"x\"]]\n[a1] 1\n"
    );
    assert_eq!(
        command(
            &folder,
            "run --set n=2 --set say=1,2 --set rate=.5 --set on=false --set all=[]"
        )
        .out,
        "[a1] 1,2 5000000false[]\n[a2] 1,2 5000000false[]\n[a1] 2\n"
    );
    let checked = command(
        &study("!go. +!go <- ?parameter(beta, B); .record(b(B))."),
        "check --deny-warnings",
    );
    assert_eq!(checked.status, 0, "{checked:?}");
}

#[test]
fn bad_input_is_refused_before_anything_runs() {
    let folder = study("!go. +!go <- .print(ran).");
    for (line, message) in [
        ("run --set bta=1", "did you mean `beta`?"),
        ("sweep --set bta=1", "did you mean `beta`?"),
        ("run a.asl --set beta=1", "declare it in mas.toml"),
        ("run --set beta", "NAME=VALUE"),
        ("run --set beta=0,5", "must be a number, not `0,5`"),
        ("run --set beta=nan", "must be a number"),
        ("run --set beta=1 --set beta=2", "set twice"),
        ("run --set people=1.5", "must be a whole number"),
        ("sweep --set beta=1 --set beta=2", "set twice"),
        ("sweep --set beta=5..1", "is empty"),
        ("sweep --set beta=0..1:-1", "is empty"),
        ("sweep --set beta=0.1..0.5", "needs a step"),
        ("sweep --set beta=0..1:0", "a step of 0"),
        ("sweep --set beta=0..1e12", "more than 1000000"),
        ("sweep --set beta=0:1:0.1", "a range such as"),
        ("sweep --set beta=1,,2", "is missing"),
        ("sweep --set beta=1,1.0", "twice"),
        ("sweep --set people=1,2.5", "must be a whole number"),
        (
            "sweep --set beta=1..1000 --seeds 99999999999",
            "from 1 to 1000000000 runs",
        ),
        ("sweep --until soon", "such as 500ms"),
        ("sweep -o a.asl", "the name of a source file"),
        ("sweep -o no/such.csv", "cannot write no/such.csv"),
    ] {
        let ran = command(&folder, line);
        assert!(
            ran.status == 2 && ran.out.is_empty() && ran.err.contains(message),
            "{line}: {ran:?}"
        );
    }
    for (table, message) in [
        ("seed = 1", "a column"),
        ("Big = 1", "lower-case"),
        ("t = {}", "must be a finite number"),
    ] {
        let folder = project(&[
            ("mas.toml", &format!("[parameters]\n{table}\n[agents.a]")),
            ("a.asl", ""),
        ]);
        let ran = command(&folder, "run");
        assert!(
            ran.status == 2 && ran.err.contains(message) && ran.err.contains("mas.toml:2"),
            "{ran:?}"
        );
    }
}

#[test]
fn strict_and_until_change_how_a_run_ends() {
    let folder = study(
        "!tick(0). !bad. +!tick(N) <- .print(N); .wait(400); !tick(N + 1). +!bad : parameter(beta, 0).",
    );
    let ran = command(&folder, "run --virtual-time --until 1s --set people=1");
    assert_eq!(
        (ran.status, ran.out.as_str()),
        (0, "[a1] 0\n[a1] 1\n[a1] 2\n")
    );
    assert_eq!(command(&folder, "run --until 10ms --strict").status, 1);
    assert_eq!(
        command(&folder, "run --until 10ms --strict --set beta=0").status,
        0
    );
}

#[test]
fn rows_come_in_one_order_and_are_those_of_single_runs() {
    let folder = study(
        "r(math.random). !go. +!go : parameter(beta, B) & r(R) <- .wait(math.random(50)); .record(draw(B * R, math.random)); .record(end).",
    );
    let sweep = "sweep --set beta=0.1..0.3:0.1 --set people=1,3 --seed 5 --seeds 40";
    let one = command(&folder, &format!("{sweep} --threads 1"));
    assert_eq!(
        command(&folder, &format!("{sweep} --threads 7")).out,
        one.out
    );
    assert!(
        one.out
            .starts_with("seed,beta,people,label,time_ms,agent,name,value1,value2\n5,0.1,1,x,")
    );
    assert_eq!(one.out.lines().count(), 1 + 3 * 40 * (1 + 3) * 2);
    assert!(one.err.ends_with("240 runs, 960 rows\n"), "{}", one.err);
    command(
        &folder,
        "run --virtual-time --set beta=0.3 --set people=3 --seed 44 --trace t.jsonl",
    );
    let lines = read(folder.path(), "t.jsonl");
    let events = lines
        .lines()
        .map(|line| line.parse::<serde_json::Value>().unwrap());
    let as_row = |event: serde_json::Value| {
        let result = event["result"]
            .as_str()?
            .replace('(', ",")
            .replace(')', "")
            .replace("end", "end,,");
        Some(format!(
            "44,0.3,3,x,{},{},{result}\n",
            event["time"].as_u64()? / 1000,
            event["agent"].as_str()?
        ))
    };
    let rows: String = events.filter_map(as_row).collect();
    assert!(
        rows.lines().count() == 6 && one.out.ends_with(&rows),
        "{rows}"
    );
}

#[test]
fn the_summary_has_each_combinations_count_mean_and_spread() {
    let folder = study(
        "!go. +!go : parameter(beta, B) <- for (.member(X, [1, 3])) { .record(x(1e9 + X * B, text)) }.",
    );
    let ran = command(
        &folder,
        "sweep --set people=1 --set beta=1,10000 --seeds 2 -o out.csv",
    );
    assert_eq!(
        ran.out,
        "people   beta  name  column  count        mean      sd\n     1      1     x  value1      4  1000000000  1.1547\n     \
         1  10000     x  value1      4  1000020000   11547\n4 runs, 8 rows\n"
    );
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers() {
    let folder = study(
        r#"!go. +!go <- .record(r("=1+1", "-5", -5, " @a", "+", "a,\"b\"\n", f("x"), [1, b], true))."#,
    );
    let sweep = "sweep --set people=1 --set beta=-1 --set label==cmd";
    assert_eq!(
        command(&folder, sweep).out.split_once('\n').unwrap().1,
        "0,-1,1,'=cmd,0,a1,r,'=1+1,'-5,-5,' @a,'+,\"a,\"\"b\"\"\n\",\"f(\"\"x\"\")\",\"[1,\"\"b\"\"]\",true\n"
    );
    command(&folder, &format!("{sweep} -o out.jsonl"));
    let row = read(folder.path(), "out.jsonl");
    assert!(row.starts_with(r#"{"seed":0,"beta":-1,"people":1,"label":"=cmd","time_ms":0,"agent":"a1","name":"r","value1":"=1+1","value2":"-5","value3":-5,"#));
    let unbound = command(&study("!go. +!go <- .record(r(_))."), "run");
    assert!(
        unbound.err.contains("a literal without variables"),
        "{unbound:?}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_that_goes_to_a_device_replaces_no_file() {
    let folder = study("");
    let line = format!(
        "echo kept > log; '{}' sweep -o /dev/stdout >> log",
        env!("CARGO_BIN_EXE_ragent")
    );
    let shell = std::process::Command::new("sh")
        .args(["-c", &line])
        .current_dir(folder.path())
        .output();
    assert!(shell.unwrap().status.success());
    assert!(read(folder.path(), "log").starts_with("kept\nseed,"));
}

#[test]
fn a_failed_run_comes_with_its_command_and_loses_no_other() {
    let agent = "!go. +!go : parameter(beta, B) <- .record(early); .wait(10); if (B == 2) { .fail }; if (B == 3) { .stopMAS(0, 4) }; .wait(5000); .record(late).";
    let folder = study(agent);
    let ran = command(
        &folder,
        "sweep --set beta=1..4 --set people=1 --set \"label=it's \\$x\" --until 2s -o out.csv",
    );
    assert_eq!(ran.status, 1);
    assert!(
        ran.out
            .ends_with("4 runs, 2 rows; 2 failed, and what they recorded is left out\n"),
        "{ran:?}"
    );
    assert!(
        read(folder.path(), "out.csv")
            .ends_with("value1\n0,1,1,it's $x,0,a1,early,\n0,4,1,it's $x,0,a1,early,\n")
    );
    let repeats = ran
        .err
        .lines()
        .filter_map(|line| line.split_once("to repeat it: ragent "));
    assert_eq!(
        Vec::from_iter(repeats.map(|(_, line)| command(&folder, line).status)),
        [1, 4]
    );
}

#[test]
fn a_run_that_takes_too_much_memory_fails_alone() {
    let agent = "!go. +!go : parameter(beta, 2) <- for (.range(I, 1, 1e9)) { +hoard(I, [I, I, I, I, I, I, I, I, I, I, I, I]) }.
        +!go <- for (.range(_, 1, 20000)) { 1 > 0 }; .record(fine).";
    let ran = command(
        &study(agent),
        "sweep --set people=1 --set beta=1..9 --max-memory 40 --threads 3",
    );
    assert_eq!(
        (ran.status, ran.out.matches("fine").count()),
        (1, 8),
        "{ran:?}"
    );
    assert!(
        ran.err.contains("too much memory") && ran.err.contains("--set beta=2\n"),
        "{ran:?}"
    );
}

#[test]
#[cfg(unix)]
fn an_interrupted_sweep_resumes_and_never_leaves_half_a_table() {
    // The environment holds the run with the seed 3 until the file `go` is there.
    let child = r#"read -r start; echo run >> runs; echo '{"type":"record","result":"e(1)"}'
        case $start in *'"seed":3,'*) touch held; while [ ! -e go ]; do sleep 0.05; done;; esac
        echo '{"type":"ready"}'; cat > /dev/null"#;
    let manifest =
        format!("{MANIFEST}\n[environment]\ncommand = ['sh', 'child.sh']\ntimeout = 600");
    let line = "sweep --seeds 6 --threads 1 -o out.csv";
    for signal in ["-INT", "-KILL"] {
        let folder = project(&[
            ("mas.toml", &manifest),
            ("child.sh", child),
            ("a.asl", "!go. +!go <- .record(r(math.random))."),
            ("out.csv", "old"),
        ]);
        let path = folder.path();
        let mut sweep = std::process::Command::new(env!("CARGO_BIN_EXE_ragent"));
        let mut sweep = sweep
            .args(line.split(' '))
            .current_dir(path)
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        assert!((0..4000).any(|_| {
            std::thread::sleep(std::time::Duration::from_millis(50));
            path.join("held").exists()
        }));
        assert!(
            command(&folder, line)
                .err
                .contains("another sweep is writing")
        );
        let kill = std::process::Command::new("sh")
            .args(["-c", &format!("kill {signal} {}", sweep.id())])
            .status();
        assert!(kill.unwrap().success() && !sweep.wait().unwrap().success());
        assert_eq!(read(path, "out.csv"), "old");
        let other = command(&folder, "sweep --seeds 7 -o out.csv");
        assert!(
            other.status == 2 && other.err.contains("was left by another sweep"),
            "{other:?}"
        );
        std::fs::write(
            path.join("out.csv.partial"),
            read(path, "out.csv.partial") + "{\"rows\":[{\"ti",
        )
        .unwrap();
        std::fs::write(path.join("go"), "").unwrap();
        let resumed = command(&folder, line);
        assert_eq!(
            (resumed.status, resumed.err.as_str()),
            (0, "going on after 3 of 6 runs\n")
        );
        assert_eq!(read(path, "runs").lines().count(), 7);
        assert_eq!(
            read(path, "out.csv"),
            command(&folder, "sweep --seeds 6").out
        );
        assert!(!path.join("out.csv.partial").exists());
    }
}
