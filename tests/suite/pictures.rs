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

/// Opens the page of a trace, runs a script in it, and gives what the script returns.
fn in_chromium(folder: &Path, trace: &str, script: &str) -> Value {
    let helpers = "const $ = id => document.getElementById(id);
        const set = (id, value) => { $(id).value = value; $(id).dispatchEvent(new Event('input')); };
        const all = selector => [...document.querySelectorAll(selector)].map(element => element.textContent);";
    let page = draw(folder, &[trace, "--format", "html"]);
    let probe = format!(
        "<script>{helpers} const result = JSON.stringify((() => {{ {script} }})()); document.write('RESULT' + ':' + new TextEncoder().encode(result).join() + ':');</script>"
    );
    std::fs::write(folder.join("page.html"), page + &probe).unwrap();
    let mut chromium =
        std::process::Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
    ]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--window-size=1400,900",
    ]);
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&folder.metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!(
        "--user-data-dir={}",
        folder.join("profile").display()
    ));
    let output = chromium
        .args(["--timeout=120000", "--dump-dom"])
        .arg(folder.join("page.html"))
        .output()
        .expect("chromium is on the PATH");
    let page = String::from_utf8_lossy(&output.stdout);
    let bytes = page
        .split("RESULT:")
        .nth(1)
        .and_then(|rest| rest.split(':').next())
        .expect("the script ran");
    serde_json::from_slice(
        &bytes
            .split(',')
            .map(|byte| byte.parse::<u8>().unwrap())
            .collect::<Vec<u8>>(),
    )
    .unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_filters_and_travels_in_time() {
    let script = "set('agent', 'alice'); const ofAlice = all('.lifeline text');
        set('enactment', 'seller-1'); const messages = all('.message title');
        const mind = part => all(`details:first-child .${part} li`).filter(text => text.includes('seller-1'));
        const end = mind('enabled');
        set('time', 0); const start = mind('beliefs');
        for (let step = 0; step < 3; step++) $('forth').click();
        return { ofAlice, messages: messages.map(text => text.split('(')[0]), start, end, future: all('.future').length,
            beliefs: mind('beliefs').length, intentions: mind('intentions').length, enabled: mind('enabled').length };";
    assert_eq!(
        in_chromium(shop().path(), "ebusiness.jsonl", script),
        json!({
            "ofAlice": ["seller/Seller", "alice/Buyer"], "messages": ["offer", "accept", "payment", "shipment"],
            "start": [], "end": [], "future": 2, "beliefs": 2, "intentions": 1, "enabled": 2,
        })
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_shows_markup_as_text() {
    let source = format!("!go. +!go <- .print(\"{HOSTILE}\"); .send(a, tell, \"{HOSTILE}\").");
    let script = "return [window.hacked ?? 0, all('img').length, all('.output li').at(-1), all('.message title')[0]];";
    let seen = in_chromium(
        traced(&[("a.asl", &source)], "a.asl").path(),
        "ebusiness.jsonl",
        script,
    );
    assert_eq!(seen, json!([0, 0, HOSTILE, format!("tell: \"{HOSTILE}\"")]));
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_of_a_long_run_holds_only_what_is_in_view() {
    let folder =
        trace_of((0..100_000).flat_map(|id| {
            ["send", "receive"].map(|event| message(event, id, &format!("m({id})")))
        }));
    let script = "set('time', 150000);
        return [$('count').textContent, all('.message title').includes('m(75000)'), document.querySelectorAll('*').length < 1000];";
    assert_eq!(
        in_chromium(folder.path(), "t.jsonl", script),
        json!(["100,000 of 100,000 messages", true, true])
    );
}
