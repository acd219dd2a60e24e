//! Actions on the interpreter itself.

use super::action::{Action, Done, MANY, Perform, YES, action};
use super::arguments::{number, string};
use super::context::{Call, Inspector};
use super::regex;
use crate::agent::effect::Effects;
use crate::agent::settings::Settings;
use crate::compile::Access;
use crate::query::Error;
use crate::term::{Term, names};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".fail Annotation, ...",
        0..=MANY,
        "Fails. The failure event carries the arguments as annotations.",
        "+{ +!try <- .fail(reason(tired)) }; +{ -!try[reason(tired)] }; !try",
        Perform::Pure(fail),
    ),
    action(
        ".perceive",
        0..=0,
        "Lets the environment's latest percepts in before the next step.",
        ".perceive",
        Perform::Outputs(perceive),
    ),
    action(
        ".list_files Folder [, Pattern], Files",
        2..=3,
        "Lists the files under a folder whose names match a regular expression.",
        ".list_files(\".\", \"helper.*\", [_])",
        Perform::Inspects(Access::Untracked, list_files),
    ),
    action(
        ".verbose Level",
        1..=1,
        "What `.log` shows: at 0 only warnings and worse, at 1 also `info`, at 2 everything.",
        ".verbose(2)",
        Perform::Sets(verbose),
    ),
    action(
        ".version Text",
        1..=1,
        "The version of ragent.",
        ".version(V); .string(V)",
        Perform::Pure(version),
    ),
];

fn fail(call: &mut Call, args: &[Term]) -> Done {
    let annots: Vec<Term> = call
        .bindings
        .export(&Term::list(args.to_vec()), 0)
        .items()
        .cloned()
        .collect();
    let given = annots
        .iter()
        .find_map(|annot| annot.args_of(&names::ERROR_MSG, 1)?.first()?.as_str());
    let id = if args.is_empty() {
        "ia_failed"
    } else {
        "internal_action"
    };
    let error = Error::new(id, given.unwrap_or_default());
    Err(Box::new(Error { annots, ..*error }))
}

fn perceive(_: &mut Call, _: &Inspector, effects: &mut Effects, _: &[Term]) -> Done {
    effects.yield_to_world();
    YES
}

fn list_files(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let pattern = regex::compile(&format!(
        "^(?:{})$",
        if args.len() == 3 {
            string(&args[1])?
        } else {
            ".*"
        }
    ))?;
    let mut matching = Vec::new();
    for path in agent.runtime.host.sources().list(&call.text(&args[0])?) {
        if regex::is_match(&pattern, path.rsplit('/').next().unwrap_or(&path))? {
            matching.push(Term::string(path));
        }
    }
    call.give(&args[args.len() - 1], Term::list(matching))
}

fn verbose(_: &mut Call, settings: &mut Settings, args: &[Term]) -> Done {
    settings.verbosity = Some(number(&args[0])? as u8);
    YES
}

fn version(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[0], Term::string(env!("CARGO_PKG_VERSION")))
}
