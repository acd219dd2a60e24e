//! What users are told, whole, beside the files that caused it.
//!
//! The snapshots are in `snapshots`. After changing a message, run these tests with `INSTA_UPDATE=always` and read the diff.

use crate::support::{project, ragent};

const SALE: (&str, &str) = (
    "sale.bspl",
    "Sale {
  roles Seller, Buyer
  parameters out id key, out price, out done
  Seller -> Buyer: offer[out id key, out price]
  Buyer -> Seller: accept[in id key, in price, out done]
}",
);

const MARKET: (&str, &str) = (
    "mas.toml",
    "protocols = [\"sale.bspl\"]
[agents.seller]
roles = [\"Seller\"]
[agents.buyer]
roles = [\"Buyer\"]",
);

/// Compares the files, the command and all that it prints with the snapshot of this name.
fn assert_says(name: &str, command: &str, files: &[(&str, &str)]) {
    let args: Vec<&str> = command.split(' ').collect();
    let ran = ragent(project(files).path(), &args);
    let sources: String = files
        .iter()
        .map(|(file, text)| format!("----- {file}\n{text}\n"))
        .collect();
    let shown = format!(
        "{sources}----- ragent {command} (status {})\n{}{}",
        ran.status, ran.out, ran.err
    );
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, shown);
    });
}

/// A test for each case, so that one changed message does not hide the others.
macro_rules! cases {
    ($($name:ident: $command:literal, $files:expr;)*) => {
        $(
            #[test]
            fn $name() {
                assert_says(stringify!($name), $command, &$files);
            }
        )*
    };
}

cases! {
    load_missing_period: "run a.asl", [("a.asl", "+!a <- .print(1)\n+!b <- .print(2).")];
    load_unclosed_bracket: "run a.asl", [("a.asl", "price(book, [10, 12).")];
    load_unknown_action: "run a.asl", [("a.asl", "!go.\n+!go <- .pritn(hello).")];
    load_missing_include: "run a.asl", [("a.asl", "{ include(\"plans.asl\") }")];
    load_unknown_setting: "run mas.toml", [("mas.toml", "[agents.a]\nsorce = \"a.asl\""), ("a.asl", "")];
    load_empty_source: "run mas.toml", [("mas.toml", "[agents.a]\nsource = []"), ("a.asl", "")];
    load_unknown_role: "run mas.toml", [
        ("mas.toml", "protocols = [\"sale.bspl\"]\n[agents.a]\nroles = [\"Seler\"]"),
        SALE,
        ("a.asl", ""),
    ];

    run_test_goal_with_wrong_arithmetic: "run a.asl", [("a.asl", "p(1).\n!go(a).\n+!go(A) <- ?p(1 / A).")];

    protocol_syntax: "verify p.bspl", [
        ("p.bspl", "P {\n  roles A, B\n  parameters out id key\n  A -> B: m[out id key\n}"),
    ];
    protocol_undeclared_role: "verify p.bspl", [
        ("p.bspl", "P {\n  roles Buyer, Seller\n  parameters out id key\n  Buyer -> Seler: m[out id key]\n}"),
    ];
    protocol_unsafe: "verify p.bspl", [(
        "p.bspl",
        "P {\n  roles A, B\n  parameters out id key, out x\n  A -> B: start[out id key]\n  \
         A -> B: mine[in id key, out x]\n  B -> A: yours[in id key, out x]\n}",
    )];
    protocol_not_live: "verify p.bspl", [(
        "p.bspl",
        "P {\n  roles A, B, C\n  parameters out id key, out x\n  A -> B: start[out id key]\n  \
         C -> A: finish[in id key, out x]\n}",
    )];

    lint_no_plan: "check a.asl", [("a.asl", "!gret(bob).\n+!greet(Name) <- .print(Name).")];
    lint_unbound: "check a.asl", [("a.asl", "+!total <- for (price(P)) { .print(P) }; .print(P + 1).")];
    lint_typo: "check a.asl", [("a.asl", "+!buy(Amount) : stock(Amuont) <- .print(Amount).")];
    lint_hidden_plan: "check a.asl", [("a.asl", "+!go(_) <- .print(any).\n+!go(home) <- .print(home).")];
    lint_wrong_role: "check mas.toml", [
        MARKET,
        SALE,
        ("seller.asl", "!attempt(offer(1, 10))."),
        ("buyer.asl", "+offer(Id, Price) <- !attempt(accept(Id, Price, yes)); !attempt(offer(2, 5))."),
    ];

    run_no_applicable_plan: "run a.asl", [("a.asl", "!go.\n+!go <- !pay(5).\n+!pay(N) : N > 10 <- .print(N).")];
    run_no_applicable_plan_of_many: "run a.asl", [("a.asl", "price(tea, 3). stock(tea, 1). busy(bob).\n!order(tea, 2).
+!order(Item, N) : price(Item, P) & stock(Item, S) & S >= N <- .print(P).
+!order(coffee, _).
+!order(_, _) : not busy(Who) & open.
+!order(Item, _) : .my_name(Me) & supplier(Me, Item).
+!order(_, _) : .print(once) & false.")];
    run_no_applicable_failure_plan: "run a.asl", [("a.asl", "price(tea, 3).\n!go.\n+!go <- .fail.\n-!go : price(coffee, _).")];
    run_no_applicable_subplan: "run a.asl", [("a.asl", "!go(3).\n+!go(N) <- !in. { +!in : N > 4. }")];
    run_failed_test: "run a.asl", [("a.asl", "!go.\n+!go <- ?price(book, P); .print(P).")];
    run_bad_arithmetic: "run a.asl", [("a.asl", "!half(ten).\n+!half(N) <- X = N / 2; .print(X).")];
    run_wrong_argument: "run a.asl", [("a.asl", "!go.\n+!go <- .nth(first, [a, b], X); .print(X).")];
    run_message_not_enabled: "run mas.toml", [
        MARKET,
        SALE,
        ("seller.asl", "!attempt(offer(1, 10))."),
        ("buyer.asl", "+offer(Id, _) <- !attempt(accept(Id, 8, yes))."),
    ];
}
