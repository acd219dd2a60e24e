use std::fs;
use std::path::Path;

use super::{Answer, verify};
use crate::protocol::tests::protocol;
use crate::protocol::{library, load};
use crate::syntax::{decode, has_errors};

fn answers(text: &str) -> (Option<bool>, Option<bool>) {
    let verdict = verify(&protocol(text));
    (verdict.safe.decided(), verdict.live.decided())
}

fn report(text: &str) -> String {
    let protocol = protocol(text);
    let describe = |diagnostic: &crate::syntax::Diagnostic| {
        let marks = diagnostic
            .labels
            .iter()
            .map(|(span, label)| format!("\n{}: {label}", span.line()));
        format!(
            "{}{}\n{}",
            diagnostic.message,
            marks.collect::<String>(),
            diagnostic.notes.join("\n")
        )
    };
    verify(&protocol)
        .diagnostics(&protocol)
        .iter()
        .map(describe)
        .collect()
}

#[test]
fn a_race_that_disables_the_last_message_is_not_live() {
    let text = "P { role A, B parameter out ID key, out done
        A -> B: start[out ID key]
        A -> B: m0[in ID key, out a]
        A -> B: m1[in ID key, out b, out done]
        B -> A: m2[in ID key, out b] }";
    assert!(report(text).ends_with(
        "P is not live: `done` may never be bound\n4: `m1` is ruled out once `b` is bound\na shortest trace:
  1. A sends start
  2. B receives start
  3. B sends m2
  4. A receives m2"
    ));
}

const OVERTAKING: &str = "trace:
  1. Seller sends offer
  2. Buyer receives offer
  3. Buyer sends refuse
  4. Buyer sends payment
  5. Seller receives payment
  6. Seller sends shipment";

#[test]
fn without_its_guard_a_payment_may_overtake_the_refusal() {
    let text =
        include_str!("../../../protocols/ebusiness/iteration1.bspl").replace(", nil refused]", "]");
    let report = report(&text);
    assert!(
        report.starts_with("EBusiness is not safe: `status` can be bound twice")
            && report.ends_with(OVERTAKING)
    );
}

#[test]
fn the_protocols_that_ship_are_safe_and_live() {
    let iterations = (1..=4)
        .map(|n| fs::read_to_string(format!("protocols/ebusiness/iteration{n}.bspl")).unwrap());
    for text in iterations.chain(library::sources().map(|source| source.text.clone())) {
        assert_eq!(report(&text), "");
    }
}

#[test]
fn sub_keys() {
    let with = |messages: &str| {
        answers(&format!(
            "P {{ role A, B parameter out ID key, out done\n A -> B: start[out ID]\n {messages} }}"
        ))
    };
    // A race between a key and its sub-key.
    let race =
        "A -> B: whole[in ID, out x, out done]\n B -> A: part[in ID, out n key, out x, nil done]";
    assert_eq!(with(race), (Some(false), Some(false)));
    // Only two different parts can be both left and right.
    let two_parts = "A -> B: left[in ID, out n key, out l]\n A -> B: right[in ID, out n key, out r]
        A -> B: end[in ID, out done]\n B -> A: both[in ID, in l, in r, out done]";
    assert_eq!(with(two_parts), (Some(false), Some(true)));
    // However many bids are turned down, another can be made.
    let haggling = "B -> A: bid[in ID, out n key]\n A -> B: no[in ID, in n key, out answer]
        A -> B: yes[in ID, in n key, out answer, out deal, out done]";
    assert_eq!(with(haggling), (Some(true), Some(true)));
    // Endless reminders do not hide that nothing completes.
    let nagging = "A -> B: remind[in ID, out n key]\n B -> A: quit[in ID, out q]\n B -> A: end[in ID, nil q, out done]";
    assert_eq!(with(nagging), (Some(true), Some(false)));
    let rounds =
        "B -> A: end[in ID, out n key, out done]\n A -> B: stop[in ID, out n key, out done]";
    assert_eq!(with(rounds), (None, Some(true)));
}

#[test]
fn a_message_is_stuck_on_a_parameter_with_several_values() {
    let tender = |close: &str| {
        format!(
            "Tender {{ roles Boss, Worker parameters out ID key, out done private bid key, won
            Boss -> Worker: open[out ID key]
            Boss -> Worker: offer[in ID key, out bid key, nil won]
            Boss -> Worker: award[in ID key, in bid key, out won]
            {close} }}"
        )
    };
    let stuck = report(&tender(
        "Boss -> Worker: close[in ID key, in won, out done]",
    ));
    assert!(
        stuck.contains("5: `close` cannot be sent once Boss knows several values of `won`"),
        "{stuck}"
    );
    assert_eq!(stuck.matches("Boss sends award").count(), 2, "{stuck}");
    let for_one_bid = tender("Boss -> Worker: close[in ID key, in bid key, in won, out done]");
    assert_eq!(answers(&for_one_bid), (Some(true), Some(true)));
}

#[test]
fn too_many_keys_are_undecided() {
    let keys: String = (0..12).map(|n| format!(", out k{n} key")).collect();
    let text =
        format!("P {{ role A parameter out ID key\n A -> A: a[out ID]\n A -> A: b[in ID{keys}] }}");
    assert!(report(&text).contains("more instances than the limit of 2000"));
}

#[test]
#[ignore = "reads the paper's listing from ../shared"]
fn the_papers_listing_is_unsafe_on_status() {
    let text = fs::read_to_string("../shared/bspl/cases/orpheus-pattern/ebusiness.bspl").unwrap();
    assert_eq!(answers(&text), (Some(false), Some(true)));
    assert!(
        report(&text).contains("`status` can be bound twice")
            && report(&text).ends_with(OVERTAKING)
    );
}

#[test]
#[ignore = "reads public protocols and their verdicts from ../shared"]
fn the_corpus_gets_its_known_verdicts() {
    let shared = Path::new("../shared/bspl");
    let mut reader = csv::ReaderBuilder::new();
    let table = reader
        .delimiter(b'\t')
        .quoting(false)
        .from_path(shared.join("verdicts.tsv"));
    let mut wrong = Vec::new();
    let rows: Vec<_> = table.unwrap().into_records().map(Result::unwrap).collect();
    for row in &rows {
        let [file, name, loads, safe, live, note] = row.iter().collect::<Vec<_>>()[..] else {
            panic!("{row:?}")
        };
        let source = decode(file, &fs::read(shared.join("corpus").join(file)).unwrap()).unwrap();
        let (protocols, diagnostics) = load(&[source]);
        if loads == "no" {
            let causes = [
                "no key",
                "no public key",
                "must adorn",
                "no message binds",
                "binds the public `in`",
            ];
            let is_explained = diagnostics
                .iter()
                .any(|d| d.is_error() && causes.iter().any(|cause| d.message.contains(cause)));
            assert!(
                is_explained || !note.starts_with("invalid"),
                "{file}: {diagnostics:#?}"
            );
            continue;
        }
        assert!(!has_errors(&diagnostics), "{file}: {diagnostics:#?}");
        let protocol = protocols
            .iter()
            .find(|protocol| protocol.name.written == name)
            .unwrap();
        // The table takes any known value as enough. In a run, two accepted proposals leave this arbitrator stuck.
        let live = if name == "MultiFlatArbitratedLoanNegotiation" {
            "no"
        } else {
            live
        };
        let verdict = verify(protocol);
        let cell = |answer: &Answer| {
            answer
                .decided()
                .map_or("-", |yes| if yes { "yes" } else { "no" })
        };
        if (cell(&verdict.safe), cell(&verdict.live)) != (safe, live) {
            wrong.extend(
                verdict
                    .diagnostics(protocol)
                    .iter()
                    .map(ToString::to_string)
                    .chain([format!("{row:?}")]),
            );
        }
    }
    assert!(rows.len() > 100 && wrong.is_empty(), "{}", wrong.join("\n"));
}
