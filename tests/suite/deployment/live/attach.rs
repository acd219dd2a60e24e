//! `ragent repl --attach`.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;
use tempfile::TempDir;

use super::routes::inquire;
use super::served::{CUSTOMER, OPERATOR, SELLER, Served, shop, with_tokens};
use crate::deployment::process::ragent_command;
use crate::support::ragent;

pub fn attach(folder: &TempDir, served: &Served) -> Command {
    with_tokens(ragent_command(
        folder.path(),
        &["repl", "--attach", &served.url()],
    ))
}

/// Gives the status, and all that was shown.
fn typed(mut command: Command, lines: &str) -> (i32, String) {
    let (mut reader, writer) = std::io::pipe().unwrap();
    command
        .stdin(Stdio::piped())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer);
    let mut child = command.spawn().unwrap();
    drop(command);
    let _ = child.stdin.take().unwrap().write_all(lines.as_bytes());
    let shown = std::io::read_to_string(&mut reader).unwrap();
    (child.wait().unwrap().code().unwrap(), shown)
}

#[track_caller]
fn assert_shows(shown: &str, parts: &[&str]) {
    let mut rest = shown;
    for part in parts {
        rest = rest
            .split_once(part)
            .unwrap_or_else(|| panic!("no `{part}` in its turn:\n{shown}"))
            .1;
    }
}

#[test]
fn it_looks_asks_why_gives_goals_and_steps() {
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &["--state", "state"]);
    let lines = ":agents\n:pause\n:watch\ncustomer: !attempt(inquire(1, book))\n:events customer\n\
        :step\nseller: ?inquire(I, _)\n:step 100\nseller: ?inquire(I, _)\n:enactments customer\n\
        :why customer: offer(1, _, _)\n:why seller: +inquire(_, _)\n:why seller: price(_, _)\n\
        seller: +open\n:why seller: open\nseller: +!wait <- .print(waits); .wait(shut).\nseller: !wait\n:step 100\n:intentions seller\n\
        :drop seller: !wait\n:intentions seller\n:back\nnobody: !go\n:expect seller: open\n:expect seller: shut\n";
    let (status, shown) = typed(attach(&folder, &served), lines);
    assert_shows(
        &shown,
        &[
            "customer (Shop.Buyer): idle",
            "(paused at step",
            "attempt(inquire(1,book))",
            "\nno\n",
            "customer -> seller: inquire(1,book)",
            "seller -> customer: offer(1,book,12)",
            "I = 1",
            "price = 12",
            "by the message seller -> customer",
            "got the plan +inquire(Id,Item) at seller.asl:2",
            "older than the record",
            "by the command `seller: +open`",
            "[seller] waits",
            "+!wait",
            "no intentions",
            "cannot be done to a live system",
            "there is no agent `nobody`",
            "ok\n",
            "an expectation is not met",
        ],
    );
    assert_eq!(status, 1);
    // It has left without `:resume`.
    served
        .client(OPERATOR)
        .post("seller/goals", json!({ "goal": "quote(book, _)" }))
        .ok();
}

#[test]
fn the_pause_of_a_repl_that_is_gone_ends_by_itself() {
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &[]);
    let mut repl = attach(&folder, &served)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    repl.stdin.as_ref().unwrap().write_all(b":pause\n").unwrap();
    let mut said = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(repl.stderr.take().unwrap()),
        &mut said,
    )
    .unwrap();
    assert!(said.starts_with("(paused"), "{said}");
    let customer = served.client(CUSTOMER);
    customer.post("customer/attempt", inquire(1, "book")).ok();
    assert_eq!(customer.get("customer/messages?wait=0.2").ok()["next"], 0);
    repl.kill().unwrap();
    repl.wait().unwrap();
    assert_eq!(customer.get("customer/messages?wait=100").ok()["next"], 1);
}

#[test]
fn a_copy_is_stepped_and_explored_elsewhere_and_the_original_stays() {
    let plans = "+!race <- .send(seller, tell, first); !!late.  +!late <- .wait(3600000); +late; .create_agent(b, \"later.asl\").";
    let folder = shop(&format!("{SELLER}{plans}"), "");
    std::fs::write(folder.path().join("later.asl"), "!hi. +!hi <- .print(hi).").unwrap();
    let served = Served::start(&folder, &[]);
    let operator = served.client(OPERATOR);
    operator.post("customer/attempt", inquire(1, "book")).ok();
    operator
        .post("seller/goals", json!({ "goal": "race" }))
        .ok();
    operator.await_belief("seller", "first & .intend(late)");
    std::fs::write(
        folder.path().join("seller.asl"),
        "an edit that does not parse",
    )
    .unwrap();

    let elsewhere = tempfile::tempdir().unwrap();
    let lines = ":copy\n:run\n:expect seller: late\n:back 1000\n:expect seller: not late\n:copy seller.asl\n:copy now.copy\n\
        :live\n:expect seller: not late\n";
    let (status, shown) = typed(attach(&elsewhere, &served), lines);
    assert_shows(
        &shown,
        &[
            "in a copy of 3 agents",
            "[b] hi",
            "(ok)",
            "(ok)",
            "must end in .copy",
            "attached to",
            "ok\n",
        ],
    );
    assert_eq!(status, 0);
    let test = ":load now.copy\n:network reorder\ncustomer: !attempt(accept(1, _, yes))\n:run\n:expect seller: late & completed(_)";
    std::fs::write(elsewhere.path().join("t.scenario"), test).unwrap();
    let ran = ragent(elsewhere.path(), &["test", "--explore"]);
    assert!(ran.status == 0 && ran.out.contains("exhaustive"), "{ran:?}");
    assert_eq!(
        operator.get("customer/enabled").ok()[1]["message"],
        "accept"
    );

    let path = elsewhere.path().join("now.copy");
    let bytes = std::fs::read(&path).unwrap();
    std::fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
    let ran = ragent(elsewhere.path(), &["repl", "now.copy"]);
    assert!(
        ran.status == 2 && ran.err.contains("now.copy: it is damaged"),
        "{ran:?}"
    );
}

#[test]
fn it_says_why_it_cannot_attach() {
    let folder = shop(SELLER, "");
    let mut served = Served::start(&folder, &[]);
    for (token, wanted) in [
        (Some("wrong"), "401"),
        (Some(CUSTOMER), "403"),
        (None, "RAGENT_TOKEN is not set"),
    ] {
        let mut command = attach(&folder, &served);
        command
            .env_remove("RAGENT_TOKEN")
            .envs(token.map(|it| ("RAGENT_TOKEN", it)));
        let (status, shown) = typed(command, "");
        assert!(status == 2 && shown.contains(wanted), "{shown}");
    }
    served.process.signal("TERM");
    assert!(
        typed(attach(&folder, &served), "")
            .1
            .contains("cannot reach http://127.0.0.1:")
    );
}

#[test]
fn at_a_terminal_it_completes_names_and_shows_mail_as_it_comes() {
    let folder = shop(SELLER, "");
    let served = Served::start(&folder, &[]);
    let mut command = attach(&folder, &served);
    command.env("TERM", "xterm").env("RAGENT_HISTORY", "");
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    let mut type_in = |keys: &str, wanted: &[&str]| {
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
        wanted
            .iter()
            .for_each(|text| drop(terminal.exp_string(text).unwrap()));
    };
    type_in("", &["Attached to", "live> "]);
    type_in(":watch\r", &["\n", "live> "]);
    served
        .client(CUSTOMER)
        .post("customer/attempt", inquire(1, "pen"))
        .ok();
    type_in("", &["seller -> customer: offer(1,\"pen\",12)", "live> "]);
    type_in("sel\t?pri\t(_, P)\r", &["P = 12", "live> "]);
    type_in(":pau\t\r", &["paused at step", "paused> "]);
    type_in(":cop\t\r", &["in a copy", "copy> "]);
    type_in("\x04", &[]);
    terminal.exp_eof().unwrap();
}
