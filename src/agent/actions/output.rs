//! Actions that print.

use super::arguments::{name, string};
use super::{Action, MANY, Outcome, YES, action};
use crate::agent::Effect;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::Term;

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".print Term, ...", 0..=MANY, "Prints `[agent]` and the terms, with nothing between them, on one line.",
        ".print(\"total: \", 1 + 2)",
        print),
    action(".println Term, ...", 0..=MANY, "The same as `.print`.",
        ".println(hello)",
        print),
    action(".printf Format, Term, ...", 1..=MANY, "Prints with a Java format: `%s %d %f %e %x %b %n %%`, with flags, width and precision.",
        ".printf(\"%-5s %6.2f\", tea, 2.5)",
        |run, args| {
            let line = super::printf::format(string(&args[0])?, &args[1..])?;
            run.print(line);
            YES
        }),
    action(".puts Text [, Result]", 1..=2, "Prints the text, or gives it back, with each `#{Term}` replaced by its value.",
        "N = 2; .puts(\"N is #{N}\", \"N is 2\")",
        puts),
    action(".log Level, Term, ...", 1..=MANY, "Prints, if `.verbose` lets the level through: `severe warning info config fine finer finest`.",
        ".log(info, \"started\")",
        log),
    action(".print_unifier", 0..=0, "Prints the variables of the current plan.",
        "X = 1; .print_unifier",
        |run, _| {
            let values = variables(run).into_iter().map(|(name, value)| format!("{name} = {value}"));
            let line = format!("{{{}}}", values.collect::<Vec<_>>().join(", "));
            run.print(line);
            YES
        }),
];

impl Run<'_> {
    pub(super) fn print(&mut self, line: String) {
        self.effects.push(Effect::Print(line));
    }

    /// A string without its quotes, and a set, queue or map with its contents.
    pub(super) fn write_for_people(&self, term: &Term, text: &mut String) {
        match self.contents(term) {
            Some(contents) => text.push_str(&contents.describe()),
            None => term.write_plain(text),
        }
    }
}

fn print(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let mut line = String::new();
    args.iter()
        .for_each(|arg| run.write_for_people(arg, &mut line));
    run.print(line);
    YES
}

fn log(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let needed = match name(&args[0])?.as_str() {
        "severe" | "warning" => 0,
        "info" => 1,
        "config" | "fine" | "finer" | "finest" => 2,
        _ => return Err(Error::expected("a level, such as `info`", &args[0])),
    };
    let verbosity = run
        .state
        .rare
        .as_ref()
        .and_then(|rare| rare.verbosity)
        .unwrap_or(1);
    if verbosity >= needed {
        print(run, &args[1..])
    } else {
        YES
    }
}

/// The bound variables of the plan whose step is running.
fn variables(run: &Run) -> Vec<(&'static str, Term)> {
    let frame = run
        .current
        .filter(|_| run.in_step)
        .and_then(|id| run.state.intentions[id].frames.last());
    let Some(frame) = frame else {
        return Vec::new();
    };
    let values = frame.variables(run.program.get(&frame.plan)).into_iter();
    values
        .map(|var| {
            (
                var.name().as_str(),
                run.bindings.resolve(&Term::Var(var), frame.base),
            )
        })
        .filter(|(_, value)| !value.is_var())
        .collect()
}

fn puts(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (mut rest, mut line, known) = (string(&args[0])?, String::new(), variables(run));
    while let Some((before, after)) = rest.split_once("#{")
        && let Some((written, after)) = after.split_once('}')
    {
        line.push_str(before);
        let parsed = run.parse_term(written)?;
        let base = run.bindings.allocate(parsed.var_count());
        parsed.each_var(|var| {
            if let Some((_, value)) = known.iter().find(|(name, _)| *name == var.name().as_str()) {
                run.bindings.bind(var.index() + base, value.clone());
            }
        });
        run.write_for_people(&run.bindings.resolve(&parsed, base), &mut line);
        rest = after;
    }
    line.push_str(rest);
    match args.get(1) {
        Some(result) => run.give(result, Term::string(line)),
        None => print(run, &[Term::string(line)]),
    }
}
