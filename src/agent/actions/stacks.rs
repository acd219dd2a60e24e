//! The stack of an intention as a term, for `.intention` and `.current_intention`.

use super::arguments::source_url;
use super::context::{Call, Inspector};
use super::plans::with_url;
use crate::agent::intention::{Frame, Id, Intention, Status, append, named_variables};
use crate::compile::{Code, CodeTable};
use crate::term::{Bindings, Kind, Plan, Renaming, Slots, Sym, Term, names};

/// The frames as `im(Label, Trigger, Body, Variables)`, innermost first, with variables in the bindings.
pub(super) fn stack(call: &mut Call, agent: &Inspector, id: Id) -> Term {
    let (circumstance, code) = (&agent.state.circumstance, &agent.runtime.program.code);
    let mut frames = Vec::new();
    for id in circumstance.lineage(id) {
        let stepping = (agent.focus.stepping() == Some(id)).then_some(&call.bindings.slots);
        frames.extend(describe_frames(&circumstance[id], 0, code, stepping));
    }
    Term::list(frames.iter().map(|frame| call.bindings.import(frame)))
}

/// The plans from this depth up, innermost first and each free-standing, with those that have failed.
/// During a step, the slots of its frame are given apart.
pub(in crate::agent) fn describe_frames(
    intention: &Intention,
    from: usize,
    table: &CodeTable,
    stepping: Option<&Slots>,
) -> im::Vector<Term> {
    let (count, mut described) = (intention.frames.len(), im::Vector::new());
    for depth in (from..=count).rev() {
        if let Some(frame) = intention.frames.get(depth).filter(|frame| frame.is_plan()) {
            let is_top = depth + 1 == count;
            let slots = stepping.filter(|_| is_top).unwrap_or(&frame.slots);
            let step = if is_top && intention.status == Status::Ready {
                frame.next
            } else {
                frame.last
            };
            let bindings = Bindings::over(slots.clone());
            described.push_back(describe_frame(
                table.get(&frame.plan),
                frame,
                &bindings,
                step,
            ));
        }
        if let Some(failed) = intention.failure_at(depth) {
            append(&mut described, &failed.described);
        }
    }
    described
}

/// A list of `map("Name", Variable)` for the variables of a plan that are bound. It has the plan's base.
pub(in crate::agent) fn variables_of(plan: &Code, bindings: &Bindings, base: u32) -> Term {
    let bound =
        named_variables(plan).filter(|var| bindings.slots.get(var.index() + base).is_some());
    Term::list(bound.map(|var| {
        Term::structure(
            &Sym::new("map"),
            [Term::string(var.name().as_str()), Term::Var(var)],
        )
    }))
}

fn describe_frame(code: &Code, frame: &Frame, bindings: &Bindings, step: u32) -> Term {
    let span = code.term.span();
    let plan = with_url(&code.term);
    let label = plan
        .as_plan()
        .map(Plan::label)
        .filter(|label| label.is_literal())
        .map_or(Term::atom("subplan"), Term::clone);
    let label = label.with_more_annots([
        Term::structure(
            &names::CODE_LINE,
            [Term::from(span.map_or(0, |span| span.line()))],
        ),
        Term::structure(&names::CODE_SRC, [source_url(span)]),
    ]);
    let mut renaming = Renaming::default();
    let values = variables_of(code, bindings, frame.base);
    let values = bindings.export_with(&values, frame.base, &mut renaming);
    let label = bindings.export_with(&label, frame.base, &mut renaming);
    let trigger = bindings.export_with(&frame.trigger.to_term(), 0, &mut renaming);
    let written = &code.steps[step as usize].source;
    let mut body = bindings.export_with(written, frame.base, &mut renaming);
    // Two steps that differ only in their variables would otherwise be equal once those are bound.
    if let (Some(span), [first, _]) = (written.span(), body.args())
        && first.kind().is_some_and(Kind::is_code)
    {
        let first =
            first.with_more_annots([Term::structure(&names::CODE_LINE, [span.line().into()])]);
        body = body.edited(|body| body.args[0] = first);
    }
    if body.kind() != Some(Kind::Sequence) && body != Term::boolean(true) {
        body = Term::of_kind(Kind::Sequence, [body, Term::boolean(true)]);
    }
    let (trigger, body) = (trigger.in_braces(), body.in_braces());
    Term::structure(&Sym::new("im"), [label, trigger, body, values])
}
