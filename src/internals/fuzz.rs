//! One function for each reader of outside bytes. Each says whether the bytes were accepted, and must not panic.
//!
//! Projects are read from memory, so that random input cannot reach the files of the machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::measured::Lone;
use crate::draw::page::Page;
use crate::draw::run::{Run, Selection};
use crate::draw::{self, Picture};
use crate::durable::fuzz as durable;
use crate::environment::changes_in;
use crate::hermes::Design;
use crate::net::fuzz as net;
use crate::project::Project;
use crate::scenario::Suite;
use crate::snapshot::{VERSION, Versioned};
use crate::sources::in_memory;
use crate::syntax::asl::{self, Options};
use crate::syntax::{Diagnostic, decode, has_errors};
use crate::term::{Sym, plan_text};
use crate::world::{
    Backend, Change, Clock, Environment, Moment, Origins, Output, Stimulus, Workers, World,
};

/// Every diagnostic must point at whole characters inside its source.
fn is_accepted(diagnostics: &[Diagnostic]) -> bool {
    for diagnostic in diagnostics {
        for (span, _) in &diagnostic.labels {
            assert!(
                span.source.text.get(span.range()).is_some(),
                "{} points nowhere",
                diagnostic.message
            );
        }
        assert!(!diagnostic.to_string().is_empty());
    }
    !has_errors(diagnostics)
}

/// Parses a program, and prints its plans.
pub fn agentspeak(bytes: &[u8]) -> bool {
    let Ok(source) = decode("a.asl", bytes) else {
        return false;
    };
    let (items, diagnostics) = asl::parse_program(&source, &Options::default());
    for item in &items {
        assert!(!matches!(item, asl::Item::Plan(plan) if plan_text(&plan.term).is_empty()));
    }
    is_accepted(&diagnostics)
}

/// Loads an agent, and runs it briefly under small limits.
pub fn agentspeak_run(bytes: &[u8]) -> bool {
    let mut project = Project::empty(&in_memory(&[("a.asl", bytes)]));
    for name in [
        "term_depth",
        "term_size",
        "goal_depth",
        "rule_depth",
        "query_steps",
        "intentions",
    ] {
        project
            .sources
            .limits
            .named(name)
            .into_iter()
            .for_each(|limit| *limit = 500);
    }
    Lone::load(bytes, project)
        .map(|mut lone| lone.run(400))
        .is_some()
}

/// In both formats. A picture may be refused as too large.
fn render(picture: &Picture) {
    assert!(!picture.mermaid().is_empty());
    assert!(
        picture
            .svg(draw::MOST_PARTS)
            .map_or(true, |svg| svg.ends_with("</svg>\n"))
    );
}

/// Applies every lint to the program of a seller, and draws its Hermes design.
pub fn check(bytes: &[u8]) -> bool {
    let files = in_memory(&[
        ("checked.toml", CHECKED.as_bytes()),
        ("checked.asl", bytes),
        ("empty.asl", b""),
        (SHOP[0].0, SHOP[0].1.as_bytes()),
    ]);
    let path = PathBuf::from("checked.toml");
    let findings = crate::check::check(&files, std::slice::from_ref(&path)).findings;
    if decode("input", bytes).is_ok_and(|source| source.text.contains("hermes")) {
        let world = Project::open(&files, &path, &mut Vec::new()).world(
            0,
            Clock::Virtual(0),
            &mut Vec::new(),
        );
        for (design, _) in world
            .agents()
            .take(1)
            .map(|agent| Design::read(agent.program()))
        {
            let mut graphs = crate::hermes::action_maps(&design, None);
            graphs.push(crate::hermes::goals(&design));
            render(&Picture::Graphs(graphs));
        }
    }
    is_accepted(
        &findings
            .into_iter()
            .map(|finding| finding.diagnostic)
            .collect::<Vec<_>>(),
    )
}

const CHECKED: &str = "protocols = ['shop.bspl']\n[agents.checked]\nroles = ['Seller']\n[agents.empty]\nroles = ['Buyer']";

/// Loads protocols, and verifies and draws the small ones.
pub fn bspl(bytes: &[u8]) -> bool {
    let Ok(source) = decode("p.bspl", bytes) else {
        return false;
    };
    let (protocols, mut diagnostics) = crate::protocol::load(&[source]);
    let loads = is_accepted(&diagnostics);
    for protocol in &protocols {
        if protocol.schemas.len() <= 4 {
            diagnostics.extend(crate::protocol::verify::verify(protocol).diagnostics(protocol));
            render(&Picture::Graphs(vec![draw::protocol::flow(protocol)]));
        }
    }
    is_accepted(&diagnostics);
    loads
}

/// Loads commitments over a purchase, applies their lints, and runs that purchase.
pub fn cupid(bytes: &[u8]) -> bool {
    let manifest = "protocols = ['p.bspl']\ncommitments = ['c.cupid']\nagents.a.roles = ['Seller', 'Buyer', 'Bank']";
    let agent = "!attempt(offer(1, pen, 2)). +offer(I, _, _) <- !attempt(accept(I, _, _, yes), payment(I, _, yes, 2, cash)).
        +payment(I, _, _, _, _) <- .wait(10); !attempt(shipment(I, _, _, _, sent)).";
    let files = in_memory(&[
        ("p.toml", manifest.as_bytes()),
        (
            "p.bspl",
            include_bytes!("../../protocols/ebusiness/iteration3.bspl"),
        ),
        ("c.cupid", bytes),
        ("a.asl", agent.as_bytes()),
    ]);
    let findings = crate::check::check(&files, &["p.toml".into()]).findings;
    if !is_accepted(&Vec::from_iter(
        findings.into_iter().map(|it| it.diagnostic),
    )) {
        return false;
    }
    let project = Project::open(&files, Path::new("p.toml"), &mut Vec::new());
    let (mut world, mut workers) = (
        project.world(0, Clock::Virtual(0), &mut Vec::new()),
        Workers::new(1),
    );
    for _ in 0..20 {
        let due = world.next_timer().filter(|_| !world.is_busy());
        world.clock_mut().advance_to(due.unwrap_or(0));
        world.round(&mut workers, 100);
    }
    true
}

/// Loads a Jason project.
pub fn mas2j(bytes: &[u8]) -> bool {
    project("p.mas2j", bytes)
}

/// Loads a JaCaMo project, with empty programs.
pub fn jcm(bytes: &[u8]) -> bool {
    project("p.jcm", bytes)
}

/// Loads a `mas.toml`.
pub fn mas_toml(bytes: &[u8]) -> bool {
    project("p.toml", bytes)
}

/// The agents get empty programs, and no child process starts.
fn project(name: &str, bytes: &[u8]) -> bool {
    let mut diagnostics = Vec::new();
    let files = in_memory(&[(name, bytes), ("empty.asl", b"")]);
    let mut project = Project::open(&files, Path::new(name), &mut diagnostics);
    for group in &mut project.groups {
        group.sources = vec![group.name.clone()];
        group.sources[0].text = "empty.asl".into();
    }
    project.suppliers.clear();
    project.sources.limits.agents = 50;
    project.world(0, Clock::Virtual(0), &mut diagnostics);
    is_accepted(&diagnostics)
}

/// Reads the tests of a scenario file.
pub fn scenario(bytes: &[u8]) -> bool {
    let mut diagnostics = Vec::new();
    let files = in_memory(&[
        ("t.scenario", bytes),
        ("mas.toml", b"[agents.empty]"),
        ("empty.asl", b""),
    ]);
    Suite::open(&files, Path::new("t.scenario"), &mut diagnostics);
    is_accepted(&diagnostics)
}

/// Reads a trace, and draws it in every way.
pub fn trace(bytes: &[u8]) -> bool {
    let (mut run, mut page) = (Run::new("run"), Page::new("run"));
    let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    std::fs::write(&file, bytes).expect("the temporary folder is writable");
    let read = crate::trace::read(file.path(), |record| {
        run.take(&record);
        page.take(record);
    });
    if read.is_ok() {
        assert!(!page.html().is_empty());
        if let Ok(picture) = run.sequence_diagram(
            &Selection {
                agents: &[],
                enactment: None,
            },
            200,
        ) {
            render(&picture);
        }
        draw::contacts::draw(
            &run,
            &Selection {
                agents: &[],
                enactment: None,
            },
        )
        .iter()
        .for_each(render);
    }
    read.is_ok()
}

/// Good input for [`trace`].
pub const SAMPLE_TRACE: &str = r#"{"format":"ragent-trace","version":1}
{"time":0,"agent":"a","event":"start","roles":["P.R"]}
{"time":1,"agent":"a","event":"push","intention":1,"depth":0,"trigger":"+!g","plan":null}
{"time":1,"agent":"a","event":"send","to":"b","id":1,"content":"m(1)","enactment":"p(1)"}
{"time":2,"agent":"b","event":"receive","from":"a","id":1,"content":"m(1)"}
{"time":2,"agent":"b","event":"believe","belief":"m(1)","annotations":["source(a)"]}
{"time":3,"agent":"a","event":"pop","intention":1,"depth":0}
"#;

const SHOP: &[(&str, &str)] = &[
    ("shop.bspl", include_str!("../../protocols/ebusiness/iteration1.bspl")),
    (
        "seller.asl",
        "cheap(P) :- P < 20. !open.
        +!open <- !attempt(offer(1, book, 10)); .set.create(S); .set.add(S, a); !rest(S).
        +!rest(S) <- +resting; (.wait(9000) |&| .wait(never)); .print(S).
        +enabled(shipment[id(I)]) : payment[id(I)] <- !attempt(shipment[id(I), status(shipped)]).
        +note(X)[source(A)] <- .print(X); .send(A, tell, X).",
    ),
    (
        "buyer.asl",
        "+enabled(accept[id(I)]) <- !attempt(accept[id(I), decision(yes)]).
        +enabled(payment[id(I)]) <- !attempt(payment[id(I), amount_c(10)]);
            .send(seller, tell, note([1.5, \"é\" | T])[k(X + 1)]); .send(seller, askOne, cheap(3), Answer).",
    ),
    (
        "shop.toml",
        "protocols = ['shop.bspl']\n[agents.seller]\nroles = ['Seller']\n[agents.buyer]\nroles = ['Buyer']",
    ),
];

/// A seller and a buyer, who have not begun.
fn shop() -> World {
    thread_local! {
        static WORLD: World = {
            let mut diagnostics = Vec::new();
            let project = Project::open(&in_memory(SHOP), Path::new("shop.toml"), &mut diagnostics);
            let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
            assert!(is_accepted(&diagnostics), "{diagnostics:?}");
            world
        };
    }
    WORLD.with(World::clone)
}

fn run_briefly(world: &mut World) {
    let mut workers = Workers::new(1);
    (0..6).for_each(|_| world.round(&mut workers, 50));
}

/// The seller has made its offer, and the buyer is in another process.
fn lone_seller() -> World {
    let mut world = shop();
    world.send_away(&Sym::new("buyer"));
    run_briefly(&mut world);
    world
}

/// Takes a UDP datagram from an outside agent, and lets its receiver run.
pub fn datagram(bytes: &[u8]) -> bool {
    let (mut world, read_terms) = (lone_seller(), bytes.len().is_multiple_of(2));
    let is_taken = net::take_datagram(
        bytes,
        Sym::new("buyer"),
        Sym::new("seller"),
        read_terms,
        &mut world,
    );
    run_briefly(&mut world);
    is_taken
}

/// Takes a message from another node, and lets its receiver run.
pub fn envelope(bytes: &[u8]) -> bool {
    let mut world = lone_seller();
    let is_taken = net::take_envelope(bytes, &mut world);
    run_briefly(&mut world);
    is_taken
}

/// Reads the bytes, in each format, as the commits of a state directory and as an agent that moves.
/// Whatever is accepted then runs.
pub fn state(bytes: &[u8]) -> bool {
    let mut is_accepted = false;
    for version in 1..=VERSION {
        for restore in [durable::restore_log, durable::unpack_agent] {
            let mut world = shop();
            if restore(version, bytes, &mut world) {
                is_accepted = true;
                run_briefly(&mut world);
            }
        }
    }
    is_accepted
}

/// An environment that has said all it will.
struct Spoken(Vec<Change>);

impl Backend for Spoken {
    fn send(&mut self, _: Stimulus) {}

    fn receive(
        &mut self,
        _: Moment,
        _: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        changes.append(&mut self.0);
        Ok(())
    }

    fn is_working(&self) -> bool {
        false
    }

    fn is_spontaneous(&self) -> bool {
        false
    }
}

/// Takes the lines of an environment's process, and lets the agents run.
pub fn child(bytes: &[u8]) -> bool {
    let changes: Result<Vec<_>, _> = String::from_utf8_lossy(bytes)
        .lines()
        .map(changes_in)
        .collect();
    let Ok(changes) = changes else { return false };
    let mut world = shop();
    Environment::start(
        Box::new(Spoken(changes.into_iter().flatten().collect())),
        &mut world,
    );
    run_briefly(&mut world);
    true
}

/// Good input for [`child`].
pub const SAMPLE_CHILD: &str = r#"{"type":"percepts","agent":"seller","percepts":["note(1 + 2)",{"name":"~at","args":[1.5,"é",[true],{"text":"a & b"}],"annots":[{"name":"k"}]}]}
{"type":"percepts","percepts":["never"]}
{"type":"done","id":1,"error":"no"}
{"type":"wake_after","ms":2.5}
{"type":"print","text":"hi"}
{"type":"batch","lines":[{"type":"change","agents":["seller"],"add":["a(1)"],"remove":["note(3)"]},{"type":"done","ids":[2],"values":[1]}]}
{"type":"wake_at","ms":9,"token":1}
{"type":"bridge","line":{"does":{"believe":{"agent":"seller","belief":{"text":"b(X)[k]"}}}}}
{"type":"ready"}
{"type":"stop","status":3}
"#;

/// Good input for [`datagram`].
pub const SAMPLE_DATAGRAM: &str = r#"[{"schema":"EBusiness/accept","payload":{"ID":1,"item":"book","price":10,"decision":{"a":[true,"f(x)",2.5e0]}},"meta":{"system":"s"}}]"#;

/// Good input for [`envelope`]: all that the buyer sends.
pub fn sample_envelope() -> Vec<u8> {
    let mail = |world: &mut World| -> Vec<_> {
        let letter = |output| {
            if let Output::Mail(letter) = output {
                Some(letter)
            } else {
                None
            }
        };
        world
            .take_outputs()
            .into_iter()
            .filter_map(letter)
            .collect()
    };
    let mut world = shop();
    world.send_away(&Sym::new("seller"));
    mail(&mut lone_seller())
        .into_iter()
        .for_each(|offer| drop(world.deliver(offer)));
    run_briefly(&mut world);
    net::envelope_of(mail(&mut world), &world)
}

/// Good input for [`state`].
pub fn sample_state() -> Vec<u8> {
    durable::log_of(shop(), run_briefly)
}

/// More good input for [`state`]: the log in this folder, if it holds a state of any format.
pub fn stored_state(folder: &Path) -> Option<Vec<u8>> {
    durable::log_in(folder)
}

/// An agent in the middle of its work, packed for another node.
pub(super) fn packed_agent() -> Versioned {
    let packed = Origins::of(&shop()).pack(&Sym::new("seller"), &mut lone_seller());
    packed.expect("the seller is there")
}

/// More good input for [`state`]: a packed agent, without its checksum.
pub fn sample_agent() -> Vec<u8> {
    let mut bytes = packed_agent().bytes;
    bytes.truncate(bytes.len() - size_of::<u32>());
    bytes
}
