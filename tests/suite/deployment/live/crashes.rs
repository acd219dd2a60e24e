//! `--listen` with `--state`: what was answered outlasts `kill -9`, and happens once.

use std::sync::atomic::{AtomicBool, AtomicU16, Ordering::Relaxed};

use serde_json::{Value, json};

use super::routes::inquire;
use super::served::{CUSTOMER, Client, OPERATOR, SELLER, Served, read_response, shop};
use crate::deployment::process::Dice;
use crate::support::ragent;

#[test]
fn every_attempt_that_is_retried_with_its_key_happens_once_through_twenty_kills() {
    // One that never rests is committed by the clock, in the middle of things.
    let busy = "!spin. +!spin <- .wait(1); for (.range(I, 1, 300)) { -+n(I) }; !spin.";
    let folder = shop(&format!("{SELLER}{busy}"), "");
    let mut served = Served::start(&folder, &["--state", "state"]);
    let (port, is_over) = (AtomicU16::new(served.port), AtomicBool::new(false));
    let customer = || Client {
        port: port.load(Relaxed),
        token: CUSTOMER,
    };
    let buy = |buyer: usize| {
        let mut answers = Vec::new();
        while !is_over.load(Relaxed) {
            let item = format!("{buyer}.{}", answers.len());
            // The key is left to ragent, so a request that was done twice would start two enactments.
            let body = json!({ "message": "inquire", "parameters": { "item": item } });
            match customer().post_once("customer/attempt", &item, body) {
                Ok(response) if response.status == 200 => answers.push(response.json()),
                _ => std::thread::sleep(std::time::Duration::from_millis(2)),
            }
        }
        answers
    };
    let read_on = |read: &mut Vec<Value>| {
        let path = format!("customer/messages?after={}&wait=0.1", read.len());
        if let Ok(response) = customer()
            .send("GET", &path, "", b"")
            .and_then(read_response)
        {
            read.extend(response.ok()["messages"].as_array().unwrap().clone());
        }
    };
    let (answered, mut read): (Vec<Value>, _) = std::thread::scope(|scope| {
        let buyers = Vec::from_iter((0..3).map(|buyer| scope.spawn(move || buy(buyer))));
        let reader = scope.spawn(|| {
            let mut read = Vec::new();
            while !is_over.load(Relaxed) {
                read_on(&mut read);
            }
            read
        });
        let mut dice = Dice(3);
        for _ in 0..20 {
            served.client(OPERATOR).get("/healthz").ok();
            dice.sleep(120);
            served.crash();
            port.store(served.port, Relaxed);
        }
        is_over.store(true, Relaxed);
        (
            buyers
                .into_iter()
                .flat_map(|it| it.join().unwrap())
                .collect(),
            reader.join().unwrap(),
        )
    });
    assert!(answered.len() > 20);
    let operator = served.client(OPERATOR);
    operator.await_belief(
        "customer",
        ".count(sent(inquire(_, _))) == .count(offer(_, _, _))",
    );
    let heard = operator
        .post("seller/query", json!({ "formula": "inquire(Id, Item)" }))
        .ok();
    let heard = heard["answers"].as_array().unwrap();
    for answer in &answered {
        let (id, item) = (&answer["parameters"]["id"], &answer["parameters"]["item"]);
        let same = Vec::from_iter(
            heard
                .iter()
                .filter(|it| it["Item"] == *item)
                .map(|it| &it["Id"]),
        );
        assert_eq!(same, [id], "{item}");
    }
    // Each buyer may have given up on its last request.
    assert!(heard.len() <= answered.len() + 3);
    let mut afresh = Vec::new();
    while afresh.len() < heard.len() || read.len() < heard.len() {
        read_on(&mut afresh);
        read_on(&mut read);
    }
    assert_eq!((read.len(), read), (heard.len(), afresh));
}

#[test]
fn a_key_gets_its_first_answer_after_a_crash_and_a_run_that_did_not_listen() {
    let plans = "n(0). +!next(N) : n(M) <- N = M + 1; -+n(N); .wait(open).  +!open <- +open.";
    let folder = shop(&format!("{SELLER}{plans}"), "");
    let mut served = Served::start(&folder, &["--state", "state"]);
    let (operator, next) = (served.client(OPERATOR), json!({ "goal": "next(N)" }));
    let accept = json!({ "message": "accept", "parameters": { "id": 1, "decision": 0 } });
    let count = json!({ "formula": "n(N)" });
    assert_eq!(
        operator
            .post_once("customer/attempt", "a", &accept)
            .unwrap()
            .status,
        409
    );
    assert_eq!(
        operator
            .post_once("seller/query", "a", &count)
            .unwrap()
            .ok()["answers"][0]["N"],
        0
    );
    let _waiting = operator.send(
        "POST",
        "seller/goals",
        "Idempotency-Key: a\r\n",
        next.to_string().as_bytes(),
    );
    operator.await_belief("seller", "n(1)");
    operator.post("customer/attempt", inquire(1, "book")).ok();
    served.process.kill();
    ragent(folder.path(), &["run", "--state", "state"]);

    let mut served = Served::start(&folder, &["--state", "state"]);
    let operator = served.client(OPERATOR);
    let retry = operator.send(
        "POST",
        "seller/goals",
        "Idempotency-Key: a\r\n",
        next.to_string().as_bytes(),
    );
    operator
        .post("seller/goals", json!({ "goal": "open" }))
        .ok();
    assert_eq!(
        read_response(retry.unwrap()).unwrap().ok()["bindings"]["N"],
        1
    );
    served.crash();
    let operator = served.client(OPERATOR);
    assert_eq!(
        operator
            .post_once("seller/goals", "a", r#"{ "goal" : "next(N)" }"#)
            .unwrap()
            .ok()["bindings"]["N"],
        1
    );
    assert_eq!(
        operator.post_once("seller/goals", "b", &next).unwrap().ok()["bindings"]["N"],
        2
    );
    assert_eq!(
        operator
            .post_once("seller/query", "a", &count)
            .unwrap()
            .ok()["answers"][0]["N"],
        0
    );
    assert_eq!(
        operator
            .post_once("customer/attempt", "a", &accept)
            .unwrap()
            .status,
        409
    );
    assert_eq!(
        operator
            .post_once("customer/attempt", "a", inquire(2, 2))
            .unwrap()
            .problem(),
        "422 key_reused"
    );
    assert_eq!(operator.get("customer/messages").ok()["next"], 1);
    operator
        .post_once("customer/attempt", "b", &accept)
        .unwrap()
        .ok();
}
