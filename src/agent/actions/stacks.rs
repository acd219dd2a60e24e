//! The stack of an intention as a term, for `.intention` and `.current_intention`.

use super::arguments::source_url;
use super::context::{Call, Inspector};
use crate::agent::intention::{Frame, Id, Status, named_variables};
use crate::compile::Code;
use crate::term::{Bindings, Kind, Plan, Renaming, Sym, Term, names};

/// The frames as `im(Label, Trigger, Body, Variables)`, innermost first, with variables in the bindings.
pub(super) fn stack(call: &mut Call, agent: &Inspector, id: Id) -> Term {
    let (circumstance, mut frames) = (&agent.state.circumstance, Vec::new());
    for id in circumstance.lineage(id) {
        let intention = &circumstance[id];
        for (above, frame) in intention
            .frames
            .iter()
            .rev()
            .enumerate()
            .filter(|(_, frame)| frame.is_plan())
        {
            // During a step, the slots of its frame are in the bindings.
            let is_stepping = above == 0 && agent.focus.stepping() == Some(id);
            let slots = if is_stepping {
                &call.bindings.slots
            } else {
                &frame.slots
            };
            let step = if above == 0 && intention.status == Status::Ready {
                frame.next
            } else {
                frame.last
            };
            let code = agent.runtime.program.code.get(&frame.plan);
            frames.push(describe_frame(
                code,
                frame,
                &Bindings::over(slots.clone()),
                step,
            ));
        }
    }
    Term::list(frames.iter().map(|frame| call.bindings.import(frame)))
}

fn describe_frame(code: &Code, frame: &Frame, bindings: &Bindings, step: u32) -> Term {
    let span = code.term.span();
    let label = code
        .term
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
    let mut values = Vec::new();
    for var in named_variables(code) {
        if bindings.slots.get(var.index() + frame.base).is_some() {
            let value = bindings.export_with(&Term::Var(var), frame.base, &mut renaming);
            values.push(Term::structure(
                &Sym::new("map"),
                [Term::string(var.name().as_str()), value],
            ));
        }
    }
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
    Term::structure(&Sym::new("im"), [label, trigger, body, Term::list(values)])
}
