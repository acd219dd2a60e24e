//! The operator's routes that take AgentSpeak: `/query` and `/goals`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::body::Body;
use super::door::{Door, aside};
use super::reply::{Reply, Served, json_text};
use super::values::Object;
use crate::json;
use crate::snapshot::Answer;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Options, loose_text, parse_term};
use crate::term::{Bindings, Kind, Relation, Sym, Term};
use crate::world::{Portrait, World};

/// A query may have endless answers.
const MOST_ANSWERS: usize = 100_000;

type With = BTreeMap<String, Box<RawValue>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    formula: String,
    #[serde(default)]
    with: With,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Goal {
    goal: String,
    #[serde(default)]
    with: With,
}

/// A formula or a goal, with what `with` says of its variables.
struct Written {
    term: Term,
    given: Vec<(u32, Term)>,
    /// A list of `[Name, Variable]` for the others, but for those that start with `_`.
    template: Term,
}

impl Written {
    /// `mark` may stand before it, as it does in a plan.
    fn read(field: &str, mark: char, text: &str, with: &With) -> Served<Written> {
        let text = text.trim().trim_start_matches(mark).trim_end_matches('.');
        let clause =
            parse_term(&loose_text(field, text), &Options::default()).map_err(Reply::mistake)?;
        let names = clause
            .uses
            .iter()
            .map(|uses| uses.first().map_or("_", |it| it.text()));
        let (mut given, mut open) = (Vec::new(), Vec::new());
        if let Some(wrong) = with
            .keys()
            .find(|key| names.clone().all(|name| name != *key))
        {
            let error = Diagnostic::error(format!("the {field} has no variable `{wrong:.80}`"));
            return Err(Reply::mistake(error.suggest(wrong, names)));
        }
        for (number, name) in (0..).zip(names) {
            match with
                .get(name)
                .map(|json| json::read(json.get(), false, false))
            {
                Some(Ok(value)) => given.push((number, value)),
                Some(Err(why)) => return Err(Reply::bad_request(format!("`{name}`: {why}"))),
                None if name.starts_with('_') => {}
                None => open.push(Term::list([Term::string(name), Term::var(number)])),
            }
        }
        Ok(Written {
            term: clause.term,
            given,
            template: Term::list(open),
        })
    }
}

fn only_object(body: &Body) -> Served<&Body> {
    match body.is_array {
        true => Err(Reply::bad_request("expected a JSON object")),
        false => Ok(body),
    }
}

fn solve(portrait: &Portrait, written: Written) -> Answer {
    #[derive(Serialize)]
    struct Answers {
        answers: Vec<Object>,
    }
    let formula = written
        .given
        .into_iter()
        .fold(written.term, |rest, (number, value)| {
            let equation =
                Term::of_kind(Kind::Relation(Relation::Unify), [Term::var(number), value]);
            Term::of_kind(Kind::And, [equation, rest])
        });
    match (portrait.agent).answers(
        &portrait.view(),
        &written.template,
        &formula,
        MOST_ANSWERS + 1,
    ) {
        Ok(answers) if answers.len() > MOST_ANSWERS => {
            let why = format!("the query has more than {MOST_ANSWERS} answers");
            Answer::refused("limit_reached", why)
        }
        Ok(answers) => Answer::Body(json_text(&Answers {
            answers: answers.iter().map(Object::of_bindings).collect(),
        })),
        Err(error) => Answer::refused("query_failed", error.message),
    }
}

/// It runs on a copy, so it changes nothing and holds nobody up.
pub(super) async fn query(door: &Door, name: Sym, body: Body) -> Served {
    let Query { formula, with } = only_object(&body)?.parse()?;
    let (agent, key) = (name.clone(), body.key.clone());
    let asked = door.ask(
        move |office, world| match office.recall(&agent, key.as_ref())? {
            Some(first) => Err(first.into()),
            None => world
                .portrait(&agent)
                .ok_or_else(|| Reply::no_agent(&agent)),
        },
    );
    let portrait = asked.await?;
    let work =
        move || Written::read("formula", '?', &formula, &with).map(|it| solve(&portrait, it));
    let answer = aside(work).await??;
    let Some(key) = body.key else {
        return Ok(answer.into());
    };
    let first = door.ask(move |office, _| office.once(&name, Some(key), |_| Ok(answer)));
    first.await.map(Reply::from)
}

fn start(world: &mut World, name: &Sym, written: Written) -> Served<Answer> {
    let agent = world.agent(name).ok_or_else(|| Reply::no_agent(name))?;
    let mut errors = Vec::new();
    let goal = match agent.program().roles() {
        Some(roles) => roles.expand_goal(&written.term, None, &mut errors),
        None => written.term,
    };
    if let Some(error) = errors.pop() {
        return Err(Reply::mistake(error));
    }
    let (both, mut bindings) = (Term::cons(goal, written.template), Bindings::default());
    bindings.allocate(both.var_count());
    for (number, value) in written.given {
        bindings.bind(number, value);
    }
    let both = bindings.export(&both, 0);
    let is_goal =
        |goal: &Term| goal.is_literal() && !goal.is_internal_action() && !bindings.is_faulted();
    let Some((goal, template)) = both.uncons().filter(|(goal, _)| is_goal(goal)) else {
        return Err(Reply::bad_request(
            "a goal is a literal, such as quote(book, P)",
        ));
    };
    world.trace_input(name, || format!("{name}: !{}", goal.readable()));
    let started = world.visit(name, |agent, host, workspace| {
        agent.pursue_for_client(host, workspace, (goal.clone(), template.clone()))
    });
    let started = started.ok_or_else(|| Reply::no_agent(name))?;
    started
        .map(Answer::Pending)
        .map_err(|full| Reply::too_many(full.message))
}

/// The goal goes on if its client leaves.
pub(super) async fn goal(door: &Door, name: Sym, body: Body) -> Served {
    let Goal { goal, with } = only_object(&body)?.parse()?;
    let written = aside(move || Written::read("goal", '!', &goal, &with)).await??;
    let key = body.key.clone();
    let asked = door.ask(move |office, world| {
        match office.once(&name, key, |_| start(world, &name, written))? {
            Answer::Pending(_) if !world.is_here(&name) => Err(Reply::no_agent(&name)),
            Answer::Pending(intention) => Ok(office.await_goal(&name, intention)),
            first => Err(first.into()),
        }
    });
    let end = asked.await?.await;
    end.map(Reply::from).map_err(|_| Reply::ending())
}
