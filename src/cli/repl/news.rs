//! Shows what a live system prints and delivers, as it happens.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;
use tokio::runtime::Runtime;

use super::partner::Printer;
use crate::cli::render::harmless;
use crate::live::{Client, Entry, Feed, Kind};
use crate::syntax::Diagnostic;
use crate::threads::locked;

/// A busy system is asked this often at most.
const BETWEEN_POLLS: Duration = Duration::from_millis(20);

#[derive(Default)]
pub(super) struct Screen {
    /// The number of the next entry, once that is known.
    next: Option<u64>,
    pub shows_deliveries: bool,
    /// While the REPL is in a copy.
    pub is_muted: bool,
    pub is_paused: bool,
    pub printer: Option<Printer>,
    /// The run cannot be reached any more.
    pub is_over: bool,
}

impl Screen {
    fn show(&mut self, text: &str, is_aside: bool) {
        let line = harmless(text.trim_end()) + "\n";
        match &mut self.printer {
            _ if self.is_muted => {}
            Some(printer) => printer(line),
            None if is_aside => _ = std::io::stderr().write_all(line.as_bytes()),
            None => _ = std::io::stdout().write_all(line.as_bytes()),
        }
    }

    /// Two threads ask, so some of the entries may have been shown already.
    fn take(&mut self, feed: Feed) {
        let next = self.next.unwrap_or(feed.first);
        if feed.first > next {
            self.show(&format!("({} lines were missed)", feed.first - next), true);
        }
        self.next = Some(next.max(feed.first + feed.entries.len() as u64));
        for Entry { kind, text } in feed
            .entries
            .into_iter()
            .skip(next.saturating_sub(feed.first) as usize)
        {
            if kind != Kind::Delivery || self.shows_deliveries {
                self.show(&text, kind == Kind::Report);
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct News {
    visitor: u64,
    screen: Arc<Mutex<Screen>>,
}

impl News {
    pub fn new(visitor: u64) -> News {
        let screen = Arc::default();
        News { visitor, screen }
    }

    pub fn screen(&self) -> MutexGuard<'_, Screen> {
        locked(&self.screen)
    }

    pub async fn fetch(&self, client: &Client, waits: bool) -> Result<(), Diagnostic> {
        let body = json!({ "visitor": self.visitor, "from": self.screen().next, "waits": waits });
        let feed: Feed = client.json(&["repl", "feed"], None, Some(&body)).await?;
        let mut screen = self.screen();
        // The answer to a long wait may be older than the last command.
        if !waits {
            screen.is_paused = feed.is_paused;
        }
        screen.take(feed);
        Ok(())
    }

    /// Asking is also what tells the run that this REPL is still there.
    pub fn follow(self, runtime: Runtime, client: Client) {
        std::thread::spawn(move || {
            while !self.screen().is_over {
                if runtime.block_on(self.fetch(&client, true)).is_err() {
                    let mut screen = self.screen();
                    if !std::mem::replace(&mut screen.is_over, true) {
                        screen.show("(the run has ended, or cannot be reached)", true);
                    }
                }
                std::thread::sleep(BETWEEN_POLLS);
            }
        });
    }
}
