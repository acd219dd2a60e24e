//! `http.get`, `http.post` and `http.request`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Barrier, Mutex};

use tempfile::TempDir;

use super::served::eventually;
use crate::deployment::process::Process;
use crate::support::{project, ragent};

/// It keeps the text of each request, and notes each client that has hung up on `/hang`.
struct Service {
    port: u16,
    seen: Arc<Mutex<Vec<String>>>,
}

fn answer(mut stream: TcpStream, seen: &Mutex<Vec<String>>, crowd: &Barrier) {
    let (mut reader, mut request) = (BufReader::new(stream.try_clone().unwrap()), String::new());
    while reader.read_line(&mut request).unwrap() > 2 {}
    let length = request
        .lines()
        .find_map(|line| line.strip_prefix("content-length: "));
    let mut body = String::new();
    (&mut reader)
        .take(length.map_or(0, |it| it.parse().unwrap()))
        .read_to_string(&mut body)
        .unwrap();
    let is_repeated = seen.lock().unwrap().contains(&(request.clone() + &body));
    seen.lock().unwrap().push(request.clone() + &body);
    let (status, header, body): (_, String, Vec<u8>) = match request.split(' ').nth(1).unwrap() {
        "/echo" => (200, "Content-Type: application/json".into(), body.into()),
        "/latin" => (
            200,
            "Content-Type: text/plain; charset=ISO-8859-1".into(),
            b"caf\xe9".into(),
        ),
        "/broken" => (200, "Content-Type: application/json".into(), "{".into()),
        "/large" => (200, "Content-Type: text/plain".into(), vec![b'x'; 5000]),
        "/loop" => (302, "Location: /loop".into(), Vec::new()),
        "/crowd" => (
            200,
            format!("X-Leader: {}", crowd.wait().is_leader()),
            "all here".into(),
        ),
        "/second" if is_repeated => (200, "Content-Type: text/plain".into(), "at last".into()),
        "/hang" | "/second" => {
            let _ = reader.read(&mut [0]);
            return seen.lock().unwrap().push("hung up".into());
        }
        path if let Some(to) = path.strip_prefix("/to/") => {
            (302, format!("Location: http://{to}/latin"), Vec::new())
        }
        _ => (
            404,
            "Content-Type: application/problem+json".into(),
            r#"{"why": 1.5}"#.into(),
        ),
    };
    let heading = format!("HTTP/1.1 {status} X\r\n{header}\r\nConnection: close\r\n\r\n");
    let _ = stream.write_all(&[heading.as_bytes(), &body].concat());
}

impl Service {
    fn start() -> Service {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, seen) = (listener.local_addr().unwrap().port(), Arc::default());
        let (shared, crowd) = (Arc::<Mutex<_>>::clone(&seen), Arc::new(Barrier::new(20)));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (seen, crowd) = (shared.clone(), crowd.clone());
                std::thread::spawn(move || answer(stream, &seen, &crowd));
            }
        });
        Service { port, seen }
    }

    fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    /// In the program, `@/` stands for the service's address.
    fn project(&self, settings: &str, program: &str) -> TempDir {
        let host = format!("127.0.0.1:{}", self.port);
        let program =
            program.replace("@/", &format!("http://{host}/")) + "\n-!_[error_msg(M)] <- .print(M).";
        project(&[
            (
                "mas.toml",
                &format!("[agents.a]\n[http]\nhosts = ['{host}']\n{settings}"),
            ),
            ("a.asl", &program),
        ])
    }

    fn run(&self, settings: &str, program: &str) -> String {
        let ran = ragent(self.project(settings, program).path(), &["run"]);
        assert_eq!((ran.status, &*ran.err), (0, ""));
        ran.out
    }
}

#[test]
fn json_is_terms_and_text_stays_text() {
    let service = Service::start();
    let printed = service.run("", r#"!go. +!go <-
        http.post("@/echo", object([["a", [1, 0.1, true, "x"]]]), Echo); .print(Echo);
        http.get("@/latin", Text); .print(Text);
        http.request(put, "@/items/", [path("../a b?"), query(q, "x&y=z"), header("X-Who", ann), text("é")], Status, Body); .print(Status, Body)."#);
    assert_eq!(
        printed,
        "[a] object([[\"a\",[1,0.1,true,\"x\"]]])\n[a] café\n[a] 404object([[\"why\",1.5]])\n"
    );
    let seen = service.seen();
    assert!(
        seen[0].contains("content-type: application/json")
            && seen[0].ends_with(r#"{"a":[1,0.1,true,"x"]}"#),
        "{seen:?}"
    );
    assert!(
        seen[2].starts_with("PUT /items/..%2Fa%20b%3F?q=x%26y%3Dz HTTP")
            && seen[2].contains("x-who: ann")
            && seen[2].ends_with('é'),
        "{seen:?}"
    );
}

#[test]
fn a_call_that_goes_wrong_fails_with_the_cause() {
    let (service, unlisted) = (Service::start(), Service::start());
    let other = format!("127.0.0.1:{}", unlisted.port);
    let refusal = format!("{other} is not among the `hosts`");
    for (call, cause) in [
        (format!("get(\"http://{other}/latin\", _)"), &*refusal),
        (format!("get(\"@/to/{other}\", _)"), &refusal),
        ("get(\"@/loop\", _)".into(), "more than 10 redirects"),
        ("get(\"@/large\", _)".into(), "more than 1000 bytes"),
        (
            "get(\"@/broken\", _)".into(),
            "the JSON of the answer cannot be read",
        ),
        ("get(\"@/none\", _)".into(), "404 Not Found"),
        (
            "get(\"file:///a.asl\", _)".into(),
            "must start with http://",
        ),
        (
            "get(\"@/\", [path(\"..\")], _)".into(),
            "cannot be a part of this path",
        ),
        (
            "get(\"@/\", [header(a, \"b\\nc: d\")], _)".into(),
            "control character",
        ),
        (
            "get(\"@/\", [header(\"Host\", b)], _)".into(),
            "cannot be set",
        ),
        (
            "post(\"@/echo\", [_], _)".into(),
            "has a variable with no value",
        ),
        ("get(_)".into(), "the arguments are"),
    ] {
        let printed = service.run("max_bytes = 1000", &format!("!go. +!go <- http.{call}."));
        assert!(printed.contains(cause), "{call}: {printed}");
    }
    assert_eq!(unlisted.seen(), [""; 0]);
    let within = format!(
        "!go. +!go <- http.get(\"@/to/127.0.0.1:{}\", X); .print(X).",
        service.port
    );
    assert_eq!(service.run("", &within), "[a] café\n");
    let unset = ragent(
        project(&[("a.asl", "+!go <- http.get(a, _).")]).path(),
        &["run", "a.asl"],
    );
    assert!(unset.err.contains("under [http]"), "{}", unset.err);
}

#[test]
fn twenty_calls_are_under_way_at_once() {
    let program = r#"!go. +!go <- for (.range(_, 1, 20)) { !!call }. +!call <- http.get("@/crowd", X); .print(X)."#;
    assert_eq!(
        Service::start().run("timeout = 200", program),
        "[a] all here\n".repeat(20)
    );
}

#[test]
fn a_timeout_or_a_dropped_intention_closes_that_connection() {
    for (settings, more, printed) in [
        ("timeout = 1", "", "has not ended within 1 s"),
        (
            "timeout = 1000",
            r#"!drop. +!drop <- .wait(500); .drop_intention(go); .print(dropped)."#,
            "dropped",
        ),
    ] {
        let service = Service::start();
        let program =
            format!(r#"!go. !stay. +!go <- http.get("@/hang", _).  +!stay <- .wait(1e9). {more}"#);
        let folder = service.project(settings, &program);
        let mut run = Process::ragent(folder.path(), &["run"]);
        run.expect(printed);
        // On a slow machine it may have been cancelled before it left.
        eventually("hung up", || {
            service.seen().last().is_none_or(|last| last == "hung up")
        });
        run.signal("TERM");
    }
}

#[test]
fn after_a_crash_a_call_is_made_again_only_if_it_is_repeatable() {
    for (is_repeatable, printed, requests) in
        [(true, "[a] at last", 2), (false, "restarted or moved", 1)]
    {
        let service = Service::start();
        let program = r#"!go. +!go <- Url = "@/second"; http.get(Url, X); .print(X)."#;
        let folder = service.project(
            &format!("timeout = 200\nrepeatable = {is_repeatable}"),
            program,
        );
        let mut run = Process::ragent(folder.path(), &["run", "--state", "state"]);
        eventually("the call", || !service.seen().is_empty());
        run.kill();
        run.restart();
        assert!(run.end(0).contains(printed), "{}", run.output());
        assert_eq!(
            service
                .seen()
                .iter()
                .filter(|it| it.starts_with("GET"))
                .count(),
            requests
        );
    }
}
