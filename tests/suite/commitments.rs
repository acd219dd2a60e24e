//! Commitments in one process: what loads, what agents come to believe, and what the tools show.

use tempfile::TempDir;

use crate::support::{Ran, project, ragent, ragent_with_input, repository};

const SALE: &str = "Sale { roles Seller, Buyer, Courier
  parameters out ID key, out price, out done
  private paid, within, waived, parcel key, weight, signed
  Seller -> Buyer: offer[out ID key, out price, out within]
  Buyer -> Seller: pay[in ID key, in price, out paid]
  Buyer -> Seller: waive[in ID key, out waived]
  Seller -> Buyer: ship[in ID key, in paid, out done]
  Seller -> Buyer: refund[in ID key, in paid, out done]
  Seller -> Buyer, Courier: hand[in ID key, out parcel key, out weight]
  Courier -> Seller: sign[in ID key, in parcel key, out signed] }
Other { roles A, B  parameters out K key  A -> B: hello[out K key] }";
pub const DELIVERY: &str = "commitment Delivery Seller to Buyer create offer detach pay[, offer + 1s] discharge ship[, pay + within]";
pub const PAYS: &str = "+enabled(pay[id(I), price(P)]) : P < 100 <- !attempt(pay[id(I), paid(P)]).";
/// Prints each stage with its time since the start.
const TELLS: &str = "+!tell(What, T) <- .print(What, \" at \", T - 1735689600000).
    +created(C)[time(T)] <- !tell(created(C), T).       +detached(C)[time(T)] <- !tell(detached(C), T).
    +discharged(C)[time(T)] <- !tell(discharged(C), T). +expired(C)[time(T)] <- !tell(expired(C), T).
    +violated(C)[time(T)] <- !tell(violated(C), T).";

pub fn sale(commitments: &str, seller: &str, buyer: &str, more: &str) -> TempDir {
    let manifest = format!(
        "protocols = ['sale.bspl']\ncommitments = ['sale.cupid']\n\
         agents.s.roles = ['Seller']\nagents.b.roles = ['Buyer']\nagents.c.roles = ['Courier']\n{more}"
    );
    project(&[
        ("mas.toml", &manifest),
        ("sale.bspl", SALE),
        ("sale.cupid", commitments),
        ("s.asl", seller),
        ("b.asl", buyer),
        ("c.asl", ""),
    ])
}

fn run(commitments: &str, seller: &str, buyer: &str) -> Ran {
    ragent(
        sale(commitments, seller, buyer, "").path(),
        &["run", "--virtual-time"],
    )
}

#[track_caller]
fn assert_prints(ran: &Ran, lines: &[&str]) {
    let printed = ran.out.lines().map(|line| line.split_once("] ").unwrap().1);
    assert!(
        ran.err.is_empty() && printed.eq(lines.iter().copied()),
        "{ran:?}"
    );
}

#[test]
fn exactly_at_the_deadline_is_too_late() {
    let seller = format!(
        "!go. +!go <- !attempt(offer(1, 10, 500), offer(2, 10, 500), offer(3, 100, 500)).
        +pay[id(I)] <- .wait(498 + I); !attempt(ship[id(I), done(yes)]). {TELLS}"
    );
    let ran = run(DELIVERY, &seller, PAYS);
    let mut lines = Vec::from_iter(ran.out.lines().map(|line| &line[4..]));
    lines.sort();
    let wanted = [
        "created(delivery(s,b,1)) at 0",
        "created(delivery(s,b,2)) at 0",
        "created(delivery(s,b,3)) at 0",
        "detached(delivery(s,b,1)) at 0",
        "detached(delivery(s,b,2)) at 0",
        "discharged(delivery(s,b,1)) at 499",
        "expired(delivery(s,b,3)) at 1000",
        "violated(delivery(s,b,2)) at 500",
    ];
    assert_eq!(lines, wanted, "{ran:?}");
}

#[test]
fn pending_comes_and_goes_and_a_waiver_releases() {
    let commitment = "commitment Delivery Seller to Buyer create offer detach pay discharge ship[, pay + 1h] or waive[, pay + 1h]";
    let seller = "!go. +!go <- !attempt(offer(1, 10, 0)); .wait(pending(delivery[id(1)])); .wait(not pending(_));
            .count(violated(_), N); .print(N, \" at \", system.time - 1735689600000).
        +pending(delivery[creditor(B)])[time(T), deadline(D)] <- .print(B, \" \", D - T).
        -pending(C) <- .print(over(C)).";
    let buyer = format!("{PAYS} +pending(delivery[id(I)]) <- .wait(70); !attempt(waive(I, yes)).");
    assert_prints(
        &run(commitment, seller, &buyer),
        &["b 3600000", "over(delivery(s,b,1))", "0 at 70"],
    );
}

#[test]
fn a_deadline_keeps_a_run_alive_only_while_it_is_open() {
    let seller = "!attempt(offer(1, 10, 86400000)). +pending(delivery[id(I)]) <- !attempt(ship(I, _, yes)); .print(sent).";
    assert_prints(
        &ragent(sale(DELIVERY, seller, PAYS, "").path(), &["run"]),
        &["sent"],
    );
}

#[test]
fn each_parcel_has_an_instance_of_its_own() {
    let commitment =
        "commitment Receipt Courier to Seller create offer detach hand discharge sign[, hand + 1s]";
    let seller = "!go. +!go <- !attempt(offer(1, 100, 0)); !attempt(hand(1, p, 5), hand(1, q, 6)); .wait(2000);
        .findall(X, created(X), C); .findall(X, discharged(X), D); .findall(P, violated(receipt[parcel(P)]), V); .print(C, D, V).";
    let folder = sale(commitment, seller, "", "");
    std::fs::write(
        folder.path().join("c.asl"),
        "+hand(I, p, _) <- !attempt(sign(I, p, yes)).",
    )
    .unwrap();
    let ran = ragent(folder.path(), &["run", "--virtual-time"]);
    assert_prints(&ran, &["[receipt(nil,s,1,nil)][receipt(c,s,1,p)][q]"]);
}

#[test]
fn a_negotiated_deadline_that_is_no_number_is_reported_once_by_each_party() {
    let seller = format!(
        "!attempt(offer(1, 10, soon)). +pay[id(I)] <- .wait(9000); !attempt(ship(I, _, yes)). {TELLS}"
    );
    let ran = run(DELIVERY, &seller, PAYS);
    assert!(
        ran.status == 0 && ran.out.ends_with("discharged(delivery(s,b,1)) at 9000\n"),
        "{ran:?}"
    );
    assert_eq!(
        ran.err.matches("the deadline `within` is `soon`").count(),
        2,
        "{ran:?}"
    );
    assert!(ran.err.contains("sale.cupid:1:"), "{ran:?}");
}

#[test]
fn the_stages_are_read_only_and_native_only_for_labels() {
    let seller = "{ include(\"std/deadlines.asl\") } created(own). !go.
        +!go <- !attempt(offer(1, 100, 0)); !deadline(x, 10); .wait(2000); +violated(rule);
            .findall(X, expired(X) | created(X), L); .print(L); -created(delivery(_, _, 1)).
        -!go[error(E)] <- .print(E).";
    assert_prints(
        &run(DELIVERY, seller, ""),
        &["[delivery(s,b,1),x,delivery(s,b,1),own]", "read_only"],
    );
}

#[test]
fn a_label_may_be_the_name_of_a_message() {
    let commitment = "commitment Refund Seller to Buyer create pay discharge refund[, pay + 1s]";
    let seller = "!attempt(offer(1, 10, 0)). +pending(refund[id(I), debtor(s)]) <- !attempt(refund[id(I), done(yes)]).
        +discharged(C) <- .print(C).";
    assert_prints(&run(commitment, seller, PAYS), &["refund(s,b,1)"]);
}

#[test]
fn observed_at_gives_the_times_of_messages_unless_the_program_has_its_own() {
    let seller = "!go. +!go <- .wait(7); !attempt(offer(1, 10, 0)); .wait(observed_at(pay[id(1), source(B)], Paid));
        ?observed_at(offer[id(1)], Offered); .print(B, \" \", Paid - Offered, \" \", system.time - Paid).";
    let buyer = "+offer(I, P, _) <- .wait(30); !attempt(pay(I, P, P)); .count(observed_at(_, _), N); .print(N); +observed_at(home, noon).";
    assert_prints(&run("", seller, buyer), &["0", "b 30 0"]);
}

#[test]
fn what_is_pending_is_not_retired_by_age() {
    let seller = "!go. +!go <- !attempt(offer(1, 10, 9000), offer(2, 10, 100)); .wait(5000); !list; .wait(10000); !list.
        +!list <- .findall(I, created(delivery[id(I)]), L); .print(L).
        +violated(delivery[id(I)]) <- .print(I).";
    let ran = ragent(
        sale(DELIVERY, seller, PAYS, "retire_after = 2").path(),
        &["run", "--virtual-time"],
    );
    assert_prints(&ran, &["2", "[1]", "1", "[]"]);
}

#[test]
fn retiring_an_enactment_ends_its_deadlines_and_a_clone_inherits_none() {
    let seller = "!attempt(offer(1, 10, 86400000)). +pending(_) <- .clone(twin); .retire(offer(1, _, _)); ?not created(_); .print(gone).";
    let buyer = format!("{PAYS} +pending(_) <- .retire(offer(1, _, _)).");
    assert_prints(
        &ragent(sale(DELIVERY, seller, &buyer, "").path(), &["run"]),
        &["gone"],
    );
}

#[test]
fn mistakes_are_errors_with_their_places() {
    let deep = format!(
        "create {}offer{} discharge ship",
        "(".repeat(11),
        ")".repeat(11)
    );
    for (clauses, place, wanted) in [
        (
            "create ofer discharge ship",
            "1:37",
            "did you mean `offer`?",
        ),
        (
            "create offer discharge hello",
            "1:53",
            "`Sale` has no message `hello`",
        ),
        (
            "create offer discharge ship or hand",
            "1:61",
            "have different keys",
        ),
        (
            "create violated E discharge ship\ncommitment E Seller to Buyer create offer discharge ship",
            "1:46",
            "used before its definition",
        ),
        (
            "create offer discharge ship\ncommitment D Seller to Buyer create offer discharge ship",
            "2:12",
            "defined twice",
        ),
        (
            "create offer discharge ship[, offer + soon]",
            "1:68",
            "no parameter `soon`",
        ),
        (
            "create offer discharge ship[, offer + 5 weeks]",
            "1:68",
            "expected a time such as `5s`",
        ),
        (
            "create offer discharge ship[, offer + paid]",
            "1:68",
            "not sure to be known",
        ),
        (
            "create offer discharge ship[offer + 5s]",
            "1:68",
            "expected `,`",
        ),
        ("create offer", "1:42", "`detach` or `discharge`"),
        (&deep, "1:4", "10"),
    ] {
        let ran = run(&format!("commitment D Seller to Buyer {clauses}"), "", "");
        let is_found = ran.err.contains(&format!("sale.cupid:{place}")) && ran.err.contains(wanted);
        assert!(ran.status == 2 && is_found, "{clauses}: {ran:?}");
    }
    let ran = run(DELIVERY, "+pending(delivery[debter(X)]).", "");
    assert!(
        ran.status == 2 && ran.err.contains("did you mean `debtor`?"),
        "{ran:?}"
    );
}

#[test]
fn a_key_that_cannot_be_related_is_an_error() {
    let protocol = "P { roles A, B  parameters out X key, out Y key  A -> B: one[out X key]  B -> A: two[out Y key] }";
    let folder = project(&[
        (
            "mas.toml",
            "protocols = ['p.bspl']\ncommitments = ['c.cupid']\nagents.a.roles = ['A', 'B']",
        ),
        ("p.bspl", protocol),
        (
            "c.cupid",
            "commitment C B to A\n  create one\n  discharge two",
        ),
        ("a.asl", ""),
    ]);
    let ran = ragent(folder.path(), &["check", "c.cupid"]);
    assert!(
        ran.status == 2
            && ran.err.contains("c.cupid:3:13")
            && ran.err.contains("cannot be related"),
        "{ran:?}"
    );
}

#[test]
fn a_file_as_people_save_it_reads_the_same() {
    let seller = format!("!attempt(offer(1, 10, 5)). {TELLS}");
    let saved = format!(
        "\u{feff}# terms\r\n{} // end",
        DELIVERY.replace(" d", "\r\n\td").replace(" + 1s", "+1000")
    );
    let (clean, saved) = (run(DELIVERY, &seller, PAYS), run(&saved, &seller, PAYS));
    assert!(
        clean.out.contains("violated") && saved.out == clean.out,
        "{saved:?}"
    );
}

#[test]
fn check_warns_of_commitments_that_cannot_work() {
    for (discharge, wanted) in [
        ("ship[, pay + 1s]", None),
        ("ship[, pay + 1s] or refund[, pay + 1s]", None),
        ("ship except waive", None),
        ("sign[, pay + 1s]", Some("blind-party")),
        ("ship", Some("never-violated")),
        ("ship[, pay + 1s] or waive", Some("never-violated")),
        ("ship[, pay + 1s] and refund", Some("never-discharged")),
        ("ship[pay + 2s, pay + 1s]", Some("never-discharged")),
        ("ship // allow(never-violated)", None),
    ] {
        let commitment = format!("commitment D Seller to Buyer create offer discharge {discharge}");
        let ran = ragent(
            sale(&commitment, "", "", "").path(),
            &["check", "--json", "sale.cupid"],
        );
        let findings = ran
            .out
            .lines()
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        let lints = Vec::from_iter(findings.map(|it| it["lint"].as_str().unwrap().to_owned()));
        assert_eq!(lints, Vec::from_iter(wanted), "{discharge}: {ran:?}");
    }
}

#[test]
fn the_explorer_finds_the_least_delay_at_which_the_parties_disagree() {
    let seller = "!attempt(offer(1, 10, 1000)). +pending(delivery[id(I)]) <- .wait(900); !attempt(ship(I, _, yes)).";
    let folder = sale(DELIVERY, seller, PAYS, "");
    let agreement =
        "not (holds(s, discharged(delivery[id(1)])) & holds(b, violated(delivery[id(1)])))";
    for (delay, status) in [(49, 0), (50, 1)] {
        for lines in [
            format!(":run\n:expect {agreement}"),
            format!(":always {agreement}\n:run"),
        ] {
            let scenario = format!(":load mas.toml\n:network delay {delay}ms\n{lines}\n");
            std::fs::write(folder.path().join("t.scenario"), scenario).unwrap();
            let ran = ragent(folder.path(), &["test", "--explore"]);
            assert_eq!(ran.status, status, "{delay} ms: {ran:?}");
        }
    }
}

#[test]
fn an_invariant_sees_a_deadline_pass() {
    let folder = sale(DELIVERY, "!attempt(offer(1, 10, 1000)).", PAYS, "");
    let ran = ragent_with_input(
        folder.path(),
        &["repl", "mas.toml"],
        ":always b: not violated(delivery[id(_)])\n:run\n",
    );
    assert!(
        ran.err.contains("at 1 s: an invariant is broken"),
        "{ran:?}"
    );
}

#[test]
fn a_trace_records_the_stages_and_a_diagram_marks_them() {
    let (folder, example) = (
        project(&[]),
        repository("agents/ebusiness-commitments/mas.toml"),
    );
    let ran = ragent(
        folder.path(),
        &[
            "run",
            example.to_str().unwrap(),
            "--virtual-time",
            "--trace",
            "run.jsonl",
        ],
    );
    assert_eq!(ran.status, 0, "{ran:?}");
    let draw = |args: &[&str], file: &str| {
        ragent(
            folder.path(),
            &[&["draw", "run.jsonl", "-o", file], args].concat(),
        );
        std::fs::read_to_string(folder.path().join(file)).unwrap()
    };
    let lamp = draw(&["--enactment", "lamp"], "lamp.mmd");
    assert_eq!(
        lamp.matches(": violated(delivery(seller,buyer,lamp))")
            .count(),
        2,
        "{lamp}"
    );
    assert!(!lamp.contains("bike"), "{lamp}");
    assert!(draw(&[], "all.svg").contains("expired(delivery(seller,buyer,yacht))"));
    assert!(!draw(&["--limit", "5"], "cut.mmd").contains("violated"));
}
