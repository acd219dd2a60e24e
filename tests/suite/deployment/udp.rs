//! Outside agents, in the Python toolkit's format.

use std::net::UdpSocket;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::process::{Process, stat};
use crate::support::{project, ragent, repository};

const PROTOCOL: &str = "protocols/ebusiness/iteration1.bspl";

fn socket() -> (UdpSocket, u16) {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let port = socket.local_addr().unwrap().port();
    (socket, port)
}

/// `own` runs this source, and trades with `other`, who is outside.
fn trader(
    (own, listen): (&str, u16),
    (other, address): (&str, u16),
    source: &str,
    more: &str,
) -> TempDir {
    let manifest = format!(
        "protocols = [{:?}]\n[agents.{own}]\nroles = ['{own}']\nsource = 'own.asl'\nlisten = {listen}\n\
         [agents.{other}]\nroles = ['{other}']\naddress = '127.0.0.1:{address}'\n[udp]\nsystem = 'shop'\n{more}",
        repository(PROTOCOL)
    );
    project(&[("mas.toml", &manifest), ("own.asl", source)])
}

fn message(schema: &str, payload: &str) -> String {
    format!(
        r#"{{"schema":"EBusiness/{schema}","payload":{{{payload}}},"meta":{{"system":"shop"}}}}"#
    )
}

fn receive(socket: &UdpSocket) -> String {
    let mut buffer = [0; 2000];
    let length = socket.recv(&mut buffer).unwrap();
    String::from_utf8_lossy(&buffer[..length]).into()
}

/// What is left of a datagram with one message for a reader that is not ragent.
fn without_terms(datagram: &str) -> String {
    match datagram.split_once(r#","terms":"#) {
        Some((rest, _)) => format!("{rest}}}}}]"),
        None => datagram.into(),
    }
}

#[test]
fn a_term_arrives_at_another_ragent_as_it_left() {
    let values = r#"[book, "book", item(3, "a", b), [tea, "tea", [f(g)]], ~rare(x)[seen], 2.5, true, "true", "f(x)"]"#;
    for setting in ["", "read_terms = true"] {
        let [seller, buyer] = [("seller", socket().1), ("buyer", socket().1)];
        let offers = format!(
            "!go. +!go <- for (.nth(N, {values}, V)) {{ !attempt(offer(order(N), V, 1)); }} .stopMAS."
        );
        let checks = format!(
            "!go. +!go <- .print(ready).
            +offer(order(N), V, _) <- .nth(N, {values}, Sent); if (V \\== Sent) {{ .print(V); }} if (N == 8) {{ .stopMAS; }}."
        );
        let folders = [
            trader(buyer, seller, &checks, setting),
            trader(seller, buyer, &offers, setting),
        ];
        let mut buyer = Process::ragent(folders[0].path(), &["run"]);
        buyer.expect("ready");
        Process::ragent(folders[1].path(), &["run"]).end(0);
        assert_eq!(buyer.end(0), "[buyer] ready\n");
    }
}

#[test]
fn a_message_of_a_part_has_the_names_of_that_part_and_a_system_may_be_a_number() {
    let protocol = "Twice { roles A, B  parameters out no key, out start, out first, out second
          A -> B: begin[out no key, out start]
          Pay(B, A, in no key, out first)
          Pay(A, B, in no key, out second) }
        Pay { roles Payer, Payee  parameters in ID key, out sum
          Payer -> Payee: transfer[in ID key, out sum] }";
    let ((outside, address), port) = (socket(), socket().1);
    let manifest = format!(
        "protocols = ['p.bspl']\n[udp]\nsystem = 0\n[agents.b]\nroles = ['B']\nlisten = {port}\n\
         [agents.a]\nroles = ['A']\naddress = '127.0.0.1:{address}'"
    );
    let source = "!go. +!go <- .print(ready). +begin(No, _) <- !attempt(transfer(No, 5)).
        +transfer2(No, Sum) <- .print(No, \" \", Sum); if (No == 2) { .stopMAS; }.";
    let folder = project(&[
        ("mas.toml", &manifest),
        ("p.bspl", protocol),
        ("b.asl", source),
    ]);
    let mut b = Process::ragent(folder.path(), &["run"]);
    b.expect("ready");
    let datagram = |schema: &str, payload: &str| {
        format!(r#"[{{"schema":"{schema}","payload":{{{payload}}},"meta":{{"system":0}}}}]"#)
    };
    let send = |text: String| {
        outside
            .send_to(text.as_bytes(), ("127.0.0.1", port))
            .unwrap()
    };
    send(datagram("Twice/begin", r#""no":1,"start":1"#));
    assert_eq!(
        receive(&outside),
        datagram("Pay/transfer", r#""ID":1,"sum":5"#)
    );
    send(datagram("Pay2/transfer", r#""ID":1,"sum":6"#));
    // As ragent 0.1 wrote it.
    send(datagram("Pay/transfer2", r#""no":2,"second":7"#));
    assert_eq!(b.end(0), "[b] ready\n[b] 1 6\n[b] 2 7\n");
}

#[test]
fn atoms_go_out_as_strings_and_are_recognised_when_they_come_back() {
    let ((buyer, address), port) = (socket(), socket().1);
    let source = "!go. +!go <- !attempt(offer(order(7), book, 2.5)).
        +accept(order(7), book, _, D) <- .print([D]); !attempt(shipment(order(7), _, _, _, [true, D])); .stopMAS.";
    for (setting, decision) in [("", "\"yes\""), ("read_terms = true", "yes")] {
        let folder = trader(("seller", port), ("buyer", address), source, setting);
        let mut seller = Process::ragent(folder.path(), &["run"]);
        let known = r#""ID":"order(7)","item":"book","price":2.5"#;
        assert_eq!(
            without_terms(&receive(&buyer)),
            format!("[{}]", message("offer", known))
        );
        let known = format!(r#"{known},"decision":"yes""#);
        buyer
            .send_to(
                format!("[{}]", message("accept", &known)).as_bytes(),
                ("127.0.0.1", port),
            )
            .unwrap();
        assert_eq!(
            without_terms(&receive(&buyer)),
            format!(
                "[{}]",
                message("shipment", &format!(r#"{known},"status":[true,"yes"]"#))
            )
        );
        assert_eq!(seller.end(0), format!("[seller] [{decision}]\n"));
    }
}

#[test]
fn bad_datagrams_are_counted_and_dropped() {
    let ((seller, address), port) = (socket(), socket().1);
    let source =
        "!go. +!go <- .print(ready); .send(seller, tell, hello). +violation(Why, _) <- .print(Why).
        +offer(Id, _, _) <- !attempt(accept(Id, _, _, yes)).";
    let folder = trader(("buyer", port), ("seller", address), source, "");
    let mut buyer = Process::ragent(folder.path(), &["run", "--stats"]);
    buyer.expect("ready");
    let offer = |id: &str| message("offer", &format!(r#""ID":{id},"item":"x","price":1"#));
    let malformed = [
        offer("9007199254740993"),
        offer("[1]"),
        offer("1,\"ID\":2"),
        offer("1,\"more\":2"),
        offer("1").replace("shop", "\\u001b[2J"),
        offer("1").replace("offer", "nothing"),
        offer("1").replace(
            "\"x\"",
            &format!("{}{}", "[".repeat(5000), "]".repeat(5000)),
        ),
        message("offer", "\"ID\":1"),
        "7".into(),
        "{".into(),
        "\"\u{0}".into(),
    ];
    let others = [
        message("accept", r#""ID":1,"item":"x","price":1,"decision":1"#),
        offer(&"1".repeat(20_000)),
        format!(
            "7,{},{}",
            offer("5.0"),
            offer("5").replace("\"x\"", "\"y\"")
        ),
    ];
    for text in malformed.iter().chain(&others) {
        seller
            .send_to(format!("[{text}]").as_bytes(), ("127.0.0.1", port))
            .unwrap();
    }
    assert!(receive(&seller).contains(r#""EBusiness/accept","payload":{"ID":5,"item":"x""#));
    buyer.expect("[buyer] integrity");
    let output = buyer.signal("TERM");
    let names = [
        "dropped malformed",
        "dropped out of role",
        "dropped oversized",
        "dropped unsendable",
        "enactments held",
    ];
    assert_eq!(
        names.map(|name| stat(&output, name)),
        [malformed.len() as u64 + 1, 1, 1, 1, 1],
        "{output}"
    );
    assert!(
        output.contains("9007199254740993 cannot be kept exactly") && !output.contains('\u{1b}'),
        "{output}"
    );
}

#[test]
fn fresh_keys_do_not_repeat_after_a_restart_with_no_state() {
    let (buyer, address) = socket();
    let folder = trader(
        ("seller", socket().1),
        ("buyer", address),
        "!go. +!go <- !attempt(offer(_, 1, 1)); .stopMAS.",
        "",
    );
    let [first, second] = [(); 2].map(|()| (ragent(folder.path(), &["run"]), receive(&buyer)).1);
    assert!(
        first.contains("\"ID\":\"seller-") && first != second,
        "{first}"
    );
}

#[test]
fn mistakes_in_addresses_and_nodes_are_explained() {
    let ((_taken, port), free) = (socket(), socket().1);
    let folder = trader(("seller", port), ("buyer", free), "", "");
    let good = std::fs::read_to_string(folder.path().join("mas.toml")).unwrap();
    let nodes = |tables: &str| format!("{good}[nats]\nsystem = 'a'\n{tables}");
    for (manifest, expected) in [
        (good.clone(), "cannot listen on"),
        (
            good.replace("listen", "#"),
            "`seller` gets `refuse` from outside, but has no port",
        ),
        (
            good.replace(&format!("= {port}"), "= 70000"),
            "`70000` is no address",
        ),
        (good.replace("system", "#"), "this table needs a `system`"),
        (
            good.replace("[udp]\nsystem", "#"),
            "an address needs a [udp] table",
        ),
        (
            good.replace("address", "goals = 'go'\naddress"),
            "runs outside this project",
        ),
        (
            good.replace("listen", "count = 2\n#"),
            "several agents play Seller",
        ),
        (
            format!("{good}[nodes.a]\nagents = 'seller'"),
            "nodes need a [nats] table",
        ),
        (
            nodes("[nodes.a]\nagents = 'seler'"),
            "did you mean `seller`?",
        ),
        (nodes("[nodes.a]"), "`seller` is on no node"),
        (
            nodes("[nodes.a]\nagents = 'seller'\n[nodes.b]\nagents = 'seller'"),
            "already on the node `a`",
        ),
        (
            nodes("[nodes.'a.*']\nagents = 'seller'"),
            "cannot name a system or a node",
        ),
        (
            nodes("url = 'nats://me:hunter2@127.0.0.1:1'"),
            "holds a secret",
        ),
    ] {
        std::fs::write(folder.path().join("mas.toml"), manifest).unwrap();
        let ran = ragent(folder.path(), &["run"]);
        assert!(
            ran.status == 2 && ran.err.contains(expected) && !ran.err.contains("hunter2"),
            "{expected}: {ran:?}"
        );
    }
}

#[test]
#[ignore = "needs the Python package bspl; BSPL_PYTHON names its interpreter"]
fn ragent_trades_with_the_python_toolkit_in_either_role() {
    for own in ["seller", "buyer"] {
        let ports = [socket(), socket()].map(|(_, port)| port);
        let (buyer, seller) = (("buyer", ports[0]), ("seller", ports[1]));
        let (inside, outside) = if own == "buyer" {
            (buyer, seller)
        } else {
            (seller, buyer)
        };
        let source =
            std::fs::read_to_string(repository(&format!("benches/deployment/{own}.asl"))).unwrap();
        let folder = trader(
            inside,
            outside,
            &format!("total(500). stops.\n{source}"),
            "",
        );
        let start = |name: &str| {
            if name == own {
                return Process::ragent(folder.path(), &["run", "--stats"]);
            }
            let mut python =
                Command::new(std::env::var_os("BSPL_PYTHON").unwrap_or("python3".into()));
            python
                .current_dir(folder.path())
                .args(["benches/deployment/trader.py", PROTOCOL].map(repository));
            python
                .arg(name)
                .args([ports[0], ports[1], 500].map(|number| number.to_string()));
            Process::start(python)
        };
        let mut buyer = start("buyer");
        buyer.expect("ready");
        let (sold, bought) = (start("seller").end(0), buyer.end(0));
        assert!(
            sold.contains("sold 500") && bought.contains("bought 500"),
            "{sold}{bought}"
        );
        let ours = if own == "buyer" { bought } else { sold };
        assert_eq!(
            ["enactments complete", "violations", "dropped malformed"]
                .map(|name| stat(&ours, name)),
            [500, 0, 0]
        );
    }
}
