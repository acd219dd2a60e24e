//! Actions on the society: agents, the directory, and the end of the run.

use std::fmt::{self, Write};

use super::action::{Action, Done, Perform, Requested, YES, action};
use super::arguments::{name, number};
use super::context::{Call, Inspector};
use super::java_order;
use super::text::Text;
use crate::agent::effect::{Effects, Request};
use crate::agent::enactment::roles_in_option;
use crate::agent::host::Micros;
use crate::compile::Access;
use crate::query::{Error, Fallible};
use crate::term::{Sym, Term, names};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".my_name Name",
        1..=1,
        "The agent's own name.",
        ".my_name(N); .atom(N)",
        Perform::Inspects(Access::Nothing, my_name),
    ),
    action(
        ".all_names Names",
        1..=1,
        "Lists the agents, oldest first. With a `.mas2j`, the order is Jason's.",
        ".all_names(L); .member(friend, L)",
        Perform::Inspects(Access::Untracked, all_names),
    ),
    action(
        ".create_agent Name [, File [, Options]]",
        1..=3,
        "Starts an agent. An unbound name gets a string made of the variable's name; a name that is taken gets a suffix. With the option `roles([\"Worker\"])` it plays those roles.",
        ".create_agent(kid, \"helper.asl\"); .send(kid, askOne, helpful, helpful)",
        Perform::Requests(create),
    ),
    action(
        ".kill_agent Name [, Milliseconds]",
        1..=2,
        "Ends an agent, at once or after it has had `+jag_shutting_down(Milliseconds)`.",
        ".kill_agent(friend); .all_names(L); ?not .member(friend, L)",
        Perform::Requests(kill),
    ),
    action(
        ".clone Name",
        1..=1,
        "Starts a copy of this agent, with its beliefs, plans and other intentions.",
        "+memory; .clone(twin); .send(twin, askOne, memory, memory)",
        Perform::Requests(clone),
    ),
    action(
        ".adopt_role Role",
        1..=1,
        "Makes the agent a player of a role of one of the project's protocols.",
        "if (plays(_, boss)) { .adopt_role(\"Worker\") }",
        Perform::Requests(|_, args| play(&args[0], true)),
    ),
    action(
        ".leave_role Role",
        1..=1,
        "Ends that. The agent starts no new enactment in the role, and may finish its open ones.",
        "if (plays(_, boss)) { .leave_role(\"Worker\") }",
        Perform::Requests(|_, args| play(&args[0], false)),
    ),
    action(
        ".move_to Node",
        1..=1,
        "Moves the agent, with all that it believes and intends, to a node of the project. In one process it stays.",
        ".move_to(shop)",
        Perform::Requests(move_to),
    ),
    action(
        ".save_agent File [, Goals]",
        1..=2,
        "Writes the beliefs, rules and plans as a source file, with these initial goals.",
        "+kept(1); .save_agent(\"saved.asl\"); .create_agent(heir, \"saved.asl\"); .send(heir, askOne, kept(_), kept(1))",
        Perform::Requests(save),
    ),
    action(
        ".stopMAS [Milliseconds [, Status]]",
        0..=2,
        "Ends the run, at once or after a delay, with this exit status. A delay posts `+jag_shutting_down(Milliseconds)` in every agent.",
        ".stopMAS(100, 0)",
        Perform::Outputs(stop),
    ),
    action(
        ".df_register Service [, Type]",
        1..=2,
        "Lists the agent in the directory as a provider.",
        ".df_register(\"books\")",
        Perform::Requests(register),
    ),
    action(
        ".df_deregister Service [, Type]",
        1..=2,
        "Takes that entry out again.",
        ".df_register(books); .df_deregister(books); .df_search(books, [])",
        Perform::Requests(deregister),
    ),
    action(
        ".df_search Service [, Type], Agents",
        2..=3,
        "Lists the providers of a service, in order of name. With a `.mas2j`, the order is Jason's.",
        ".df_register(books); .my_name(Me); .df_search(books, [Me])",
        Perform::Inspects(Access::Untracked, search),
    ),
    action(
        ".df_subscribe Service [, Type]",
        1..=2,
        "Brings the belief `provider(Agent, \"service\")` for each provider, now and later.",
        ".df_subscribe(books); .df_register(books); .wait(provider(_, \"books\"))",
        Perform::Requests(subscribe),
    ),
];

fn my_name(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    call.give(&args[0], agent.runtime.name)
}

fn all_names(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let host = agent.runtime.host;
    let directory = host.has_directory().then(|| names::DF.clone());
    let mut names: Vec<Sym> = host.agents().into_iter().chain(directory).collect();
    if host.lists_names_as_java() {
        // This table is a concurrent one, which grows one entry sooner.
        let size = names.len() + 1;
        java_order::sort(&mut names, size);
    }
    call.give(&args[0], Term::list(names.into_iter().map(Term::Atom)))
}

fn create(agent: &Inspector, args: &[Term]) -> Requested {
    let source = args.get(1).map(|file| Text::of(file, agent.runtime.limits));
    let source = source.transpose()?.map(String::from);
    if let Some(class) = args.iter().skip(2).flat_map(Term::items).find(|option| {
        option
            .name()
            .is_some_and(|name| name.as_str().ends_with("Class"))
    }) {
        return Err(Error::wrong_arguments(format!(
            "`{}` names a Java class, which cannot run here",
            class.brief()
        )));
    }
    let (mut roles, mut unknown) = (Vec::new(), Vec::new());
    for option in args.iter().skip(2).flat_map(Term::one_or_many) {
        match roles_in_option(option) {
            Some(named) => roles.extend(named.map(Term::to_plain)),
            None => unknown.push(option.clone()),
        }
    }
    let chosen = args[0].is_var().then(|| args[0].clone());
    let name = match &args[0] {
        Term::Var(var) => name_after(var.name().as_str()),
        given => name(given)?,
    };
    let is_given = chosen.is_none();
    Ok((
        Request::Create {
            name,
            is_given,
            source,
            roles,
            unknown,
        },
        chosen,
    ))
}

pub(crate) fn unknown_option(option: &Term) -> String {
    format!(
        "`.create_agent` ignores `{}`; its only option is `roles([\"Role\"])`",
        option.brief()
    )
}

fn play(role: &Term, is_playing: bool) -> Requested {
    let role = name(role)?.to_string();
    Ok((Request::Play { role, is_playing }, None))
}

/// An agent that is created for the variable `Worker` is called `worker`.
fn name_after(variable: &str) -> Sym {
    match variable.split_at_checked(1) {
        Some((first, rest)) if first != "_" => Sym::new(&(first.to_lowercase() + rest)),
        _ => Sym::new("agent"),
    }
}

fn kill(agent: &Inspector, args: &[Term]) -> Requested {
    let name = match &args[0] {
        unbound @ Term::Var(_) => Sym::new(&unbound.to_plain()),
        given => Sym::new(&Text::of(given, agent.runtime.limits)?),
    };
    if !agent.runtime.host.exists(&name) {
        return Err(Error::new(
            "ia_failed",
            format!("there is no agent `{name}`"),
        ));
    }
    Ok((
        Request::Kill {
            name,
            grace: delay(args.get(1))?,
        },
        None,
    ))
}

fn clone(agent: &Inspector, args: &[Term]) -> Requested {
    let (name, caller) = (name(&args[0])?, agent.focus.intention());
    Ok((
        Request::Clone {
            name,
            state: Box::new(agent.state.clone()),
            caller,
        },
        None,
    ))
}

fn move_to(_: &Inspector, args: &[Term]) -> Requested {
    Ok((Request::Move(name(&args[0])?), None))
}

fn save(agent: &Inspector, args: &[Term]) -> Requested {
    let limits = agent.runtime.limits;
    let text = Text::build(limits, |text| {
        text.write(|out| write_source(agent, &args[1..], out))
    })?;
    let path = Text::of(&args[0], limits)?.into();
    Ok((Request::Save { path, text }, None))
}

fn write_source(agent: &Inspector, goals: &[Term], out: &mut dyn Write) -> fmt::Result {
    for clause in agent.state.beliefs.clauses() {
        match &clause.rule {
            Some(rule) => agent.runtime.program.code.get(rule).term.write_code(out)?,
            None => write!(out, "{}", clause.annotated().readable())?,
        }
        out.write_str(".\n")?;
    }
    for goal in goals.iter().flat_map(Term::one_or_many) {
        writeln!(out, "!{goal}.")?;
    }
    for entry in agent.plans().entries() {
        let has_subplans = entry
            .term
            .as_plan()
            .is_some_and(|plan| plan.subplans().next().is_some());
        entry.term.write_code(out)?;
        out.write_str(if has_subplans { "\n" } else { ".\n" })?;
    }
    Ok(())
}

fn stop(_: &mut Call, _: &Inspector, effects: &mut Effects, args: &[Term]) -> Done {
    // Jason takes `false` for a status too, to leave its JVM running.
    let status = args
        .get(1)
        .filter(|it| **it != Term::boolean(false) && **it != Term::boolean(true));
    let (after, status) = (delay(args.first())?, status.map_or(Ok(0.0), number)?);
    effects.stop(after, (status as i64).rem_euclid(256) as u8);
    YES
}

fn register(agent: &Inspector, args: &[Term]) -> Requested {
    Ok((Request::Register(service(agent, args)?), None))
}

fn deregister(agent: &Inspector, args: &[Term]) -> Requested {
    Ok((Request::Deregister(service(agent, args)?), None))
}

fn search(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let host = agent.runtime.host;
    let mut providers = host.providers(&service(agent, &args[..args.len() - 1])?);
    if host.lists_names_as_java() {
        let size = providers.len();
        java_order::sort(&mut providers, size);
    }
    call.give(
        &args[args.len() - 1],
        Term::list(providers.into_iter().map(Term::Atom)),
    )
}

fn subscribe(agent: &Inspector, args: &[Term]) -> Requested {
    Ok((Request::Subscribe(service(agent, args)?), None))
}

fn delay(millis: Option<&Term>) -> Fallible<Micros> {
    Ok((millis.map_or(Ok(0.0), number)? * 1000.0) as Micros)
}

/// The service's name and then its type, if it has one, as a list of strings.
fn service(agent: &Inspector, args: &[Term]) -> Fallible<Term> {
    let is_typed = args.get(1).is_some_and(|kind| !kind.is_var());
    args[..1 + usize::from(is_typed)]
        .iter()
        .map(|part| Text::of(part, agent.runtime.limits).map(Term::string))
        .collect::<Fallible<Vec<_>>>()
        .map(Term::list)
}
