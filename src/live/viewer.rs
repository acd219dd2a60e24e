//! The page of a live run, and the data that it keeps asking for.

use std::sync::{Arc, Mutex};

use serde::Deserialize;

use super::audience::Visitor;
use super::body::Body;
use super::door::{Door, aside};
use super::reply::{Reply, Served};
use crate::draw::page::{Page, live_html};
use crate::threads::locked;
use crate::trace::Tracer;

/// Then the page starts again from how things stand, so that a long run takes no more memory.
const MOST_RECORDS: usize = 50_000;

/// What all open pages see.
#[derive(Default)]
pub(super) struct Viewer {
    page: Option<Page>,
    /// The number of the recording that the page is made of.
    recording: u64,
    is_full: bool,
    /// Rises whenever the page changes.
    revision: u64,
}

pub(super) fn page() -> Reply {
    Reply::ok("text/html; charset=utf-8", live_html())
}

impl Viewer {
    fn catch_up(&mut self, title: &str, (recording, tracer): (u64, Tracer)) {
        // An answer that was slow may be about a recording that has ended.
        if recording < self.recording {
            return;
        }
        if std::mem::replace(&mut self.recording, recording) != recording {
            self.page = None;
        }
        let (records, has_room) = tracer.take_kept();
        (self.is_full, self.revision) = (!has_room, self.revision + u64::from(!records.is_empty()));
        let page = self.page.get_or_insert_with(|| Page::new(title));
        records.into_iter().for_each(|record| page.take(record));
    }
}

pub(super) async fn data(
    door: &Door,
    shared: Arc<Mutex<Viewer>>,
    title: String,
    body: Body,
) -> Served {
    #[derive(Deserialize)]
    struct Wanted {
        visitor: Visitor,
        /// That of the data which the page has.
        revision: u64,
    }
    let Wanted { visitor, revision } = body.parse()?;
    let full = (shared.lock().ok()).and_then(|it| it.is_full.then_some(it.recording));
    let asked = door.ask(move |office, world| {
        let audience = &mut office.audience;
        audience.greet(visitor, world);
        Ok((
            audience.record_for(visitor, world, full, MOST_RECORDS),
            audience.is_paused(),
        ))
    });
    let (recording, is_paused) = asked.await?;
    let answer = move || {
        let mut viewer = locked(&shared);
        viewer.catch_up(&title, recording);
        let data = viewer
            .page
            .as_ref()
            .filter(|_| viewer.revision != revision)
            .map(Page::data);
        format!(
            r#"{{"revision":{},"recording":{},"isPaused":{is_paused},"data":{}}}"#,
            viewer.revision,
            viewer.recording,
            data.as_deref().unwrap_or("null")
        )
    };
    Ok(Reply::ok("application/json", aside(answer).await?))
}
