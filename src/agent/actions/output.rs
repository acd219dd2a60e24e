//! Actions that print, or record a result.

use super::action::{Action, Done, MANY, Perform, YES, action};
use super::arguments::string;
use super::context::{Call, Inspector};
use super::printf;
use super::text::Text;
use crate::agent::effect::Effects;
use crate::agent::intention::named_variables;
use crate::agent::parse;
use crate::query::Error;
use crate::term::{Kind, Sym, Term};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".print Term, ...",
        0..=MANY,
        "Prints `[agent]` and the terms, with nothing between them, on one line.",
        ".print(\"total: \", 1 + 2)",
        Perform::Outputs(print),
    ),
    action(
        ".println Term, ...",
        0..=MANY,
        "The same as `.print`.",
        ".println(hello)",
        Perform::Outputs(print),
    ),
    action(
        ".printf Format, Term, ...",
        1..=MANY,
        "Prints with a Java format: `%s %d %f %e %g %x %b %n %%`, with flags, width and precision.",
        ".printf(\"%-5s %6.2f\", tea, 2.5)",
        Perform::Outputs(printf),
    ),
    action(
        ".puts Text [, Result]",
        1..=2,
        "Prints the text, or gives it back, with each `#{Term}` replaced by its value.",
        "N = 2; .puts(\"N is #{N}\", \"N is 2\")",
        Perform::Outputs(puts),
    ),
    action(
        ".log Level, Term, ...",
        1..=MANY,
        "Prints, if `.verbose` lets the level through: `severe warning info fine finer finest`. Any other counts as `info`.",
        ".log(info, \"started\")",
        Perform::Outputs(log),
    ),
    action(
        ".print_unifier",
        0..=0,
        "Prints each bound variable of the current plan, and then `done`.",
        "X = 1; .print_unifier",
        Perform::Outputs(print_unifier),
    ),
    action(
        ".record Result",
        1..=1,
        "Notes a result, such as `infected(12)`, for `ragent sweep`, Python and the trace.",
        ".record(infected(12))",
        Perform::Outputs(record),
    ),
];

fn record(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let result = (agent.state.collections).inline(call.bindings.export(&args[0], 0));
    if !result.is_literal() || !result.is_ground() {
        return Err(Error::expected("a literal without variables", &result));
    }
    call.check_size(result.size().into())?;
    effects.record(result);
    YES
}

fn print(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    effects.print(Text::build(call.limits, |line| {
        args.iter().try_for_each(|arg| {
            line.plain(arg, &agent.state.collections)?;
            line.push(if arg.is_open() { "<no-value>" } else { "" })
        })
    })?);
    YES
}

fn printf(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let (template, collections) = (string(&args[0])?, &agent.state.collections);
    effects.print(printf::format(
        template,
        &args[1..],
        collections,
        call.limits,
    )?);
    YES
}

fn puts(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let (mut rest, mut parts, known) = (string(&args[0])?, Vec::new(), variables(call, agent));
    while let Some((before, after)) = rest.split_once("#{")
        && let Some((written, after)) = after.split_once('}')
    {
        let parsed = parse::term(written, call.limits)?;
        let base = call.bindings.allocate(parsed.var_count());
        parsed.each_var(|var| {
            if let Some((_, value)) = known.iter().find(|(name, _)| *name == var.name().as_str()) {
                call.bindings.bind(var.index() + base, value.clone());
            }
        });
        parts.push((before, call.bindings.resolve(&parsed, base)));
        rest = after;
    }
    let line = Text::build(call.limits, |line| {
        for (before, value) in &parts {
            line.push(before)?;
            line.plain(value, &agent.state.collections)?;
        }
        line.push(rest)
    })?;
    match args.get(1) {
        Some(result) => call.give(result, Term::string(line)),
        None if agent.state.settings.verbosity == Some(0) => YES,
        None => print(call, agent, effects, &[Term::string(line)]),
    }
}

fn log(call: &mut Call, agent: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    let needed = match args[0].name().map_or("", Sym::as_str) {
        "severe" | "warning" => 0,
        "fine" | "finer" | "finest" => 2,
        _ => 1,
    };
    let verbosity = agent.state.settings.verbosity.unwrap_or(1);
    if verbosity >= needed {
        print(call, agent, effects, &args[1..])
    } else {
        YES
    }
}

fn print_unifier(call: &mut Call, agent: &Inspector, effects: &mut Effects, _: &[Term]) -> Done {
    for (name, value) in variables(call, agent) {
        let line = |line: &mut Text| line.write(|out| write!(out, "{name}={value}"));
        effects.print(Text::build(call.limits, line)?);
    }
    effects.print("done".into());
    YES
}

/// The bound variables of the plan or rule that has the call.
fn variables(call: &Call, agent: &Inspector) -> Vec<(&'static str, Term)> {
    let stepping = agent.focus.stepping();
    let frame = stepping.and_then(|id| agent.state.circumstance[id].frames.last());
    let (code, base) = match frame {
        // A formula that was held in a variable belongs to the plan that runs it.
        Some(frame) if !matches!(agent.within.0.term.kind(), Some(Kind::Plan | Kind::Rule)) => {
            (agent.runtime.program.code.get(&frame.plan), frame.base)
        }
        _ => agent.within,
    };
    named_variables(code)
        .map(|var| {
            (
                var.name().as_str(),
                call.bindings.resolve(&Term::Var(var), base),
            )
        })
        .filter(|(_, value)| !value.is_var())
        .collect()
}
