//! Runs a project on both systems, and says how they compare.

use std::fmt;

use crate::driver::Driver;
use crate::outcome::Outcome;

pub struct Systems {
    pub jason: Driver,
    pub ragent: Driver,
}

/// How many of the driver's schedules may show that Jason leaves a result open.
const SCHEDULES: u32 = 24;
/// The first few differ in the order of timers, which is all that matters to an agent alone.
const SCHEDULES_ALONE: u32 = 4;

pub enum Verdict {
    Same,
    /// Jason does not load it.
    Refused(String),
    /// They differ only after Jason has thrown a Java exception, or it does not end.
    Crashed(String),
    Differs(Difference),
}

/// The first line on which an agent differs.
pub struct Difference {
    pub agent: String,
    pub jason: String,
    pub ragent: String,
    /// What Jason logged before that line.
    pub logged: String,
    /// Jason had thrown a Java exception by then, or did not end.
    pub crash: Option<String>,
    /// ragent panicked, aborted or did not end, which nothing excuses.
    pub is_fatal: bool,
    /// All that ragent reported.
    pub reported: String,
    /// Jason's own schedules disagree too, so one that was not tried may give what ragent does.
    pub is_open: bool,
}

/// The project is in Jason's folder, and `source` is its text.
/// A hasty verdict rests on one schedule.
pub fn judge(systems: &mut Systems, source: &str, is_hasty: bool) -> Result<Verdict, String> {
    let Systems { jason, ragent } = systems;
    let expected = jason.run("0")?;
    if let Some(why) = expected.refusal {
        return Ok(Verdict::Refused(why));
    }
    let agents: Vec<&str> = expected.beliefs.keys().map(String::as_str).collect();
    let actual = ragent.run(&agents.join(" "))?;
    let Some(difference) = first_difference(&expected, &actual) else {
        return Ok(Verdict::Same);
    };
    if let Some(why) = difference.crash {
        return Ok(Verdict::Crashed(why));
    }
    let schedules = match agents.iter().filter(|agent| **agent != "df").count() {
        _ if is_hasty || actual.crash.is_some() => 1,
        1 if has_timers(source) => SCHEDULES_ALONE,
        1 => 1,
        _ => SCHEDULES,
    };
    let mut is_open = false;
    for schedule in 1..schedules {
        let other = jason.run(&schedule.to_string())?;
        if first_difference(&other, &actual).is_none() {
            return Ok(Verdict::Same);
        }
        is_open |= other.by_agent() != expected.by_agent();
    }
    Ok(Verdict::Differs(Difference {
        is_open,
        ..difference
    }))
}

fn has_timers(source: &str) -> bool {
    [".wait", ".at(", "deadline", "_agent", "ask"]
        .iter()
        .any(|word| source.contains(word))
}

pub fn first_difference(jason: &Outcome, ragent: &Outcome) -> Option<Difference> {
    let (expected, actual) = (jason.by_agent(), ragent.by_agent());
    let broken = ragent.crash.iter().map(|(_, why)| why);
    let broken = broken.chain(&ragent.refusal).next();
    let agents = expected.keys().chain(actual.keys());
    // Jason's directory is an agent, whose beliefs are its own affair.
    let differences = agents.filter(|agent| **agent != "df").filter_map(|agent| {
        let (left, right) = (expected.get(agent), actual.get(agent));
        let line = |lines: Option<&Vec<String>>, at: usize| match lines {
            Some(lines) => lines.get(at).cloned(),
            None => (at == 0).then(|| "(no such agent)".into()),
        };
        let longest = left.map_or(1, Vec::len).max(right.map_or(1, Vec::len));
        let at = (0..longest).find(|&at| line(left, at) != line(right, at))?;
        let own = jason.printed.iter().enumerate();
        let mut own = own.filter(|(_, (name, _))| name == agent);
        let place = own.nth(at).map_or(usize::MAX, |(place, _)| place);
        Some((place, agent, line(left, at), line(right, at)))
    });
    let (place, agent, left, right) = differences.min()?;
    let joined = |logged: &[(usize, String)]| {
        let earlier = logged.iter().filter(|(before, _)| *before <= place);
        earlier.flat_map(|(_, text)| [text, "\n"]).collect()
    };
    let crash = jason.crash.clone();
    // A program that ends on neither system is the generator's mistake.
    let crash = crash.filter(|_| ragent.crash.is_none() || ragent.crash == jason.crash);
    Some(Difference {
        agent: agent.to_string(),
        jason: left.unwrap_or("(nothing more)".into()),
        ragent: (broken.cloned().or(right)).unwrap_or("(nothing more)".into()),
        logged: joined(&jason.logged),
        crash: crash.and_then(|(before, why)| (before <= place).then_some(why)),
        is_fatal: ragent.crash.is_some(),
        reported: joined(&ragent.logged),
        is_open: false,
    })
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "  Jason:  [{}] {}", self.agent, self.jason)?;
        writeln!(f, "  ragent: [{}] {}", self.agent, self.ragent)?;
        (self.logged.lines().take(2))
            .try_for_each(|line| writeln!(f, "  Jason logged: {line:.200}"))
    }
}
