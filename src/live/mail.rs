//! The routes by which a role is played: `/enabled`, `/attempt` and `/messages`.

use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use serde::Serialize;

use super::body::Body;
use super::door::{Door, aside};
use super::forms::{Attempt, Form, Sent};
use super::office::{Office, Page};
use super::reply::{Reply, Served, json_text};
use super::values::Object;
use crate::agent::enactment::enabled_forms;
use crate::agent::{Agent, Host, Roles};
use crate::snapshot::{Answer, Letter};
use crate::term::{Sym, Term, names};
use crate::world::World;

const MOST_MESSAGES_IN_AN_ATTEMPT: usize = 100;

fn roles_of(agent: &Agent) -> Served<&Arc<Roles>> {
    let roles = agent.program().roles();
    roles.ok_or_else(|| Reply::not_found(format!("`{}` plays no role", agent.name())))
}

/// With `lists_all`, each kind of message that the agent's roles send, enabled or not.
pub(super) async fn enabled(door: &Door, name: Sym, lists_all: bool) -> Served {
    let portrait =
        door.ask(move |_, world| world.portrait(&name).ok_or_else(|| Reply::no_agent(&name)));
    let portrait = portrait.await?;
    let list = move || {
        let roles = roles_of(&portrait.agent)?;
        let view = portrait.view();
        let membership = view.membership();
        if lists_all {
            return Ok(Reply::json(&Form::kinds(roles, membership)));
        }
        let forms =
            (portrait.agent.enactments().into_iter()).flat_map(|all| enabled_forms(roles, all));
        let forms = forms.map(|(target, draft)| Form::of(roles, membership, target, draft));
        Ok(Reply::json(&Vec::from_iter(forms)))
    };
    aside(list).await?
}

pub(super) async fn attempt(door: &Door, name: Sym, body: Body) -> Served {
    let (is_array, key) = (body.is_array, body.key.clone());
    let attempts: Vec<Attempt> = match is_array {
        true => body.parse()?,
        false => vec![body.parse()?],
    };
    if attempts.is_empty() {
        return Err(Reply::bad_request("the array has no message"));
    }
    if attempts.len() > MOST_MESSAGES_IN_AN_ATTEMPT {
        let why = format!("one attempt may have {MOST_MESSAGES_IN_AN_ATTEMPT} messages");
        return Err(Reply::too_large(why));
    }
    let answer = door.ask(move |office, world| {
        office.once(&name, key, |office| {
            let answer = send(world, &name, &attempts, is_array)?;
            office.attempts_refused += u64::from(matches!(answer, Answer::Refused { .. }));
            Ok(answer)
        })
    });
    answer.await.map(Reply::from)
}

fn send(world: &mut World, name: &Sym, attempts: &[Attempt], is_array: bool) -> Served<Answer> {
    let agent = world.agent(name).ok_or_else(|| Reply::no_agent(name))?;
    if world.is_paused(name) {
        return Err(Reply::too_many(
            "another node is behind with this agent's mail",
        ));
    }
    let (roles, mut vars) = (roles_of(agent)?.clone(), 0);
    let written = attempts
        .iter()
        .map(|it| it.to_term(agent, &roles, &mut vars));
    let (targets, messages): (Vec<_>, Vec<_>) = written.collect::<Served<_>>()?;
    let list = Term::list(messages);
    let sent = world.visit(name, |agent, host, workspace| {
        agent.attempt(host, workspace, &roles, &list)
    });
    let filled = match sent.ok_or_else(|| Reply::no_agent(name))? {
        Ok(filled) => filled,
        Err(error) => {
            return Ok(Answer::refused(
                error.id.unwrap_or("refused"),
                error.message,
            ));
        }
    };
    // Variables stay, so that a replay draws the same fresh keys.
    let goal = || Term::structure(&names::ATTEMPT, list.items().cloned());
    world.trace_input(name, || format!("{name}: !{}", goal().readable()));
    let sent = targets.into_iter().zip(filled.items());
    let sent = Vec::from_iter(sent.map(|(target, message)| Sent::of(&roles, target, message)));
    Ok(Answer::Body(match is_array {
        true => json_text(&sent),
        false => json_text(&sent[0]),
    }))
}

#[derive(Serialize)]
struct Received<'l> {
    message: &'l str,
    #[serde(skip_serializing_if = "Option::is_none")]
    protocol: Option<&'l str>,
    parameters: Object,
    source: &'l str,
}

impl<'l> Received<'l> {
    fn of(letter: &'l Letter) -> Received<'l> {
        let parameters = letter.parameters.iter();
        Received {
            message: letter.message.as_str(),
            protocol: letter.protocol.as_ref().map(Sym::as_str),
            parameters: Object::new(parameters.map(|(name, value)| (name.as_str(), Some(value)))),
            source: letter.source.as_str(),
        }
    }
}

fn check_cursor(office: &mut Office, world: &World, name: &Sym, after: u64) -> Served<()> {
    let agent = world.agent(name).ok_or_else(|| Reply::no_agent(name))?;
    let kept = office.link.desk().letters_kept(name);
    if !agent.program().is_outside {
        let why = format!("`{name}` is no outside agent, so its mail is not kept");
        Err(Reply::not_found(why))
    } else if after < kept.start {
        let why = format!(
            "those messages are no longer kept; go on with after={}",
            kept.start
        );
        Err(Reply::problem(StatusCode::GONE, "cursor_behind", why))
    } else if after > kept.end {
        let why = format!(
            "only {} messages have come; if the run has begun anew, go on with after=0",
            kept.end
        );
        Err(Reply::problem(StatusCode::CONFLICT, "cursor_ahead", why))
    } else {
        Ok(())
    }
}

pub(super) async fn messages(door: &Door, name: Sym, after: u64, wait: Duration) -> Served {
    #[derive(Serialize)]
    struct Messages<'l> {
        messages: Vec<Received<'l>>,
        next: u64,
    }
    let asked = door.ask(move |office, world| {
        check_cursor(office, world, &name, after)?;
        let page = office.page(&name, after);
        let waits = page.letters.is_empty() && !wait.is_zero();
        Ok((page, waits.then(|| office.await_letter(&name, after))))
    });
    let (mut page, later) = asked.await?;
    if let Some(later) = later
        && let Ok(news) = tokio::time::timeout(wait, later).await
    {
        page = news.map_err(|_| Reply::ending())?;
    }
    let Page { letters, next } = page;
    let messages = letters.iter().map(Received::of).collect();
    Ok(Reply::json(&Messages { messages, next }))
}
