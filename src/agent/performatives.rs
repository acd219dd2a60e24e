//! The performatives that an agent understands without a plan for them.

/// Each with what it does.
pub(crate) const PERFORMATIVES: [(&str, &str); 10] = [
    (
        "tell",
        "The receiver adds the belief, with the sender as its source.",
    ),
    (
        "untell",
        "The receiver deletes the belief that the sender has told it.",
    ),
    ("achieve", "The receiver starts the goal."),
    ("unachieve", "The receiver drops the goal."),
    (
        "askOne",
        "The receiver answers with the first belief that matches, or with `false`.",
    ),
    (
        "askAll",
        "The receiver answers with a list of all beliefs that match.",
    ),
    ("tellHow", "The receiver adds the plan."),
    (
        "untellHow",
        "The receiver removes the plan with this label.",
    ),
    (
        "askHow",
        "The receiver answers with its plans for the trigger.",
    ),
    (
        "signal",
        "The receiver gets the event of a new belief, and does not keep the belief.",
    ),
];

pub(crate) fn is_performative(name: &str) -> bool {
    PERFORMATIVES.iter().any(|(own, _)| *own == name)
}
