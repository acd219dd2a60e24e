//! `ragent check` on agents that play roles.

use crate::check::findings;

const SHOP: &str = "Shop {
  roles Buyer, Seller
  parameters out ID key, out item, out price, out status
  private decision, refused
  Seller -> Buyer: offer[out ID key, out item, out price]
  Buyer -> Seller: refuse[in ID key, out decision, out status, out refused]
  Buyer -> Seller: accept[in ID key, in item, in price, out decision]
  Seller -> Buyer: ship[in ID key, in item, in decision, out status, nil refused]
}";
const PROJECT: &str = "protocols = [\"p.bspl\"]\n[agents.seller]\nroles = [\"Seller\"]\n[agents.buyer]\nroles = [\"Buyer\"]";
const SELLER: &str = "+!sell <- !attempt(offer(_, book, 10)).
+accept(Id, Item, Price, _) <- .print(Item, Price); !enact(ship[id(Id)]).
+!complete(ship[status(S)]) <- S = sent.
";
const BUYER: &str =
    "+enabled(accept(Id, _, Price, out)) : Price < 20 <- !attempt(accept(Id, _, _, yes)).
+enabled(refuse[id(Id)]) <- !attempt(refuse(Id, no, refused, true)).
+ship(Id, Item, _, _) <- .print(Id, Item).
";

fn shop(protocol: &str, project: &str, seller: &str) -> Vec<String> {
    findings(
        &[
            ("p.bspl", protocol),
            ("mas.toml", project),
            ("seller.asl", seller),
            ("buyer.asl", BUYER),
        ],
        ".",
    )
}

#[test]
fn each_mistake_gets_its_one_warning() {
    let cases = [
        ("+!a <- !attempt(offer(_, book)).", "message-shape"),
        ("+accept(Id) <- .print(Id).", "message-shape"),
        (
            "+!a : accept(_, Price, Item, _) <- .print(Item, Price).",
            "message-shape",
        ),
        ("+enabled(ship(_, out, _, out)).", "message-shape"),
        ("+completed(shop(_, _)).", "message-shape"),
        ("+accept[prise(_)].", "error"),
        ("+!a <- !attempt(ofer(_, book, 1)).", "unknown-message"),
        ("+acept(_, _, _, _).", "unknown-message"),
        ("+enabled(refund[id(_)]).", "unknown-message"),
        ("+!a <- !attempt(accept(1, _, _, yes)).", "wrong-role"),
        ("+!a : offer(_, _, _).", "wrong-role"),
        ("+!a <- !attempt(offer[item(book)]).", "unbound-out"),
        ("+!a <- !enact(offer(_, book, out)).", "unbound-out"),
        (
            "+!a <- !complete(offer(I, book, P)); !attempt(offer(I, book, P)).",
            "unbound-out",
        ),
        (
            "+enabled(ship(I, _, _, S)) <- !attempt(ship(I, _, _, S)).",
            "unbound-out",
        ),
    ];
    for (plan, lint) in cases {
        assert_eq!(
            shop(SHOP, PROJECT, &format!("{SELLER}{plan}")),
            [format!("seller.asl:4 {lint}")],
            "{plan}"
        );
    }
}

#[test]
fn right_uses_get_no_warning() {
    let cases = [
        "",
        "+!complete(ship[id(I)]) <- .print(I). +!complete(ship[id(I)]) <- .print(I, I).",
        "enabled(light(1)). +!a : enabled(light(_)) <- !complete(order(7)). +!complete(order(_)).",
        "offer(cheap). +!a : offer(X) <- .print(X); +shipped(X).",
        "+!a : enabled(M) <- !enact(M).",
        "+!a(I) <- !attempt(ship(I, Item, _, sent(Item))).",
        "+!a(I) <- !complete(ship(I, _, _, S)); !attempt(ship(I, _, _, S)).",
        "+!a : sent(offer[id(I)]) & in_stock(I, _, _, _) <- !resend(offer[id(I)]). in_stock(1, 2, 3, 4).",
    ];
    for plan in cases {
        assert_eq!(
            shop(SHOP, PROJECT, &format!("{SELLER}{plan}")),
            [""; 0],
            "{plan}"
        );
    }
}

#[test]
fn what_keeps_an_enactment_from_completing_is_named() {
    assert_eq!(
        shop(SHOP, PROJECT, "+!sell <- !attempt(offer(_, book, 10))."),
        ["p.bspl:8 never-sent"]
    );
    assert_eq!(
        shop(SHOP, PROJECT, ""),
        ["p.bspl:5 never-sent", "p.bspl:8 never-sent"]
    );
    let alone = PROJECT.split("[agents.buyer]").next().unwrap();
    assert_eq!(shop(SHOP, alone, SELLER), ["p.bspl:2 unplayed-role"]);
}

#[test]
fn an_edit_of_the_protocol_points_at_each_plan_that_must_change() {
    let edited = |from: &str, to: &str| shop(&SHOP.replace(from, to), PROJECT, SELLER);
    assert_eq!(
        edited("in item, in price, out decision", "in item, out decision"),
        [
            "buyer.asl:1 message-shape",
            "buyer.asl:1 message-shape",
            "seller.asl:2 message-shape"
        ]
    );
    assert_eq!(
        edited("ship[", "deliver["),
        [
            "buyer.asl:3 unknown-message",
            "p.bspl:8 never-sent",
            "seller.asl:2 unknown-message",
            "seller.asl:3 unknown-message"
        ]
    );
}

/// Each agent sends whatever it can, and `count` of them play C.
fn casting(messages: &str, count: u32) -> Vec<String> {
    let private: Vec<_> = ["x", "y", "sub"]
        .into_iter()
        .filter(|name| messages.contains(&format!("out {name}")))
        .collect();
    let private = private.join(", ");
    let protocol = format!(
        "P {{\n roles A, B, C\n parameters out ID key, out done\n private {private}\n{messages}\n}}"
    );
    let agent = |role: &str, count| {
        format!(
            "[agents.{}]\nsource = \"any.asl\"\nroles = [\"{role}\"]\ncount = {count}\n",
            role.to_lowercase()
        )
    };
    let project = format!(
        "protocols = [\"p.bspl\"]\n{}{}{}",
        agent("A", 1),
        agent("B", 1),
        agent("C", count)
    );
    findings(
        &[
            ("p.bspl", &protocol),
            ("mas.toml", &project),
            ("any.asl", "+enabled(M) <- !enact(M)."),
        ],
        ".",
    )
}

#[test]
fn a_role_that_two_others_may_bind_is_a_race() {
    let start = "A -> B: start[out ID key]\n";
    let race = format!("{start}A -> C: left[in ID key, out x]\nB -> C: right[in ID key, out done]");
    assert_eq!(casting(&race, 2), ["p.bspl:7 role-race"]);
    assert_eq!(casting(&race, 1), [""; 0]);
    let told = format!(
        "{start}A -> C: left[in ID key, out x]\nA -> B: tell[in ID key, in x]\nB -> C: right[in ID key, in x, out done]"
    );
    assert_eq!(casting(&told, 2), [""; 0]);
    let exclusive = format!(
        "{start}A -> C: left[in ID key, out x, out done]\nA -> B: pass[in ID key, out y, nil x]\nB -> C: right[in ID key, in y, out done]"
    );
    assert_eq!(
        casting(
            &exclusive.replace("out x, out done", "out x, out done, nil y"),
            2
        ),
        [""; 0]
    );
}

#[test]
fn a_message_to_a_role_of_a_sub_key_needs_that_key() {
    let calls = "A -> B: start[out ID key]\nA -> C: call[in ID key, out sub key]\nC -> A: bid[in ID key, in sub key, out x]\n";
    assert_eq!(
        casting(&format!("{calls}A -> C: close[in ID key, out done]"), 2),
        ["p.bspl:8 sub-key-role"]
    );
    let each = format!(
        "{calls}A -> C: close[in ID key, in sub key, in x, out y]\nA -> B: end[in ID key, out done]"
    );
    assert_eq!(casting(&each, 2), [""; 0]);
}
