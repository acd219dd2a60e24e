//! Refusals, role bindings and retiring, on small protocols.

use std::sync::Arc;

use super::party::{Party, fingerprint, parties};
use crate::protocol::adapter::journal::Record;
use crate::protocol::adapter::*;
use crate::protocol::tests::protocol;
use crate::term::{Sym, Term};

fn shop() -> [Party; 3] {
    parties(&protocol(include_str!(
        "../../../../protocols/ebusiness/iteration1.bspl"
    )))
    .try_into()
    .ok()
    .unwrap()
}

#[test]
fn a_refusal_gives_the_first_reason_and_names_the_parameter() {
    let [mut buyer, mut seller, _] = shop();
    let offer = seller.send("offer a book ten @a0");
    assert_eq!(buyer.receive("a1", &offer), Reception::Accepted);
    for (texts, expected) in [
        (
            &["payment a _ _ ten"][..],
            "not_enabled: cannot send payment: `decision` is not known yet; it comes with refuse or accept or shipment",
        ),
        (
            &["accept a _ nine yes"],
            "not_enabled: cannot send accept: `price` is known to be ten, not nine",
        ),
        (
            &["accept a _ _ _", "accept b _ _ yes"],
            "not_enabled: cannot send accept: no message with `id` b is known",
        ),
        (
            &["payment _ _ _ ten"],
            "not_enabled: cannot send payment: it is not enabled for any `id`",
        ),
        (
            &["offer c pen one"],
            "not_enabled: cannot send offer: it is sent by the role seller, which a0 does not play",
        ),
        (
            &["accept a _ _ _ @extra"],
            "unbound_parameter: cannot send accept: `decision` has no value",
        ),
        (
            &["accept a _ _ yes @extra"],
            "unknown_receiver: cannot send accept: the role seller is bound to a1, not extra",
        ),
        (
            &["accept a _ _ yes", "refuse a _ _ no end why"],
            "conflict: cannot send refuse: `decision` is already bound by accept in the same attempt",
        ),
    ] {
        assert_eq!(buyer.refusal(texts), expected);
    }
    assert!(
        seller
            .refusal(&["offer a pen one"])
            .ends_with("`id` a is already used by offer")
    );
    assert!(
        seller
            .refusal(&["offer b pen one"])
            .contains("several agents play the role buyer")
    );
    assert!(
        seller
            .refusal(&["offer b pen one @a1"])
            .ends_with("a1 does not play the role buyer")
    );
    assert!(
        seller
            .refusal(&["offer b pen one @a0", "offer b pen one @a0"])
            .starts_with("conflict")
    );
}

#[test]
fn a_reception_is_refused_for_its_values_its_sender_or_its_shape() {
    let [mut buyer, mut seller, mut extra] = shop();
    let offer = seller.send("offer a book ten @a0");
    buyer.receive("a1", &offer);
    let before = fingerprint(&buyer.state);
    let edited = |edit: fn(&mut Message)| {
        let mut message = Message::clone(&offer);
        edit(&mut message);
        Arc::new(message)
    };
    for (from, message, expected) in [
        (
            "a1",
            edited(|message| {
                message.values.0 = message
                    .values
                    .0
                    .edited(|it| it.args[2] = Term::atom("nine"))
            }),
            Violation::Integrity,
        ),
        (
            "extra",
            extra.send("offer a book ten @a0"),
            Violation::WrongSender,
        ),
        ("stranger", offer.clone(), Violation::WrongSender),
        (
            "a1",
            seller.send("offer b book ten @extra"),
            Violation::Malformed,
        ),
        (
            "a1",
            edited(|message| message.values.0 = message.values.0.edited(|it| it.args.truncate(1))),
            Violation::Malformed,
        ),
        (
            "a1",
            edited(|message| message.schema = 99),
            Violation::Malformed,
        ),
    ] {
        assert!(
            matches!(buyer.receive(from, &message), Reception::Refused(why, _) if why == expected)
        );
    }
    assert_eq!(buyer.receive("a1", &offer), Reception::Duplicate);
    assert_eq!(fingerprint(&buyer.state), before);
    // It plays both roles, but is not the buyer of its own offer.
    assert!(
        extra
            .refusal(&["accept a _ _ yes"])
            .ends_with("the role buyer is bound to a0 in this enactment")
    );
    assert_eq!(extra.changes, [Change::Enabled(0, Key::default())]);
}

#[test]
fn a_role_bound_under_a_sub_key_stays_open_for_the_parent() {
    let text = "Call { role Bidder, Host parameter out ID key, out winner
        Host -> Host: open[out ID]
        Host -> Bidder: call[in ID, out bid key]
        Host -> Bidder: award[in ID, out winner]
        Host -> Bidder: thank[in ID, in bid key, in winner] }";
    let host = &mut parties(&protocol(text))[1];
    let open = host.send("open x");
    assert_eq!(
        (host.receive("a1", &open), host.receive("a1", &open)),
        (Reception::Accepted, Reception::Duplicate)
    );
    host.send("call x one @a0");
    host.send("call x two @extra");
    assert!(
        host.refusal(&["award x one"])
            .starts_with("unknown_receiver")
    );
    host.send("award x one @a0");
    assert_eq!(
        host.send("thank x two _").agent(0),
        Some(&Sym::new("extra"))
    );
    assert_eq!(host.send("call x three").agent(0), Some(&Sym::new("a0")));
}

#[test]
fn a_retired_enactment_leaves_only_its_key() {
    let [mut buyer, mut seller, _] = shop();
    let offers = ["offer a book ten @a0", "offer b pen one @a0"].map(|offer| seller.send(offer));
    offers
        .iter()
        .for_each(|offer| drop(buyer.receive("a1", offer)));
    let earlier = buyer.state.clone();
    let key = buyer.adapter.enactment(&[Term::atom("a")]).unwrap();
    buyer.state.retire(&buyer.adapter, &key);
    seller.state.retire(&seller.adapter, &key);
    assert_eq!(buyer.state.records_since(&earlier), [Record::Retired(key)]);
    assert_eq!(buyer.receive("a1", &offers[0]), Reception::Duplicate);
    assert_eq!(
        buyer
            .state
            .observed(&buyer.adapter, 0, &[None, None, None], None)
            .count(),
        1
    );
    assert_eq!(
        buyer
            .state
            .enabled(&buyer.adapter, 2, &[None, None, None, None], None)
            .count(),
        1
    );
    assert!(
        seller
            .refusal(&["offer a lamp two @a0"])
            .ends_with("its enactment has been retired")
    );
}
