//! Tokens, bad requests and limits.

use std::net::TcpStream;
use std::process::Command;

use serde_json::json;

use super::routes::inquire;
use super::served::{
    CUSTOMER, OPERATOR, RIVAL, SELLER, Served, eventually, read_response, shop, with_tokens,
};
use crate::deployment::process::{Process, ragent_command};
use crate::support::{project, ragent};

#[test]
fn a_token_reaches_only_its_own_routes() {
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &[]);
    let own = ["customer/enabled", "customer/attempt", "customer/messages"];
    let others = [
        "customer/query",
        "customer/goals",
        "rival/enabled",
        "rival/attempt",
        "rival/messages",
        "seller/enabled",
        "nobody/enabled",
        "customer/../rival/enabled",
        "customer%2F..%2Frival/enabled",
        "/v1/openapi.json",
        "/healthz",
        "/metrics",
        "/repl/line",
        "/repl/feed",
        "/repl/pace",
        "/repl/words",
        "/repl/copy",
        "/",
    ];
    for path in own.iter().chain(&others) {
        for wrong in ["", "customer-secre", "customer-secret2", "Customer-secret"] {
            let response = served.client(wrong).get(path);
            assert_eq!(response.problem(), "401 unauthorized", "{path}");
            assert!(response.heading.contains("www-authenticate: bearer"));
        }
        for response in [
            served.client(CUSTOMER).get(path),
            served.client(CUSTOMER).post(path, "{}"),
        ] {
            assert_eq!(
                response.status == 403,
                others.contains(path),
                "{path}: {response:?}"
            );
        }
    }
    served.client(RIVAL).get("rival/enabled").ok();
    served.client(OPERATOR).get("r%69val/messages").ok();
}

#[test]
fn a_bad_request_is_told_what_is_wrong() {
    let folder = shop(SELLER, "[agents.plain]\nsource = 'plain.asl'");
    std::fs::write(folder.path().join("plain.asl"), "").unwrap();
    let served = Served::start(&folder, &[]);
    let operator = served.client(OPERATOR);
    let nested = |depth: usize| {
        format!(
            r#"{{"message": "inquire", "parameters": {{"item": {}{}}}}}"#,
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let check = |response: super::served::Response, status: u16, detail: &str| {
        assert!(
            response.status == status
                && response.json()["detail"].as_str().unwrap().contains(detail),
            "{detail}: {response:?}"
        );
    };
    for (body, status, detail) in [
        ("", 400, "not JSON"),
        ("{\"message\": ", 400, "line 1 column 12"),
        ("[[\"inquire\"]]", 400, "expected a JSON object"),
        ("[]", 400, "no message"),
        ("{}", 400, "missing field `message`"),
        (
            r#"{"message": "inquire", "params": {}}"#,
            400,
            "unknown field `params`",
        ),
        (r#"{"message": "Inquire"}"#, 400, "did you mean `inquire`?"),
        (
            r#"{"message": "inquire", "parameters": {"ID": 1}}"#,
            400,
            "its parameters are id, item",
        ),
        (
            r#"{"message": "inquire", "receiver": 1}"#,
            400,
            "must be the name of an agent",
        ),
        (
            r#"{"message": "inquire", "receiver": ["a", "b"]}"#,
            400,
            "takes 1 in `receiver`",
        ),
        (&nested(63), 413, "nested more than 64"),
        (&nested(100_000), 413, "nested more than 64"),
        (
            &inquire(1, "x".repeat(5 << 20)).to_string(),
            413,
            "1048576 bytes",
        ),
        (
            &json!(vec![inquire(1, 1); 101]).to_string(),
            413,
            "100 messages",
        ),
    ] {
        check(operator.post("customer/attempt", body), status, detail);
    }
    operator.post("customer/attempt", nested(62)).ok();
    operator
        .post(
            "customer/attempt",
            format!("\u{feff}{}\r\n", inquire(1, "x".repeat(1_000_000))),
        )
        .ok();
    check(
        read_response(
            operator
                .send("POST", "customer/attempt", "", b"{\"\xe9\": 1}")
                .unwrap(),
        )
        .unwrap(),
        400,
        "not UTF-8",
    );
    check(
        operator
            .post_once("customer/attempt", &"k".repeat(256), inquire(2, 2))
            .unwrap(),
        400,
        "Idempotency-Key",
    );
    for (path, body, detail) in [
        (
            "seller/query",
            json!({ "formula": "price(book" }),
            "formula:1:",
        ),
        (
            "seller/query",
            json!({ "formula": "(".repeat(100_000) }),
            "source_nesting",
        ),
        (
            "seller/query",
            json!({ "formula": "price(Item, _)", "with": { "item": 1 } }),
            "did you mean `Item`?",
        ),
        (
            "seller/goals",
            json!({ "goal": "1 + 1" }),
            "a goal is a literal",
        ),
        (
            "seller/goals",
            json!({ "goal": "G", "with": { "G": ".stopMAS" } }),
            "a goal is a literal",
        ),
        (
            "seller/goals",
            json!([{ "goal": "a" }]),
            "expected a JSON object",
        ),
    ] {
        check(operator.post(path, body), 400, detail);
    }
    for (path, status, detail) in [
        ("customer/messages?afer=1", 400, "takes no `afer`"),
        ("customer/messages?after=-1", 400, "whole number"),
        ("customer/messages?wait=NaN", 400, "number of seconds"),
        ("seller/messages", 404, "no outside agent"),
        ("plain/enabled", 404, "plays no role"),
        ("nobody/enabled", 404, "no agent `nobody`"),
        ("/v2", 404, "openapi.json"),
        ("customer/attempt", 405, "takes POST"),
    ] {
        check(operator.get(path), status, detail);
    }
}

#[test]
fn one_token_cannot_take_the_room_of_another() {
    rlimit::increase_nofile_limit(10_000).unwrap();
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &[]);
    let customer = served.client(CUSTOMER);
    let poll = |_| {
        customer
            .send("GET", "customer/messages?wait=200", "", b"")
            .unwrap()
    };
    let polls: Vec<TcpStream> = (0..2060).map(poll).collect();
    eventually("429", || customer.get("customer/enabled").status == 429);
    served
        .client(RIVAL)
        .post("rival/attempt", inquire(1, "book"))
        .ok();
    served.client(OPERATOR).get("/healthz").ok();
    drop(polls);
    eventually("room again", || {
        customer.get("customer/enabled").status == 200
    });
}

#[test]
fn connections_never_take_the_last_files() {
    let folder = shop(SELLER, "");
    let mut command = Command::new("sh");
    let script = "ulimit -n 300 && exec \"$0\" run --listen 0 --state state";
    command
        .current_dir(folder.path())
        .args(["-c", script, env!("CARGO_BIN_EXE_ragent")]);
    let served = Served::by(with_tokens(command));
    let connect = |_| TcpStream::connect(("127.0.0.1", served.port)).unwrap();
    let idle: Vec<TcpStream> = (0..60).map(connect).collect();
    let refused = served.client(CUSTOMER).get("customer/enabled");
    assert!(
        refused.status == 429 && refused.text.contains("50 connections"),
        "{refused:?}"
    );
    drop(idle);
    eventually("room again", || {
        served
            .client(CUSTOMER)
            .post("customer/attempt", inquire(1, 1))
            .status
            == 200
    });
}

#[test]
fn a_run_that_cannot_listen_safely_does_not_start() {
    let folder = shop(SELLER, "");
    let taken = Served::start(&folder, &[]);
    let fails = |address: &str, change: &dyn Fn(&mut Command) -> &mut Command, wanted: &str| {
        let mut command = with_tokens(ragent_command(
            folder.path(),
            &["run", "--state", "state", "--listen", address],
        ));
        change(&mut command);
        let output = Process::start(command).end(2);
        assert!(
            output.contains(wanted) && !output.contains("secret"),
            "{output}"
        );
        assert!(!folder.path().join("state").exists());
    };
    fails(
        "0",
        &|it| it.env_remove("RIVAL_TOKEN"),
        "RIVAL_TOKEN is not set",
    );
    fails(
        "0",
        &|it| it.env("RAGENT_TOKEN", " "),
        "RAGENT_TOKEN is empty",
    );
    fails("0", &|it| it.env("RIVAL_TOKEN", "a secret"), "has a space");
    fails(
        "0",
        &|it| it.env("RIVAL_TOKEN", OPERATOR),
        "is the operator's",
    );
    fails(
        "0",
        &|it| it.arg("--virtual-time"),
        "cannot go with --virtual-time",
    );
    fails("70000", &|it| it, "expected a port");
    fails(&taken.port.to_string(), &|it| it, "cannot listen on");
    assert!(
        ragent(folder.path(), &["run"])
            .err
            .contains("nobody can play the outside agent `customer`")
    );
    for (table, wanted) in [
        ("outside = true", "plays no role"),
        ("token_env = 'A'", "is no outside agent"),
        (
            "outside = true\ntoken_env = 'my-secret'",
            "never the token itself",
        ),
    ] {
        let ran = ragent(
            project(&[("mas.toml", &format!("[agents.a]\n{table}"))]).path(),
            &["check"],
        );
        assert!(
            ran.err.contains(wanted) && !ran.err.contains("secret"),
            "{}",
            ran.err
        );
    }
}

#[test]
fn with_no_token_given_one_is_made_up_and_shown() {
    let folder = project(&[("a.asl", "")]);
    let token_of_a_run = || {
        let mut command =
            ragent_command(folder.path(), &["run", "a.asl", "--listen", "localhost:0"]);
        command.env_remove("RAGENT_TOKEN");
        let mut process = Process::start(command);
        process.expect("\n");
        let output = process.signal("TERM");
        assert!(!output.contains("TLS"), "{output}");
        output
            .split_once("RAGENT_TOKEN=")
            .unwrap()
            .1
            .trim()
            .to_owned()
    };
    let tokens = [token_of_a_run(), token_of_a_run()];
    assert!(
        tokens[0].len() == 32 && tokens[0] != tokens[1],
        "{tokens:?}"
    );
}
