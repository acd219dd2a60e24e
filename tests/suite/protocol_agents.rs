//! What docs/protocols.md promises, beyond the cases in tests/cases/bspl.

use crate::support::{Ran, project, ragent, repository};

const SHOP: &str = include_str!("../../protocols/ebusiness/iteration1.bspl");

/// Each agent is a name, its roles as TOML, and its source.
fn run(protocols: &str, agents: &[(&str, &str, &str)]) -> Ran {
    let tables = agents
        .iter()
        .map(|(name, roles, _)| format!("[agents.{name}]\nroles = {roles}\n"));
    let manifest = format!("protocols = ['p.bspl']\n{}", tables.collect::<String>());
    let names: Vec<_> = agents
        .iter()
        .map(|(name, ..)| format!("{name}.asl"))
        .collect();
    let mut files = vec![("mas.toml", manifest.as_str()), ("p.bspl", protocols)];
    files.extend(
        names
            .iter()
            .zip(agents)
            .map(|(name, (.., source))| (name.as_str(), *source)),
    );
    ragent(project(&files).path(), &["run", "--virtual-time"])
}

fn shop(seller: &str, buyer: &str) -> Ran {
    run(SHOP, &[("s", "'Seller'", seller), ("b", "'Buyer'", buyer)])
}

#[track_caller]
fn assert_prints(ran: Ran, expected: &[&str]) {
    assert_eq!(
        (
            ran.out.lines().collect::<Vec<_>>(),
            ran.err.as_str(),
            ran.status
        ),
        (expected.to_vec(), "", 0)
    );
}

#[test]
fn the_shop_sells_and_is_refused_alike_on_any_number_of_threads() {
    let ran = ragent(&repository(""), &["run", "mas.toml", "--threads", "1"]);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
    assert!(
        ran.out
            .contains("[bob] refuses the bicycle at 180: it is too dear"),
        "{}",
        ran.out
    );
    assert!(
        ran.out
            .contains("[seller] closes: 9 offers, 4 sales, 242 earned"),
        "{}",
        ran.out
    );
    assert_eq!(
        ragent(&repository("agents/shop"), &["run", "--threads", "3"]).out,
        ran.out
    );
}

#[test]
fn defaults_bind_the_callers_variables() {
    let seller = "!g. +!g : consistent(offer(_, a, 1))
        <- !attempt(offer(I, a, 1)[receiver(B)]); M = offer(_, b, 2); !attempt([M]); !attempt([]); .print([I, B, M]).";
    assert_prints(shop(seller, ""), &[r#"[s] ["s-1",b,offer("s-2",b,2)]"#]);
}

#[test]
fn a_refused_attempt_fails_like_any_goal() {
    let seller = "!g. +!g <- !attempt(offer(out, a, 1)); !enact(offer(1, a, out)); !resend(offer(1, _, _)); .print(on).
        -!attempt(_)[error(E), error_msg(M)] <- .print(E, \" \", M).
        -!enact(_)[error(E), error_msg(M)] <- .print(E, \" \", M).
        -!resend(_)[error(E)] <- .print(E).";
    assert_prints(
        shop(seller, ""),
        &[
            "[s] unbound_parameter cannot send offer: `id` has no value",
            "[s] unbound_parameter cannot send offer: `price` has no value",
            "[s] not_enabled",
            "[s] on",
        ],
    );
}

#[test]
fn completion_runs_the_plan_for_all_or_else_those_for_each_in_turn() {
    let seller = "!g.
        +!g <- !enact(offer(1, out, out)); !enact(offer(2, x, _), offer(3, y, _)); !enact([offer(4, _, 9), offer(5, z, _)]).
        +!complete(offer(_, x, 20), offer(_, y, 30)).
        +!complete(offer[item(pen)]).
        +!complete(offer[price(P), receiver(b)]) <- .wait(10); P = 5.
        +!complete(offer(_, _, _)) <- .print(\"must not run\").
        +sent(offer(I, Item, P)) <- .print([I, Item, P]).";
    let expected = [
        "[s] [1,pen,5]",
        "[s] [2,x,20]",
        "[s] [3,y,30]",
        "[s] [4,pen,9]",
        "[s] [5,z,5]",
    ];
    assert_prints(shop(seller, ""), &expected);
}

#[test]
fn queries_answer_in_the_protocols_order_and_then_by_key() {
    let seller = "!g. +!g <- !attempt(offer(2, a, 1), offer(1, b, 1));
        ?enabled(offer(3, c, _)[receiver(b)]); ?not enabled(offer(1, _, _)); ?not enabled(offer(_, _, _)[receiver(s)]).";
    let buyer = "enabled(light). !g.
        +!g <- .wait(offer(1, _, _)); .findall(I, offer(I, _, _), Ids); .print(Ids);
            for (enabled(M)) { .print(M); }; ?.belief(offer(2, a, 1)[source(s)]).";
    assert_prints(
        shop(seller, buyer),
        &[
            "[b] [1,2]",
            "[b] refuse(1,b,1,out,out,out)[receiver(s)]",
            "[b] refuse(2,a,1,out,out,out)[receiver(s)]",
            "[b] accept(1,b,1,out)[receiver(s)]",
            "[b] accept(2,a,1,out)[receiver(s)]",
            "[b] light",
        ],
    );
}

#[test]
fn plans_for_exclusive_messages_do_not_both_start_unless_the_first_blocks() {
    let buyer =
        "+enabled(refuse[id(1)]) <- .print(a); .print(b); !attempt(refuse(1, _, _, no, no, no)).
        +enabled(refuse[id(2)]) <- .wait(never, 50, _); .print(late).
        +enabled(accept[id(I)]) <- .print(accept, I).";
    let seller = "!g. +!g <- !attempt(offer(1, a, 1)); .wait(10); !attempt(offer(2, a, 1)).";
    assert_prints(
        shop(seller, buyer),
        &["[b] a", "[b] b", "[b] accept2", "[b] late"],
    );
}

#[test]
fn a_pending_event_is_retried_through_rules_and_sent_messages() {
    let buyer = "ready :- sent(accept(1, _, _, _)).
        +enabled(accept[id(2)]) : ready <- .print(second).
        +enabled(accept[id(3)]) : sent(accept[id(1)]) <- .print(third).
        +enabled(accept[id(1)]) <- .wait(10); !attempt(accept(1, _, _, yes)).";
    assert_prints(
        shop(
            "!attempt(offer(1, a, 1), offer(2, a, 1), offer(3, a, 1)).",
            buyer,
        ),
        &["[b] second", "[b] third"],
    );
}

#[test]
fn a_pending_event_is_retried_when_another_message_is_enabled_or_disabled() {
    let buyer = "+enabled(accept[id(2)]) : enabled(payment[id(1)]) <- .print(payable).
        +enabled(accept[id(3)]) : not enabled(refuse[id(1)]) <- .print(decided).
        +enabled(accept[id(1)]) <- .wait(10); !attempt(accept(1, _, _, yes)).";
    let seller = "!attempt(offer(1, a, 1), offer(2, a, 1), offer(3, a, 1)).";
    assert_prints(shop(seller, buyer), &["[b] decided", "[b] payable"]);
}

#[test]
fn dropping_all_events_does_not_silence_an_enactment() {
    let buyer = "@o[atomic] +offer(I, _, _) <- .drop_all_events; !attempt(accept(I, _, _, yes)).
        +enabled(refuse[id(_)]) <- .print(dropped).
        +enabled(payment[id(I)]) <- .print(pay, I).";
    assert_prints(shop("!attempt(offer(1, a, 1)).", buyer), &["[b] pay1"]);
}

#[test]
fn a_clone_plays_no_role() {
    let seller =
        "+enabled(offer(_, _, _)) <- .print(may); .clone(twin); .send(twin, achieve, sell).
        +!sell <- !attempt(offer(1, a, 1)). -!sell[error(E)] <- .print(E).";
    assert_prints(shop(seller, ""), &["[s] may", "[twin] not_enabled"]);
}

#[test]
fn a_message_to_several_roles_reaches_each_agent_once() {
    let protocol = "P { roles A, B, C parameters out k key, out x\n A -> B, C: m[out k, out x] }";
    let hears = "+m(K, _)[source(S)] <- .print(K, S). +duplicate(_) <- .print(twice).";
    let a = format!(
        "!g. +!g <- !attempt(m(1, x)[receiver([b, b])]); !enact(m(2, x)[receiver([B, a])]); .print(B). {hears}"
    );
    let ran = run(
        protocol,
        &[("a", "['A', 'C']", &a), ("b", "['B', 'C']", hears)],
    );
    let mut lines: Vec<_> = ran.out.lines().collect();
    lines.sort_unstable();
    assert_eq!(
        (lines, ran.err.as_str()),
        (vec!["[a] 2a", "[a] b", "[b] 1a", "[b] 2a"], "")
    );
}

#[test]
fn namesakes_in_two_protocols_are_told_apart() {
    let protocols = "P { roles A, B parameters out k key\n A -> B: m[out k] } Q { roles A, B parameters out k key\n A -> B: m[out k] }";
    let a = "!g. +!g <- !attempt(m(1)[protocol(q)], m[k(1), protocol(p)]); .findall(P, plays(b, b)[protocol(P)], L); .print(L); !attempt(m(2)).
        -!g[error_msg(M)] <- .print(M).";
    let ran = run(
        protocols,
        &[
            ("a", "['P.A', 'Q.A']", a),
            (
                "b",
                "['P.B', 'Q.B']",
                "+m(K)[protocol(P)] <- .wait(5); .print(K, P).",
            ),
        ],
    );
    let ambiguous =
        "[a] cannot send `m(2)`: several protocols enable it; name one with [protocol(P)]";
    assert_prints(ran, &["[a] [p,q]", ambiguous, "[b] 1q", "[b] 1p"]);
}

#[test]
fn a_built_in_protocol_serves_as_a_template() {
    let protocol = "Errand { roles Boss, Aide parameters out n key, out chore, out end\n Request(Boss, Aide, n, chore, end) }";
    let boss = "!attempt(request[chore(tea)]). +completed(errand(_, C, E)) <- .print(C, E).";
    let aide = "+enabled(refuse[n(N)]) <- !attempt(refuse[n(N), decision(no), end(never)]).";
    assert_prints(
        run(protocol, &[("a", "'Boss'", boss), ("b", "'Aide'", aide)]),
        &["[a] teanever"],
    );
}

#[test]
fn mistakes_are_refused_at_load() {
    for (roles, source, expected) in [
        ("'Seler'", "", "did you mean `Seller`?"),
        (
            "'Seller'",
            "+payment[amount(X)] <- .print(X).",
            "did you mean `amount_c`?",
        ),
        (
            "'Seller'",
            "+payment[id(1), id(2)].",
            "`id` of `payment` is given twice",
        ),
        (
            "'Seller'",
            "+!attempt(offer(_, _, _)).",
            "`!attempt` of a protocol message is built in",
        ),
        (
            "'Seller'",
            "accept(1, a, 1, yes).",
            "is kept by the protocol",
        ),
        (
            "'Seller'",
            "sent(offer[id(1)]) :- true.",
            "is kept by the protocol",
        ),
    ] {
        let ran = run(SHOP, &[("s", roles, source)]);
        assert!(
            ran.status == 2 && ran.err.contains(expected),
            "{source}: {}",
            ran.err
        );
    }
    let open = run(
        "P { roles A parameters in k key\n A -> A: m[in k] }",
        &[("a", "'A'", "")],
    );
    assert!(
        open.status == 2 && open.err.contains("nothing supplies its `in` parameter `k`"),
        "{}",
        open.err
    );
}

#[test]
fn mistakes_at_run_time_are_explained() {
    for (seller, buyer, expected) in [
        (
            "!attempt(offer(1, a)).",
            "",
            "the protocol's message is `offer(id, item, price)`",
        ),
        (
            "!attempt(offer(1, a, 1)).",
            "+offer(I, _, _) <- ?enabled(payment[id(I)]).",
            "`decision` is not known yet",
        ),
        (
            "",
            "!g. +!g <- .send(s, achieve, attempt(offer(1, a, 1))).",
            "from b is refused (not_protocol)",
        ),
        ("!g. +!g <- .abolish(accept(_, _, _, _)).", "", "read_only"),
    ] {
        let ran = shop(seller, buyer);
        assert!(ran.err.contains(expected), "{seller} {buyer}: {}", ran.err);
    }
}

#[test]
fn verify_reports_each_protocol_and_sets_the_status() {
    let racy = SHOP.replace(", nil refused]", "]");
    let folder = project(&[
        ("good.bspl", SHOP),
        ("racy.bspl", &racy),
        ("cut.bspl", &SHOP[..SHOP.len() - 9]),
    ]);
    let verify = |args: &[&str]| ragent(folder.path(), &[&["verify"], args].concat());
    assert_prints(
        verify(&["good.bspl", "std/request"]),
        &["EBusiness: safe, live", "Request: safe, live"],
    );
    assert_prints(
        ragent(&repository(""), &["verify", "mas.toml"]),
        &["EBusiness: safe, live"],
    );
    let ran = verify(&["racy.bspl"]);
    assert_eq!(
        (ran.status, ran.out.as_str()),
        (1, "EBusiness: not safe, live\n")
    );
    assert!(
        ran.err.contains("Seller binds it in `shipment`")
            && ran.err.contains("6. Seller sends shipment")
    );
    let ran = verify(&["--json", "racy.bspl"]);
    let line: serde_json::Value = serde_json::from_str(&ran.out).unwrap();
    assert_eq!(
        (ran.status, line["safe"].as_bool(), line["live"].as_bool()),
        (1, Some(false), Some(true))
    );
    assert_eq!(line["safety"]["parameter"], "status");
    assert_eq!(
        (
            verify(&["cut.bspl", "racy.bspl"]).status,
            verify(&["none.bspl"]).status
        ),
        (2, 2)
    );
}

#[test]
fn an_outcome_may_name_its_parameters_as_a_message_does() {
    let job = "Job { roles Boss, Worker
        parameters out ID key, out task, out result
        Boss -> Worker: ask[out ID key, out task]
        Worker -> Boss: answer[in ID key, in task, out result] }";
    let boss = "!go. +!go <- !attempt(ask[task(t)]); .wait(completed(job[task(T)])); ?done(R); .print(T, R).
        done(R) :- completed(job[result(R)]).
        +completed(job[result(R), id(I)]) <- .wait(1); .print(R, I).";
    let worker = "+enabled(answer[id(I)]) <- !attempt(answer[id(I), result(ok)]).";
    let run_with = |boss| run(job, &[("boss", "'Boss'", boss), ("w", "'Worker'", worker)]);
    assert_prints(run_with(boss), &["[boss] tok", "[boss] okboss-1"]);
    let own = "!go. +!go <- +completed(job[size(3), late]); ?completed(J); .print(J).";
    assert_prints(run_with(own), &["[boss] job[late,size(3)]"]);
    let misspelt = run_with("+completed(job[reslt(R)]) <- .print(R).");
    assert!(
        misspelt.status == 2 && misspelt.err.contains("reslt") && misspelt.err.contains("`result`"),
        "{misspelt:?}"
    );
}
