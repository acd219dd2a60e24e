//! The routes under `/repl`, for `ragent repl --attach`. They may change with any release.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::audience::Visitor;
use super::body::Body;
use super::door::{Door, aside};
use super::reply::{Reply, Served};
use super::service::{Beginnings, Service};
use crate::durable::write_copy;
use crate::scenario::{AGENTS_KNOWN, Command, Errand, change_in, look_at, parse_line, vocabulary};
use crate::sources::{Files, has_extension};
use crate::syntax::Diagnostic;
use crate::syntax::asl::loose_text;

/// Well below the time after which a REPL counts as gone.
const LONGEST_POLL: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LineAnswer {
    pub lines: Vec<String>,
    /// As it is to be shown.
    pub error: Option<String>,
    /// It was an expectation that is not met.
    pub is_unmet: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Pace {
    /// Pauses after so many.
    Steps(u64),
    Resume,
    Leave,
}

pub(super) async fn line(door: &Door, body: Body) -> Served {
    #[derive(Deserialize)]
    struct Typed {
        visitor: Visitor,
        name: String,
        text: String,
    }
    enum Progress {
        Done(Result<Vec<String>, Diagnostic>),
        Looking(Box<dyn FnOnce() -> Result<Vec<String>, Diagnostic> + Send>),
    }
    let Typed {
        visitor,
        name,
        text,
    } = body.parse()?;
    let parsed = aside(move || parse_line(&loose_text(&name, &text))).await?;
    let is_expectation =
        matches!(&parsed, Ok(Some(line)) if matches!(line.command, Command::Expect(_)));
    let asked = door.ask(move |office, world| {
        let audience = &mut office.audience;
        audience.greet(visitor, world);
        let progress = match parsed {
            Ok(Some(line)) => match Errand::of(&line) {
                Ok(Errand::Looks) => {
                    let (copy, chronicle) = (world.detached_copy(), audience.chronicle.clone());
                    Progress::Looking(Box::new(move || look_at(copy, chronicle, &line)))
                }
                Ok(Errand::Changes) => {
                    audience.overhear(world);
                    audience.chronicle.begin_command(&line);
                    let said = change_in(world, &line);
                    audience.overhear(world);
                    // What comes next is not this command's doing.
                    audience.chronicle.begin_round();
                    Progress::Done(said)
                }
                Err(error) => Progress::Done(Err(error)),
            },
            other => Progress::Done(other.map(|_| Vec::new())),
        };
        Ok((progress, audience.render))
    });
    let (progress, render) = asked.await?;
    let said = match progress {
        Progress::Done(said) => said,
        Progress::Looking(look) => aside(look).await?,
    };
    Ok(Reply::json(&LineAnswer {
        is_unmet: is_expectation && said.is_err(),
        error: said.as_ref().err().map(render),
        lines: said.unwrap_or_default(),
    }))
}

pub(super) async fn feed(door: &Door, body: Body) -> Served {
    #[derive(Deserialize)]
    struct Wanted {
        visitor: Visitor,
        from: Option<u64>,
        waits: bool,
    }
    let Wanted {
        visitor,
        from,
        waits,
    } = body.parse()?;
    let asked = door.ask(move |office, world| {
        office.audience.greet(visitor, world);
        let feed = office.audience.feed(from);
        let later =
            (waits && feed.entries.is_empty()).then(|| office.audience.await_entry(visitor));
        Ok((feed, later))
    });
    let (mut feed, later) = asked.await?;
    if let Some(later) = later
        && let Ok(Ok(())) = tokio::time::timeout(LONGEST_POLL, later).await
    {
        let from = Some(feed.first);
        feed = door
            .ask(move |office, _| Ok(office.audience.feed(from)))
            .await?;
    }
    Ok(Reply::json(&feed))
}

/// Gives the number of the step at which the run has paused, or null.
pub(super) async fn pace(door: &Door, body: Body) -> Served {
    #[derive(Deserialize)]
    struct Wanted {
        visitor: Visitor,
        pace: Pace,
    }
    let Wanted { visitor, pace } = body.parse()?;
    let asked = door.ask(move |office, world| {
        let audience = &mut office.audience;
        audience.greet(visitor, world);
        match pace {
            Pace::Steps(steps) => return Ok(Some(audience.pause_after(steps, visitor))),
            Pace::Resume => audience.resume(),
            Pace::Leave => audience.part_with(visitor, world),
        }
        Ok(None)
    });
    Ok(Reply::json(&match asked.await? {
        Some(done) => done.await.ok(),
        None => None,
    }))
}

/// Each agent, with the names that it uses.
pub(super) async fn words(door: &Door) -> Served {
    let some = door.ask(|_, world| Ok(Vec::from_iter(world.agents().take(AGENTS_KNOWN).cloned())));
    let agents = some.await?;
    let words = move || -> BTreeMap<String, BTreeSet<String>> {
        (agents
            .iter()
            .map(|agent| (agent.name().to_string(), vocabulary(agent))))
        .collect()
    };
    Ok(Reply::json(&aside(words).await?))
}

/// Reads the programs beside the project, from which the copy may yet create agents.
fn remember_programs(beginnings: &Beginnings) {
    let sources = &beginnings.sources;
    let folders = ["", "src/agt", "src/asl"].map(Path::new).into_iter();
    for folder in folders.chain(sources.source_path.iter().map(|it| it.as_path())) {
        let folder = sources.folder.join(folder);
        let names = beginnings.files.names_in(&folder).into_iter();
        let programs = names.map(|name| folder.join(name));
        for path in programs.filter(|it| has_extension(it, "asl") && beginnings.files.is_file(it)) {
            let _ = beginnings
                .files
                .read(&path, u64::from(sources.limits.source_size) + 1);
        }
    }
}

pub(super) async fn copy(service: &Service) -> Served {
    let world = service
        .door
        .ask(|_, world| Ok(world.detached_copy()))
        .await?;
    let beginnings = service.beginnings.clone();
    let write = move || {
        remember_programs(&beginnings);
        write_copy(
            world,
            &beginnings.origins,
            &beginnings.project,
            beginnings.files.all_read(),
        )
    };
    Ok(Reply::ok("application/octet-stream", aside(write).await?))
}
