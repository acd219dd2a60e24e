//! Actions on the society: agents, the directory, and the end of the run.

use std::fmt::Write;

use super::arguments::{name, number, text};
use super::{Action, Outcome, YES, action};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::{Effect, Micros, Request};
use crate::term::{Sym, Term, names, plan_text};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".my_name Name", 1..=1, "The agent's own name.",
        ".my_name(N); .atom(N)",
        |run, args| run.give(&args[0], Term::from(&run.state.name))),
    action(".all_names Names", 1..=1, "Lists the agents, oldest first.",
        ".all_names(L); .member(friend, L)",
        |run, args| {
            let directory = run.host.has_directory().then(|| names::DF.clone());
            run.give(&args[0], Term::list(run.host.agents().into_iter().chain(directory).map(Term::Atom)))
        }),
    action(".create_agent Name [, File [, Options]]", 1..=3, "Starts an agent. An unbound name gets a new one; a name that is taken gets a suffix.",
        ".create_agent(kid, \"helper.asl\"); .send(kid, askOne, helpful, helpful)",
        create),
    action(".kill_agent Name [, Milliseconds]", 1..=2, "Ends an agent, at once or after it has had `+jag_shutting_down(Milliseconds)`.",
        ".kill_agent(friend); .all_names(L); ?not .member(friend, L)",
        |run, args| request(run, Request::Kill { name: name(&args[0])?, grace: delay(args.get(1))? })),
    action(".clone Name", 1..=1, "Starts a copy of this agent, with its beliefs, plans and other intentions.",
        "+memory; .clone(twin); .send(twin, askOne, memory, memory)",
        |run, args| {
            let mut state = Box::new(run.state.clone());
            state.name = name(&args[0])?;
            request(run, Request::Clone { state, caller: run.current })
        }),
    action(".move_to Node", 1..=1, "Moves the agent, with all that it believes and intends, to a node of the project. In one process it stays.",
        ".move_to(shop)",
        |run, args| request(run, Request::Move(name(&args[0])?))),
    action(".save_agent File [, Goals]", 1..=2, "Writes the beliefs, rules and plans as a source file, with these initial goals.",
        "+kept(1); .save_agent(\"saved.asl\"); .create_agent(heir, \"saved.asl\"); .send(heir, askOne, kept(_), kept(1))",
        save),
    action(".stopMAS [Milliseconds [, Status]]", 0..=2, "Ends the run, at once or after a delay, with this exit status.",
        ".stopMAS(100, 0)",
        |run, args| {
            let (after, status) = (delay(args.first())?, args.get(1).map_or(Ok(0.0), number)?);
            run.effects.push(Effect::Stop { after, status: (status as i64).rem_euclid(256) as u8 });
            run.yields = true;
            YES
        }),
    action(".df_register Service [, Type]", 1..=2, "Lists the agent in the directory as a provider.",
        ".df_register(\"books\")",
        |run, args| request(run, Request::Register(service(args)?))),
    action(".df_deregister Service [, Type]", 1..=2, "Takes that entry out again.",
        ".df_register(books); .df_deregister(books); .df_search(books, [])",
        |run, args| request(run, Request::Deregister(service(args)?))),
    action(".df_search Service [, Type], Agents", 2..=3, "Lists the providers of a service, in order of name.",
        ".df_register(books); .my_name(Me); .df_search(books, [Me])",
        |run, args| {
            let providers = run.host.providers(&service(&args[..args.len() - 1])?);
            run.give(&args[args.len() - 1], Term::list(providers.into_iter().map(Term::Atom)))
        }),
    action(".df_subscribe Service [, Type]", 1..=2, "Brings the belief `provider(Agent, \"service\")` for each provider, now and later.",
        ".df_subscribe(books); .df_register(books); .wait(provider(_, \"books\"))",
        |run, args| request(run, Request::Subscribe(service(args)?))),
];

fn request(run: &mut Run, request: Request) -> Fallible<Outcome> {
    run.request(request, None);
    YES
}

fn delay(millis: Option<&Term>) -> Fallible<Micros> {
    Ok((millis.map_or(Ok(0.0), number)? * 1000.0) as Micros)
}

/// The service's name and then its type, if it has one, as a list of strings.
fn service(args: &[Term]) -> Fallible<Term> {
    args.iter()
        .map(|part| text(part).map(Term::string))
        .collect::<Fallible<Vec<_>>>()
        .map(Term::list)
}

fn create(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let source = args.get(1).map(text).transpose()?;
    if let Some(class) = args.iter().skip(2).flat_map(Term::items).find(|option| {
        option
            .name()
            .is_some_and(|name| name.as_str().ends_with("Class"))
    }) {
        return Err(Error::wrong_arguments(format!(
            "`{class}` names a Java class, which cannot run here"
        )));
    }
    let chosen = args[0].is_var().then(|| args[0].clone());
    let name = if chosen.is_some() {
        Sym::new("agent")
    } else {
        name(&args[0])?
    };
    run.request(Request::Create { name, source }, chosen);
    YES
}

fn save(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let mut source = String::new();
    for clause in run.state.beliefs.clauses() {
        let written = clause.rule.as_ref().map_or_else(
            || clause.annotated().readable().to_string(),
            |rule| plan_text(&run.program.get(rule).term),
        );
        let _ = writeln!(source, "{written}.");
    }
    for goal in args.iter().skip(1).flat_map(Term::one_or_many) {
        let _ = writeln!(source, "!{goal}.");
    }
    for entry in run.plans().entries() {
        let has_subplans = entry.term.args()[5] != Term::Nil;
        let _ = writeln!(
            source,
            "{}{}",
            plan_text(&entry.term),
            if has_subplans { "" } else { "." }
        );
    }
    request(
        run,
        Request::Save {
            path: text(&args[0])?,
            text: source,
        },
    )
}
