//! The example, played by other people's clients: `curl`, the official `mcp` package, and `schemathesis`.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::attach::attach;
use super::served::{OPERATOR, SELLER, Served, eventually, shop, with_tokens};
use crate::deployment::process::{Process, free_port};
use crate::manual::{copy, matches};
use crate::support::repository;

fn python(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(
        std::env::var("BSPL_PYTHON")
            .expect("BSPL_PYTHON names a Python with the packages of .ci/run"),
    );
    command.current_dir(folder).args(args);
    with_tokens(command)
}

fn example() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    copy(&repository("agents/web-shop"), folder.path());
    folder
}

#[test]
#[ignore = "needs Python with mcp"]
fn the_official_mcp_client_buys_a_book_while_a_repl_watches() {
    let folder = example();
    let mut served = Served::start(&folder, &[]);
    let mut repl = attach(&folder, &served)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    repl.stdin
        .as_ref()
        .unwrap()
        .write_all(b":watch\nseller: +watched\n")
        .unwrap();
    served.client(OPERATOR).await_belief("seller", "watched");
    let script = repository("tests/suite/deployment/live/mcp_customer.py");
    let args = [
        script.to_str().unwrap(),
        env!("CARGO_BIN_EXE_ragent"),
        &served.url(),
    ];
    Process::start(python(folder.path(), &args)).end(0);
    served
        .process
        .expect("[seller] sends a book to 1 Main Street");
    repl.stdin.take().unwrap().write_all(b":agents\n").unwrap();
    let watched = String::from_utf8(repl.wait_with_output().unwrap().stdout).unwrap();
    let mail = watched.lines().filter(|line| line.contains(" -> "));
    let names = Vec::from_iter(mail.map(|line| line.split([' ', '(']).nth(3).unwrap()));
    assert_eq!(names, ["inquire", "offer", "accept", "ship"], "{watched}");
}

#[test]
#[ignore = "needs Python with schemathesis and prometheus_client"]
fn the_server_does_what_its_description_says() {
    let folder = shop(SELLER, "");
    std::fs::copy(
        repository("tests/suite/deployment/live/schemathesis.toml"),
        folder.path().join("schemathesis.toml"),
    )
    .unwrap();
    let mut served = Served::start(&folder, &[]);
    let (url, header) = (
        format!("{}/v1/openapi.json", served.url()),
        format!("Authorization: Bearer {OPERATOR}"),
    );
    let args = [
        "-m",
        "schemathesis.cli",
        "run",
        &url,
        "--header",
        &header,
        "--checks",
        "all",
        "--max-examples",
        "25",
        "--seed",
        "1",
    ];
    let output = Process::start(python(folder.path(), &args)).end(0);
    assert!(output.contains("Tested: 16"), "{output}");

    std::fs::write(
        folder.path().join("metrics"),
        served.client(OPERATOR).get("/metrics").text,
    )
    .unwrap();
    let parse = "from prometheus_client.parser import text_string_to_metric_families as read
print([(it.name, it.type) for it in read(open('metrics').read())])";
    let families = Process::start(python(folder.path(), &["-c", parse])).end(0);
    assert!(
        families.contains("('ragent_commit_seconds', 'summary')") && !families.contains("unknown"),
        "{families}"
    );
    served.process.signal("TERM");
}

/// One shell runs the commands of all blocks that need one. Lines after a prompt are their input.
#[test]
#[ignore = "needs Python, bash and curl"]
fn the_commands_of_the_manual_print_what_it_shows() {
    let folder = tempfile::tempdir().unwrap();
    copy(
        &repository("agents/web-shop"),
        &folder.path().join("agents/web-shop"),
    );
    let ports = [(); 2].map(|()| free_port());
    let page = std::fs::read_to_string(repository("docs/live.md")).unwrap();
    let page = page
        .replace("8080", &ports[0].to_string())
        .replace("8001", &ports[1].to_string());
    let (mut script, mut shown) = (
        "trap 'kill $(jobs -p) 2>/dev/null' EXIT\n".to_owned(),
        Vec::new(),
    );
    for block in page.split("\n```").skip(1).step_by(2) {
        let (marks, body) = block.split_once('\n').unwrap();
        if let Some((_, name)) = marks.split_once("file=") {
            script += &format!("mkdir -p $(dirname {name}); cat > {name} <<'END'\n{body}\nEND\n");
        }
        for exchange in format!("\n{body}")
            .replace("\\\n", "")
            .split("\n$ ")
            .skip(1)
            .filter(|_| marks.contains("needs=shell"))
        {
            let (command, rest) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let typed = |line: &str| {
                ["live> ", "paused> ", "copy> "]
                    .iter()
                    .find_map(|it| line.strip_prefix(it))
                    .map(String::from)
            };
            script += command;
            if rest.lines().any(|line| typed(line).is_some()) {
                script += &format!(
                    " <<'END'\n{}\nEND",
                    Vec::from_iter(rest.lines().filter_map(typed)).join("\n")
                );
            }
            if let Some(port) = ports
                .iter()
                .find(|port| command.ends_with('&') && command.contains(&port.to_string()))
            {
                script +=
                    &format!("\nuntil curl -s -o /dev/null 127.0.0.1:{port}; do sleep 0.05; done");
            }
            script += "\n";
            shown.extend(
                rest.lines()
                    .filter(|line| typed(line).is_none())
                    .map(String::from),
            );
        }
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_ragent")).parent().unwrap();
    let mut shell = Command::new("bash");
    shell
        .current_dir(folder.path())
        .args(["-c", &script])
        .env("no_proxy", "*");
    shell.env(
        "PATH",
        format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()),
    );
    let printed = Process::start(shell).end(0);
    let (shown, lines) = (
        Vec::from_iter(shown.iter().map(String::as_str)),
        Vec::from_iter(printed.lines()),
    );
    assert!(shown.len() > 15 && matches(&shown, &lines), "{printed}");
    eventually("its servers end", || {
        ports
            .iter()
            .all(|port| TcpStream::connect(("127.0.0.1", *port)).is_err())
    });
}
