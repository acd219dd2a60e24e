//! A built-in action or function with the wrong number of arguments.

use std::ops::RangeInclusive;

use super::code::{Unit, name_of};
use super::{Finding, Lint};
use crate::agent::actions::{self, describe_arities};
use crate::syntax::Diagnostic;
use crate::term::{Function, Kind, Term};

pub(super) fn check(unit: &Unit, findings: &mut Vec<Finding>) {
    for (call, span) in unit.calls() {
        let name = match call.kind() {
            Some(Kind::Function(function)) => function.text(),
            _ => name_of(call),
        };
        if let Some(action) = actions::find(name)
            && !action.arities.contains(&call.args().len())
        {
            let warning = wrong(name, &action.arities, call).at(span, "this call always fails");
            findings.push(
                Lint::WrongArity.found(warning.hint(format!("write {name}({})", action.usage))),
            );
        }
    }
    // With the right number of arguments, the parser would have made a function of it.
    unit.each_term(|term| {
        if term.is_internal_action()
            && actions::find(name_of(term)).is_none()
            && let Some(function) = Function::ALL
                .iter()
                .find(|function| function.text() == name_of(term))
            && let Some(span) = term.span()
        {
            let warning = wrong(function.text(), &function.arities(), term);
            findings.push(Lint::WrongArity.found(warning.at(span, "this has no value")));
        }
    });
}

fn wrong(name: &str, arities: &RangeInclusive<usize>, call: &Term) -> Diagnostic {
    let noun = if *arities == (1..=1) {
        "argument"
    } else {
        "arguments"
    };
    Diagnostic::warning(format!(
        "`{name}` takes {} {noun}, not {}",
        describe_arities(arities),
        call.args().len()
    ))
}
