//! What each route answers.

use serde_json::{Value, json};

use super::served::{CUSTOMER, OPERATOR, RIVAL, SELLER, Served, read_response, shop, with_tokens};
use crate::deployment::process::{Dice, ragent_command};
use crate::support::{project, ragent};

pub fn inquire(id: impl Into<Value>, item: impl Into<Value>) -> Value {
    json!({ "message": "inquire", "parameters": { "id": id.into(), "item": item.into() } })
}

#[test]
fn a_client_reads_its_own_commitments() {
    let folder = shop(SELLER, "commitments = ['shop.cupid']");
    let commitment =
        "commitment Answer Buyer to Seller create offer discharge accept[, offer + 1h]";
    std::fs::write(folder.path().join("shop.cupid"), commitment).unwrap();
    let served = Served::start(&folder, &[]);
    let customer = served.client(CUSTOMER);
    customer.post("customer/attempt", inquire(1, "book")).ok();
    customer.get("customer/messages?wait=100").ok();
    let found = customer.get("customer/commitments").ok();
    let time = found[0]["stages"]["created"].as_u64().unwrap();
    let mut wanted = json!({
        "commitment": "answer", "debtor": "customer", "creditor": "seller", "keys": { "id": 1 },
        "stages": { "created": time, "detached": time, "pending": time }, "deadline": time + 3_600_000,
    });
    assert_eq!(found, json!([wanted]));
    customer
        .post(
            "customer/attempt",
            json!({ "message": "accept", "parameters": { "id": 1, "decision": "yes" } }),
        )
        .ok();
    let found = customer.get("customer/commitments").ok();
    wanted["stages"] = json!({ "created": time, "detached": time, "discharged": found[0]["stages"]["discharged"].as_u64().unwrap() });
    wanted["deadline"] = Value::Null;
    assert_eq!(found, json!([wanted]));
    let rival = served.client(RIVAL);
    assert_eq!(rival.get("rival/commitments").ok(), json!([]));
    assert_eq!(rival.get("customer/commitments").problem(), "403 forbidden");
}

#[test]
fn a_client_plays_its_role_and_can_say_only_what_is_enabled() {
    let folder = shop(SELLER, "");
    let mut served = Served::start(&folder, &[]);
    let customer = served.client(CUSTOMER);
    let start =
        json!({ "message": "inquire", "in": {}, "out": ["id", "item"], "receiver": "seller" });
    assert_eq!(customer.get("customer/enabled").ok(), json!([start]));
    let poll = customer
        .send("GET", "customer/messages?wait=100", "", b"")
        .unwrap();
    let sent = customer.post(
        "customer/attempt",
        json!({ "message": "inquire", "parameters": { "item": "book" } }),
    );
    assert_eq!(
        sent.ok(),
        json!({ "message": "inquire", "parameters": { "id": "customer-1", "item": "book" }, "receiver": "seller" })
    );
    let offer = json!({ "message": "offer", "parameters": { "id": "customer-1", "item": "book", "price": 12 }, "source": "seller" });
    assert_eq!(
        read_response(poll).unwrap().ok(),
        json!({ "messages": [offer], "next": 1 })
    );
    assert_eq!(
        customer.get("customer/messages?after=1&wait=0.01").ok(),
        json!({ "messages": [], "next": 1 })
    );
    assert_eq!(
        customer.get("customer/messages?after=2").problem(),
        "409 cursor_ahead"
    );
    assert_eq!(
        customer.get("customer/enabled").ok()[1],
        json!({ "message": "accept", "in": { "id": "customer-1", "price": 12 }, "out": ["decision"], "receiver": "seller" })
    );

    let accept = |parameters: Value| json!({ "message": "accept", "parameters": parameters });
    let yes = accept(json!({ "id": "customer-1", "decision": "yes" }));
    for (body, problem) in [
        (
            accept(json!({ "id": "customer-1", "price": 1, "decision": "yes" })),
            "409 not_enabled",
        ),
        (
            accept(json!({ "id": "other", "decision": "yes" })),
            "409 not_enabled",
        ),
        (
            accept(json!({ "id": "customer-1" })),
            "409 unbound_parameter",
        ),
        (
            json!({ "message": "offer", "parameters": { "id": "customer-1", "price": 1 } }),
            "409 not_enabled",
        ),
        (
            json!([
                inquire(5, "pen"),
                accept(json!({ "id": 5, "decision": "no" }))
            ]),
            "409 not_enabled",
        ),
        (
            json!({ "message": "inquire", "parameters": { "item": 1 }, "receiver": "rival" }),
            "409 unknown_receiver",
        ),
    ] {
        assert_eq!(
            customer.post("customer/attempt", &body).problem(),
            problem,
            "{body}"
        );
    }
    assert_eq!(
        served.client(RIVAL).post("rival/attempt", &yes).problem(),
        "409 not_enabled"
    );
    let both = customer
        .post("customer/attempt", json!([yes, inquire(5, "pen")]))
        .ok();
    assert_eq!(
        (
            &both[0]["parameters"]["price"],
            &both[1]["parameters"]["id"]
        ),
        (&json!(12), &json!(5))
    );
    assert_eq!(
        customer.post("customer/attempt", &yes).problem(),
        "409 not_enabled"
    );
    served.process.expect("[seller] yes");

    let metrics = served.client(OPERATOR).get("/metrics").text;
    for line in [
        "ragent_refusals_total{of=\"attempt\"} 8",
        "ragent_agents 3",
        "ragent_http_responses_total{status=\"409\"} 9",
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line}\n{metrics}");
    }
    customer.get("customer/messages?after=1&wait=100").ok();
    assert!(
        served
            .client(OPERATOR)
            .get("/metrics")
            .text
            .contains("\nragent_open_enactments 2\n")
    );
    served.process.signal("TERM");
}

#[test]
fn text_stays_text_and_numbers_survive() {
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &[]);
    let (customer, operator) = (served.client(CUSTOMER), served.client(OPERATOR));
    let texts = [
        "book",
        "X",
        "out",
        "1 + 2",
        ".stopMAS",
        "\"); .stopMAS; (\"",
        "f(.stopMAS)",
        "\u{0}\u{1b}[2J é\n",
        "",
    ];
    let mut items = Vec::from(texts.map(Value::from));
    items.extend([
        json!(9007199254740992_u64),
        json!(0.1),
        json!(-1e-300),
        json!([1, "a", null]),
        json!({ "a": { "b": true } }),
    ]);
    let mut dice = Dice(1);
    let doubles = (0..60).map(|_| f64::from_bits(dice.below(1 << 31) << 33 | dice.below(1 << 31)));
    items.extend(doubles.filter(|it| it.abs() < 1e15).map(Value::from));
    for (id, item) in items.iter().enumerate() {
        assert_eq!(
            &customer
                .post("customer/attempt", inquire(id, item.clone()))
                .ok()["parameters"]["item"],
            item
        );
        let mail = customer
            .get(&format!("customer/messages?after={id}&wait=100"))
            .ok();
        assert_eq!(&mail["messages"][0]["parameters"]["item"], item);
        let query = json!({ "formula": "inquire(Id, Item) & (.string(Item) & S = true | S = false)", "with": { "Item": item } });
        assert_eq!(
            operator.post("seller/query", query).ok()["answers"][0],
            json!({ "Id": id, "S": item.is_string() })
        );
    }
    let inexact = customer.post("customer/attempt", inquire("big", 9007199254740993_u64));
    assert!(
        inexact.status == 400 && inexact.text.contains("cannot be kept exactly"),
        "{inexact:?}"
    );
}

#[test]
fn atoms_and_structures_go_out_as_text_and_are_known_again() {
    let protocol = "P { roles A, B parameters out ID key, out what, out answer
        A -> B: ask[out ID key, out what]  B -> A: reply[in ID key, in what, out answer] }";
    let folder = project(&[
        ("p.bspl", protocol),
        (
            "mas.toml",
            "protocols = ['p.bspl']\nagents.a.roles = ['A']\nagents.b = { roles = ['B'], outside = true }",
        ),
        (
            "a.asl",
            "!go. +!go <- !attempt(ask(call(ant, 1), [tea, 1/0])); !attempt(ask(two, cake)). +reply(I, W, _) <- .print([I, W]).",
        ),
    ]);
    let mut served = Served::start(&folder, &[]);
    let operator = served.client(OPERATOR);
    operator.await_belief("b", "ask(two, _)");
    let forms = operator.get("b/enabled").ok();
    assert_eq!(forms.as_array().unwrap().len(), 2);
    for form in forms.as_array().unwrap() {
        let mut parameters = form["in"].clone();
        parameters["answer"] = json!("yes");
        operator
            .post(
                "b/attempt",
                json!({ "message": "reply", "parameters": parameters }),
            )
            .ok();
    }
    served.process.expect("[a] [call(ant,1),[tea,");
    served.process.expect("[a] [two,cake]");
}

#[test]
fn a_goal_is_answered_when_it_ends_however_it_ends() {
    let plans = "+!slow(X) <- .wait(50); !inner(X).  +!inner([1, two]).
        +!count(0, done).  +!count(N, R) <- !count(N - 1, R).
        +!mended(1) <- .fail.  -!mended(_).  +!picky <- .fail.  -!picky : false.
        +!own <- .fail(error(sold_out), error_msg(\"none left\")).
        +!idle <- +idling; .wait(never).  +!wake <- .drop_intention(idle).
        +!hire <- .create_agent(temp, \"seller.asl\").  +!fire <- .kill_agent(temp).  +!end(7) <- .stopMAS.";
    let folder = shop(&format!("{SELLER}{plans}"), "");
    let mut served = Served::start(&folder, &[]);
    let operator = served.client(OPERATOR);
    let goal = |goal: &str| operator.post("seller/goals", json!({ "goal": goal }));
    for (written, bindings) in [
        ("quote(book, P)", json!({ "P": 12 })),
        ("!slow(X).", json!({ "X": [1, "two"] })),
        ("count(2 * 1000, R)", json!({ "R": "done" })),
        ("mended(X)", json!({ "X": 1 })),
        ("quote(_, _P)", json!({})),
    ] {
        assert_eq!(
            goal(written).ok(),
            json!({ "bindings": bindings }),
            "{written}"
        );
    }
    assert_eq!(goal("quote(pen, P)").problem(), "409 no_applicable");
    assert_eq!(goal("picky").problem(), "409 ia_failed");
    assert_eq!(
        goal("own").json(),
        json!({ "error": "sold_out", "detail": "none left" })
    );
    assert_eq!(goal("attempt(offer(1, a, 2))").problem(), "409 not_enabled");
    let as_text = json!({ "goal": "quote(Item, P)", "with": { "Item": "book, P); .stopMAS" } });
    assert_eq!(
        operator.post("seller/goals", as_text).problem(),
        "409 no_applicable"
    );
    goal("hire").ok();
    for (agent, ending, problem) in [
        ("seller", "wake", "409 dropped"),
        ("temp", "fire", "409 agent_gone"),
    ] {
        let idle = operator
            .send(
                "POST",
                &format!("{agent}/goals"),
                "",
                br#"{"goal": "idle"}"#,
            )
            .unwrap();
        operator.await_belief(agent, "idling");
        goal(ending).ok();
        assert_eq!(read_response(idle).unwrap().problem(), problem);
    }
    let poll = operator
        .send("GET", "customer/messages?wait=200", "", b"")
        .unwrap();
    operator.get("/healthz").ok();
    assert_eq!(goal("end(X)").ok(), json!({ "bindings": { "X": 7 } }));
    assert_eq!(read_response(poll).unwrap().problem(), "503 ending");
    served.process.end(0);
}

#[test]
fn a_query_changes_nothing_and_holds_nobody_up() {
    let folder = shop(SELLER, "[limits]\nquery_steps = 4_000_000_000");
    let mut served = Served::start(&folder, &[]);
    let operator = served.client(OPERATOR);
    let query = |formula: &str| operator.post("seller/query", json!({ "formula": formula }));
    let endless = br#"{"formula": ".range(X, 1, 1e15) & X < 0"}"#;
    let _running = operator.send("POST", "seller/query", "", endless).unwrap();
    assert_eq!(query(".abolish(price(_, _)) & .stopMAS").status, 200);
    assert_eq!(
        query("?price(Item, P)").ok(),
        json!({ "answers": [{ "Item": "book", "P": 12 }] })
    );
    assert_eq!(query("price(pen, _)").ok(), json!({ "answers": [] }));
    assert_eq!(query(".range(X, 1, 1e15)").problem(), "409 limit_reached");
    assert_eq!(query(".nth(a, b, c)").problem(), "409 query_failed");
    assert!(!served.process.signal("INT").contains("abandoned"));
}

#[test]
fn the_inputs_in_a_trace_replay_to_the_same_messages() {
    let folder = shop(SELLER, "");
    let mut served = Served::start(&folder, &["--trace", "live.jsonl"]);
    let customer = served.client(CUSTOMER);
    for (after, item) in ["a \"b\"\n\\", "pen"].into_iter().enumerate() {
        let sent = customer
            .post(
                "customer/attempt",
                json!({ "message": "inquire", "parameters": { "item": item } }),
            )
            .ok();
        customer
            .get(&format!("customer/messages?after={after}&wait=100"))
            .ok();
        let parameters = json!({ "id": sent["parameters"]["id"], "decision": [0.1, -3] });
        customer
            .post(
                "customer/attempt",
                json!({ "message": "accept", "parameters": parameters }),
            )
            .ok();
    }
    served
        .client(OPERATOR)
        .post("seller/goals", json!({ "goal": "quote(book, P)" }))
        .ok();
    let output = served.process.signal("TERM");
    let events = |file: &str, kind: &str, field: &str| -> Vec<String> {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert!(!text.contains("secret") && !output.contains("secret"));
        let events = text
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let own = events.filter(|event| event["event"] == kind);
        own.map(|event| event[field].as_str().unwrap().into())
            .collect()
    };
    let lines = events("live.jsonl", "input", "line").join("\n:run\n");
    // Only a test that fails leaves a trace.
    std::fs::write(
        folder.path().join("again.scenario"),
        format!("{lines}\n:run\n:expect false"),
    )
    .unwrap();
    assert_eq!(
        ragent(folder.path(), &["test", "--trace", "again.jsonl"]).status,
        1
    );
    assert_eq!(events("live.jsonl", "send", "content").len(), 6);
    assert_eq!(
        events("again.jsonl", "send", "content"),
        events("live.jsonl", "send", "content")
    );
    assert_eq!(
        ragent(folder.path(), &["draw", "live.jsonl", "-o", "live.html"]).status,
        0
    );
}

#[test]
fn a_json_log_has_one_object_on_each_line() {
    let folder = shop(
        "!go. +!go <- .print(\"two\\nlines\"); !nothing.  +!end <- .stopMAS.",
        "",
    );
    let args = ["run", "--listen", "0", "--log-format", "json", "--stats"];
    let mut served = Served::by(with_tokens(ragent_command(folder.path(), &args)));
    served
        .client(OPERATOR)
        .post("seller/goals", json!({ "goal": "end" }))
        .ok();
    let output = served.process.end(0);
    let records: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    let levels = Vec::from_iter(records.iter().map(|it| it["level"].as_str().unwrap()));
    assert_eq!(levels, ["info", "info", "error", "info"], "{output}");
    assert_eq!(
        (&records[1]["agent"], &records[1]["message"]),
        (&json!("seller"), &json!("two\nlines"))
    );
    assert_eq!(
        (&records[2]["file"], &records[2]["line"]),
        (&json!("seller.asl"), &json!(1))
    );
    assert!(chrono::DateTime::parse_from_rfc3339(records[0]["time"].as_str().unwrap()).is_ok());
}
