//! Generates programs that keep every kind of frame, wait and collection in use.

use proptest::prelude::*;
use proptest::sample::select;

const START: &str = "n(1). n(2). c(0). big(X) :- c(X) & X > 1.
    even(0). even(N) :- even(M) & N = M + 2.
    !start. +!start <- .set.create(S); .map.create(M); .queue.create(Q); +tools(S, M, Q);
        for (.range(I, 1, 70)) { .set.add(S, I); .map.put(M, I, I); }
        !!g(1, _); !!h(2); !!g(0, _); .wait(500); -+c(9); .print(S, M, Q).
    +!down(0, R) <- .wait(2); R = 0.
    +!down(N, R) <- !down(N - 1, Less); if (N mod 20 == 0) { .wait(1) } R = Less + N.
    +!leaf(X, Y) <- .wait(1); Y = f(X, _).
    +!tick(X) <- .print(tick(X)).
    -!g(X, Y)[error(E), code_line(L)] <- .wait(1); .print(failed(X, Y, E, L)).
    -!h(X)[error(E), code(C)] <- .print(failed(X, E, C)).\n";

const HEADS: &[&str] = &[
    "+!g(X, Y) : n(Z)",
    "+!g(X, f(Y)) : X > 0",
    "@[atomic] +!g(X, Y) : X > 1",
    "+!g(X, Y) : X < 1 <: big(_)",
    "+!h(X)",
    "+!h(X) : c(Z) <: c(9)",
    "+c(X) : X < 3",
];

const STEPS: &[&str] = &[
    ".print(X, Y, Z)",
    ".print(X, .count(n(_)) + .length([a, X]))",
    ".wait(1)",
    ".wait(.count(n(_)) * 2)",
    ".wait(big(Z), 30)",
    ".wait({ +n(Z) }, 7, _)",
    "Y = X * 2",
    "Z = [X, W | Y]",
    "?c(C); -+c(C + 1)",
    "+n(X + 3)",
    "-n(_)",
    "!leaf(X, Y)",
    "!leaf(.count(n(_)), Z)",
    "!leaf(X, _)[hard_deadline(0.5)]",
    "!down(70, R); .print(R)",
    "!!tick(X)",
    "Body = { .wait(1); .print(body(X)) }; Body",
    ".at(\"now +3 ms\", { +!tick(later) })",
    ".add_plan({ +!tick(T) <- .wait(1); .print(learnt(T)) }, self, begin)",
    "+{ big(7) :- n(_) }",
    "?tools(S, _, _); .set.remove(S, X); .set.add(S, s(X))",
    "?tools(_, M, _); .map.remove(M, X + 5, _); .map.put(M, X, changed)",
    "?tools(_, _, Q); .queue.add(Q, X)",
    ".random(D); .print(D)",
    ".send(a, askOne, c(_), Answer); .print(Answer)",
    ".suspend(h(_))",
    ".resume(h(_))",
    ".drop_intention(down(_, _))",
    ".fail",
    ".done",
    ".intention(_, _, Stack, current); .print(.length(Stack))",
];

/// `#` is the number of the plan, as equal sub-plans cannot be told apart once they are stored.
const SUBPLANS: &[&str] = &[
    "",
    "",
    "{ +!leaf(A, B) <- .wait(2); B = sub(A, X, #). }",
    "{ +!leaf(A, B) <- .wait(1); !mine(B); A < 2. +!mine(m(Z, #)). -!leaf(_, B) <- !mine(B). }",
    "{ +c(A) <- .wait(1); .print(sub(A, X, #)). +n(A) <- !leaf(A, #). }",
];

fn body() -> impl Strategy<Value = String> {
    let sequence = |step| {
        prop::collection::vec(step, 1..4)
            .prop_map(|steps: Vec<String>| steps.join("; "))
            .boxed()
    };
    let step = select(STEPS)
        .prop_map(String::from)
        .prop_recursive(3, 12, 3, move |step| {
            (0..8, sequence(step.clone()), sequence(step)).prop_map(|(kind, a, b)| match kind {
                0 => format!("if (X > 0) {{ {a} }} else {{ {b} }}"),
                1 => format!("if (n(3)) {{ {a} }}; {b}"),
                2 => format!(
                    "for (.range(I, 1, .length([a, b])) & V = v(I, _)) {{ {a}; .print(V) }}"
                ),
                3 => format!("while (c(K) & K < 3) {{ -+c(K + 1); {a} }}"),
                6 => {
                    format!("for (n(J) & (J < 3 | .member(U, [J, f(_)]))) {{ {a}; .print(J, U) }}")
                }
                7 => format!("for (even(E) & .random(F, 2)) {{ .print(E, F); {a}; E < 2 }}"),
                4 => format!("(({a}) |&| ({b}))"),
                _ => format!("(({a}) ||| ({b}))"),
            })
        });
    sequence(step.boxed())
}

pub(super) fn program() -> impl Strategy<Value = String> {
    let plan = (select(HEADS), body(), select(SUBPLANS)).prop_map(|(head, body, subplans)| {
        format!("{head} <- {body}; .print(end(X, Y)). {subplans}\n")
    });
    prop::collection::vec(plan, 3..7).prop_map(|plans| {
        let numbered = (0..)
            .zip(plans)
            .map(|(number, plan): (u8, String)| plan.replace('#', &number.to_string()));
        format!("{START}{}", String::from_iter(numbered))
    })
}
