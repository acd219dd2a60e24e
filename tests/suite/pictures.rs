//! `ragent draw`.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{project, ragent, repository};

/// Markup of every format.
const HOSTILE: &str = "</script><img src=x onerror=window.hacked=1>]]>&lt;%%{a};";

fn draw(folder: &Path, args: &[&str]) -> String {
    let ran = ragent(folder, &[&["draw"], args].concat());
    assert_eq!(ran.status, 0, "{args:?}: {}", ran.err);
    ran.out
}

/// The text of each element, which also shows that the picture is well-formed XML.
fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document
        .descendants()
        .filter(|node| node.has_tag_name("text"));
    texts
        .map(|text| text.text().unwrap_or_default().to_owned())
        .collect()
}

fn count(texts: &[String], part: &str) -> usize {
    texts.iter().filter(|text| text.contains(part)).count()
}

fn trace_of(events: impl IntoIterator<Item = Value>) -> TempDir {
    let lines = [json!({"format": "ragent-trace", "version": 1})]
        .into_iter()
        .chain(events);
    project(&[(
        "t.jsonl",
        &lines.map(|line| format!("{line}\n")).collect::<String>(),
    )])
}

fn message(event: &str, id: u64, content: &str) -> Value {
    let agent = if event == "send" { "a" } else { "b" };
    json!({"time": id, "agent": agent, "event": event, "from": "a", "to": "b", "id": id, "content": content})
}

fn traced(files: &[(&str, &str)], project_file: &str) -> TempDir {
    let folder = project(files);
    let ran = ragent(
        folder.path(),
        &[
            "run",
            project_file,
            "--virtual-time",
            "--trace",
            "ebusiness.jsonl",
        ],
    );
    assert_eq!(ran.status, 0, "{}", ran.err);
    folder
}

fn shop() -> TempDir {
    traced(&[], repository("mas.toml").to_str().unwrap())
}

#[test]
fn the_picture_in_the_readme_is_that_of_the_shop() {
    let svg = draw(
        shop().path(),
        &["ebusiness.jsonl", "--agent", "alice", "--agent", "carol"],
    );
    assert_eq!(count(&texts(&svg), "alice/Buyer"), 1);
    let kept = texts(&std::fs::read_to_string(repository("docs/ebusiness.svg")).unwrap());
    let sorted = |mut texts: Vec<String>| {
        texts.sort();
        texts
    };
    assert_eq!(
        sorted(texts(&svg)),
        sorted(kept),
        "draw it again as docs/pictures.md says"
    );
}

#[test]
fn filters_and_the_limit_choose_the_messages() {
    let folder = shop();
    let shown = |args: &[&str]| texts(&draw(folder.path(), &[&["ebusiness.jsonl"], args].concat()));
    let one = shown(&["--enactment", "seller-1"]);
    assert_eq!(
        (
            count(&one, "seller-1"),
            count(&one, "seller-"),
            count(&one, "bob")
        ),
        (4, 4, 0)
    );
    let few = shown(&["--limit", "3"]);
    assert_eq!(
        (count(&few, "seller-"), count(&few, "The first 3 of")),
        (3, 1)
    );
    assert_eq!(count(&shown(&["--view", "contacts"]), "3 × offer"), 3);
    assert!(
        ragent(
            folder.path(),
            &["draw", "ebusiness.jsonl", "--agent", "alise"]
        )
        .err
        .contains("`alice`")
    );
}

#[test]
fn an_overtaking_message_crosses() {
    let folder = trace_of([
        message("send", 1, "first"),
        message("send", 2, "second"),
        message("receive", 2, "second"),
        message("receive", 1, "first"),
    ]);
    let svg = draw(folder.path(), &["t.jsonl"]);
    let document = roxmltree::Document::parse(&svg).unwrap();
    let numbers = |path: &str| {
        path.split([' ', 'M', 'L'])
            .filter_map(|number| number.parse().ok())
            .collect::<Vec<f64>>()
    };
    let paths = document
        .descendants()
        .filter_map(|node| node.attribute("d"))
        .map(numbers);
    let arrows: Vec<_> = paths
        .filter(|path| path.len() == 6 && path[4] - path[0] > 50.0)
        .map(|path| (path[1], path[5]))
        .collect();
    assert!(
        matches!(arrows[..], [second, first] if first.0 < second.0 && first.1 > second.1),
        "{arrows:?}"
    );
    assert_eq!(count(&texts(&svg), "overtaken"), 1);
    assert!(
        draw(folder.path(), &["t.jsonl", "--format", "mermaid"])
            .contains("first arrives, overtaken")
    );
}

#[test]
fn text_stays_text() {
    let content = format!("\u{1}\n{HOSTILE}");
    let folder = trace_of([
        message("send", 1, &content),
        json!({"time": 0, "agent": content, "event": "send", "to": "b", "id": 1, "content": "x"}),
    ]);
    assert_eq!(
        count(&texts(&draw(folder.path(), &["t.jsonl"])), HOSTILE),
        2
    );
    assert!(
        count(
            &texts(&draw(folder.path(), &["t.jsonl", "--view", "contacts"])),
            HOSTILE
        ) > 0
    );
    for view in ["sequence", "contacts"] {
        let mermaid = draw(
            folder.path(),
            &["t.jsonl", "--view", view, "--format", "mermaid"],
        );
        assert!(
            mermaid.contains("#60;img") && !mermaid.contains("<img") && !mermaid.contains("%%{"),
            "{mermaid}"
        );
    }
    assert!(!draw(folder.path(), &["t.jsonl", "--format", "html"]).contains("<img"));
}

#[test]
fn a_damaged_trace_is_refused_with_its_place_but_a_cut_one_is_drawn() {
    let folder = trace_of([
        message("send", 1, "x"),
        json!({"time": 1, "agent": "a", "event": "from_the_future"}),
    ]);
    let whole = std::fs::read_to_string(folder.path().join("t.jsonl")).unwrap();
    let cases = [
        (format!("{whole}{{\"time\":3,\"ag"), 0, "t.jsonl:4"),
        (format!("{whole}{{\"time\":3}}\n"), 2, "t.jsonl:4"),
        (
            whole.replace("\"version\":1", "\"version\":2"),
            2,
            "version 2",
        ),
        ("hello".into(), 2, "not a trace"),
    ];
    for (text, status, says) in cases {
        let ran = ragent(project(&[("t.jsonl", &text)]).path(), &["draw", "t.jsonl"]);
        assert!(ran.status == status && ran.err.contains(says), "{ran:?}");
    }
    assert_eq!(
        ragent(
            folder.path(),
            &["draw", "t.jsonl", "-o", "t.jsonl", "--format", "svg"]
        )
        .status,
        2
    );
}

#[test]
fn a_parameter_under_one_sub_key_rules_out_no_message_that_makes_another() {
    let tender =
        "Tender { roles Boss, Worker parameters out ID key, out done private bid key, won, no
        Boss -> Worker: open[out ID key]
        Boss -> Worker: offer[in ID key, out bid key, nil won]
        Boss -> Worker: refuse[in ID key, in bid key, out no, nil won]
        Boss -> Worker: award[in ID key, in bid key, out won]
        Boss -> Worker: close[in ID key, in won, out done] }";
    let flow = texts(&draw(project(&[("p.bspl", tender)]).path(), &["p.bspl"]));
    // `award` rules out `refuse` alone. Only `close` makes `won` known for all bids.
    assert_eq!(
        (
            count(&flow, "won rules out"),
            count(&flow, "passing on won stops")
        ),
        (1, 1)
    );
}

#[test]
fn a_protocol_has_its_flow_its_automata_and_its_counterexample() {
    let safe = std::fs::read_to_string(repository("protocols/ebusiness/iteration1.bspl")).unwrap();
    let folder = project(&[
        ("safe.bspl", &safe),
        ("racy.bspl", &safe.replace(", nil refused", "")),
    ]);
    let shown = |args: &[&str]| texts(&draw(folder.path(), args));
    let flow = shown(&["safe.bspl"]);
    assert_eq!(
        (
            count(&flow, "Buyer → Seller"),
            count(&flow, "refused rules out")
        ),
        (3, 1)
    );
    // The payment may come before or after the acceptance, and the shipment may go between them.
    let seller = shown(&["safe.bspl", "--role", "Seller"]);
    assert_eq!(
        ["!offer", "?refuse", "?accept", "?payment", "!shipment"]
            .map(|label| count(&seller, label)),
        [1, 1, 3, 3, 3]
    );
    let fault = shown(&["racy.bspl", "--view", "counterexample"]);
    assert_eq!(
        (count(&fault, "out status"), count(&fault, "overtaken")),
        (2, 1)
    );
    assert_eq!(
        ragent(
            folder.path(),
            &["draw", "safe.bspl", "--view", "counterexample"]
        )
        .status,
        2
    );
}

#[test]
fn a_hermes_design_has_its_goals_and_action_maps() {
    let design =
        "{ begin namespace(hermes) } interaction(trade). goal(trade, [agree, pay]). before(agree, pay).
        action(agree, buyer, independent, ask). action(agree, seller, final, answer). causes(ask, answer).
        causes(answer, ask). store(prices, seller). reads(answer, prices). on_failure(answer, _, terminate).
        action(pay, buyer, [independent, final], transfer). { end }";
    let folder = project(&[("d.asl", design)]);
    let shown = |args: &[&str]| texts(&draw(folder.path(), args));
    assert!(
        ["trade", "agree", "pay"]
            .iter()
            .all(|goal| shown(&["d.asl"]).contains(&goal.to_string()))
    );
    assert_eq!(
        count(&shown(&["d.asl", "--view", "actions"]), "Action map of"),
        2
    );
    let map = shown(&["d.asl", "--goal", "agree"]);
    assert_eq!(
        ["seller", "prices", "terminate", "transfer"].map(|text| count(&map, text)),
        [1, 1, 1, 0]
    );
}

#[test]
fn a_wide_graph_runs_from_left_to_right() {
    let svg = draw(
        &repository(""),
        &["protocols/ebusiness/iteration4.bspl", "--role", "Seller"],
    );
    let document = roxmltree::Document::parse(&svg).unwrap();
    let x_of = |text: &str| -> f64 {
        let found = document
            .descendants()
            .find(|node| node.has_tag_name("text") && node.text() == Some(text));
        found.unwrap().attribute("x").unwrap().parse().unwrap()
    };
    assert!(x_of("start") < x_of("!offer") && x_of("!offer") < x_of("offer"));
}

#[test]
fn each_limit_lets_the_last_through_and_names_its_flag() {
    let protocol = "P { roles A, B parameters out k key, out x
        A -> B: ask[out k key]
        B -> A: answer[in k key, out x] }";
    let folder = project(&[("p.bspl", protocol)]);
    // Each of the two messages is sent and then received.
    for (flag, needed) in [("--limit", 3), ("--max-states", 5)] {
        let with = |value: u32| {
            ragent(
                folder.path(),
                &["draw", "p.bspl", "--role", "A", flag, &value.to_string()],
            )
        };
        let refused = with(needed - 1);
        assert!(
            with(needed).status == 0 && refused.status == 2 && refused.err.contains(flag),
            "{refused:?}"
        );
    }
}

#[test]
fn the_default_limits_are_those_of_the_manual() {
    let messages = |count| trace_of((0..count).map(|id| message("send", id, "m")));
    let is_cut = |count, args: &[&str]| {
        draw(messages(count).path(), &[&["t.jsonl"], args].concat()).contains("The first")
    };
    assert_eq!(
        [
            is_cut(200, &[]),
            is_cut(201, &[]),
            is_cut(201, &["--limit", "201"])
        ],
        [false, true, false]
    );

    let boxes = |count: u32, args: &[&str]| {
        let send = |id| json!({"time": 0, "agent": format!("a{id}a"), "event": "send", "to": format!("a{id}a"), "id": 1, "content": "m"});
        ragent(
            trace_of((0..count).map(send)).path(),
            &[&["draw", "t.jsonl", "--view", "contacts"], args].concat(),
        )
        .status
    };
    assert_eq!(
        [
            boxes(600, &[]),
            boxes(601, &[]),
            boxes(601, &["--limit", "601"])
        ],
        [0, 2, 0]
    );
}

#[test]
fn an_enactment_is_found_by_a_key_with_commas() {
    let sent = |id, enactment: &str| {
        let mut event = message("send", id, &format!("m{id}"));
        event["enactment"] = enactment.into();
        event
    };
    let folder = trace_of([
        sent(1, "cnp(call(ant,1),x)"),
        sent(2, "cnp(call(ant,2),x)"),
        sent(3, "cnp(\"a,b\",ant)"),
    ]);
    for (key, wanted) in [
        ("call(ant,1)", "m1"),
        ("call(ant, 2)", "m2"),
        ("a,b", "m3"),
        ("ant", "m3"),
    ] {
        let mut labels = texts(&draw(folder.path(), &["t.jsonl", "--enactment", key]));
        labels.retain(|it| it.starts_with('m'));
        assert_eq!(labels, [wanted], "{key}");
    }
}

#[test]
fn only_a_whole_trace_shows_a_message_as_lost() {
    let source = "!go. +!go <- .send(a, tell, late); .stopMAS.";
    let folder = traced(&[("a.asl", source), ("b.asl", "")], "a.asl");
    let whole = std::fs::read_to_string(folder.path().join("ebusiness.jsonl")).unwrap();
    let lines = Vec::from_iter(whole.lines().filter(|it| !it.contains("\"receive\"")));
    let arrow = |text: String| {
        let picture = draw(
            project(&[("t.jsonl", &text)]).path(),
            &["t.jsonl", "--format", "mermaid"],
        );
        (picture.contains("a0-xa0"), picture.contains("cut short"))
    };
    assert_eq!(arrow(lines.join("\n")), (true, false));
    assert_eq!(arrow(lines[..lines.len() - 1].join("\n")), (false, true));
    assert_eq!(
        arrow(lines.join("\n").trim_end_matches("finish\"}").into()),
        (false, true)
    );
}

#[test]
fn text_of_any_script_keeps_its_order_and_its_box() {
    let folder = trace_of([message("send", 1, "f(\"שלום\",1,\"日本語\")")]);
    let svg = draw(folder.path(), &["t.jsonl"]);
    assert!(
        svg.contains("שלום\u{200e}\"\u{200e},1,") && svg.contains("textLength=\"145.0\""),
        "{svg}"
    );
}

#[test]
fn a_picture_is_made_narrow_enough_to_print_or_says_that_it_is_not() {
    let among = |agents: u64| {
        let sent = |id| {
            let mut event = message(
                "send",
                id,
                "order(first_argument,second_argument,third_argument,last)",
            );
            (event["agent"], event["to"]) =
                (format!("a{id}").into(), format!("a{}", id + 1).into());
            event
        };
        ragent(trace_of((1..agents).map(sent)).path(), &["draw", "t.jsonl"])
    };
    let (narrow, wide) = (among(5), among(20));
    let width: f64 = roxmltree::Document::parse(&narrow.out)
        .unwrap()
        .root_element()
        .attribute("width")
        .unwrap()
        .parse()
        .unwrap();
    assert!(width < 1100.0 && narrow.err.is_empty(), "{width}");
    assert!(
        wide.status == 0 && wide.err.contains("points high on a printed page"),
        "{}",
        wide.err
    );
}

#[test]
fn mermaid_text_that_is_too_long_to_render_gets_a_warning() {
    let folder =
        trace_of((0..2000).map(|id| message("send", id, "some_message(with, some, arguments)")));
    let warning = |limit| {
        ragent(
            folder.path(),
            &["draw", "t.jsonl", "--format", "mermaid", "--limit", limit],
        )
        .err
    };
    assert_eq!(warning("200"), "");
    assert!(warning("2000").contains("Mermaid renders at most 50000"));
}

#[test]
fn the_overview_has_agents_roles_protocols_interactions_mail_and_the_environment() {
    let seen =
        |folder: &str| texts(&draw(&repository(folder), &[".", "--view", "overview"])).join("\n");
    for (folder, parts) in [
        (
            "agents/ebusiness-commitments",
            &[
                "seller\n",
                "protocol EBusiness",
                "\nBank\n",
                "commitments: Delivery",
            ][..],
        ),
        ("agents/hermes-bookstore", &["interaction order_book"]),
        (
            "agents/race",
            &["tell accept, tell payment", "tell offer, tell shipment"],
        ),
        (
            "agents/rover",
            &["2 × rover", "environment", "does ", "perceives "],
        ),
        ("agents/workers", &["created at run time"]),
    ] {
        let seen = seen(folder);
        assert!(
            parts.iter().all(|part| seen.contains(part)),
            "{folder}: {seen}"
        );
    }
}

#[test]
fn an_agent_s_goals_lead_to_its_plans_and_their_subgoals() {
    let source = "!go. +!go : ready <- !pay(1); .send(b, tell, paid). +!pay(N) <- swipe(N). -!pay(_). +ready <- !go.";
    let folder = project(&[
        ("m.mas2j", "MAS m { agents: a; b; }"),
        ("a.asl", source),
        ("b.asl", "+paid."),
    ]);
    let seen = texts(&draw(folder.path(), &["m.mas2j", "--agent", "a"]));
    for part in [
        "!go/0",
        "initial goal",
        "if ready",
        "sends tell paid to b",
        "!pay/1",
        "does swipe",
        "-!pay(_)",
        "+ready/0",
    ] {
        assert!(seen.contains(&part.to_owned()), "{part}: {seen:?}");
    }
    assert_eq!(count(&seen, "+paid"), 0);
    assert!(
        ragent(folder.path(), &["draw", "m.mas2j", "--agent", "c"])
            .err
            .contains("there is no agent `c`")
    );
}

#[test]
fn the_nodes_show_where_agents_start_and_move() {
    let manifest = "agents.rover = {}\nagents.base = {}\n[nats]\nsystem = 's'\n[nodes.earth]\nagents = ['base', 'rover']\n[nodes.mars]\nagents = []";
    let trace = |node: &str, events: &[(u64, &str, &str)]| {
        let header = json!({"format": "ragent-trace", "version": 1, "epoch": 0, "node": node});
        let line = |(time, event, to): &(u64, &str, &str)| json!({"time": time, "agent": "rover", "event": event, "to": to, "roles": []});
        String::from_iter(
            [header]
                .into_iter()
                .chain(events.iter().map(line))
                .map(|it| format!("{it}\n")),
        )
    };
    let folder = project(&[
        ("mas.toml", manifest),
        ("rover.asl", "!go. +!go <- .move_to(mars)."),
        ("base.asl", ""),
        (
            "earth.jsonl",
            &trace(
                "earth",
                &[
                    (0, "start", ""),
                    (1, "move", "mars"),
                    (2, "end", ""),
                    (9, "start", ""),
                ],
            ),
        ),
        (
            "mars.jsonl",
            &trace(
                "mars",
                &[(3, "start", ""), (4, "move", "earth"), (5, "end", "")],
            ),
        ),
    ]);
    let planned = texts(&draw(folder.path(), &["mas.toml", "--view", "nodes"]));
    assert_eq!(
        planned[1..5],
        ["rover", "earth", "starts rover, base", "mars"]
    );
    let happened = texts(&draw(folder.path(), &["mars.jsonl", "earth.jsonl"]));
    assert_eq!(
        happened[1..6],
        ["rover (1)", "rover (2)", "earth", "starts rover", "mars"]
    );
}
