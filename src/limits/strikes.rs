//! Goals that fail at a limit with no plan to handle that.

/// Goals that multiply stay at a limit for ever, as each one that fails makes room for another.
const MOST: u32 = 1000;

#[derive(Default)]
pub(crate) struct Strikes {
    since_rest: u32,
    was_too_large: bool,
}

impl Strikes {
    /// Takes the report of a failure. Gives the reason to end the run, when there comes to be one.
    pub fn count(&mut self, report: &str) -> Option<String> {
        let (name, _) = report.rsplit_once(": the limit `")?.1.split_once("` is ")?;
        self.was_too_large |= ["term_size", "message_size", "mailbox_length"].contains(&name);
        self.since_rest += 1;
        (self.since_rest == MOST).then(|| {
            format!("the run stays at the limit `{name}`: {MOST} goals have failed at a limit since it last rested")
        })
    }

    pub fn rest(&mut self) {
        self.since_rest = 0;
    }

    /// Whether a term, a message or a mailbox has been too large.
    pub fn was_too_large(&self) -> bool {
        self.was_too_large
    }
}
