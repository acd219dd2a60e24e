//! Actions on time and chance.

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};

use super::action::{Action, Done, Perform, Raised, YES, action};
use super::arguments::{number, of_action, string};
use super::context::{Call, Inspector};
use super::messages::event;
use crate::agent::collections::Collections;
use crate::agent::cursor::{Cursor, Outcome};
use crate::agent::intention::named_variables;
use crate::agent::parse;
use crate::agent::random::Random;
use crate::agent::runtime::Runtime;
use crate::agent::waits::{Until, Wait};
use crate::compile::Access;
use crate::query::{Error, Fallible};
use crate::term::{Kind, Term, Var};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".wait What [, Timeout [, Elapsed]]",
        1..=3,
        "Waits for some milliseconds, an event in braces, or a condition. A timeout is a failure, unless Elapsed is there.",
        ".wait(10); .wait({ +never }, 5, T); T >= 5",
        Perform::Waits(wait),
    ),
    action(
        ".at When, Event",
        2..=2,
        "Raises an event later. When is `now +N unit`, with `ms`, `s`, `m`, `h` or `d`.",
        ".at(\"now +2 s\", { +alarm }); .wait({ +alarm })",
        Perform::Raises(at),
    ),
    action(
        ".date Year, Month, Day",
        3..=3,
        "Today's date.",
        ".date(Y, _, _); Y > 2000",
        Perform::Inspects(Access::Untracked, date),
    ),
    action(
        ".time Hour, Minute, Second [, Millisecond]",
        3..=4,
        "The time of day.",
        ".time(H, _, _); H < 24",
        Perform::Inspects(Access::Untracked, time),
    ),
    action(
        ".nano_time Nanoseconds",
        1..=1,
        "The time since the run began.",
        ".nano_time(A); .wait(1); .nano_time(B); B > A",
        Perform::Inspects(Access::Untracked, nano_time),
    ),
    action(
        ".random [List,] Value [, Times]",
        1..=3,
        "A random number from 0 up to 1, or an item of the list. It has Times solutions: one by default, without end for 0.",
        ".random(X); X < 1; .random([a, b], Y); .atom(Y)",
        Perform::Chance(random),
    ),
    action(
        ".set_random_seed Seed",
        1..=1,
        "Restarts the agent's random numbers.",
        ".set_random_seed(7); .random(X); .set_random_seed(7); .random(Y); X == Y",
        Perform::Chance(set_seed),
    ),
];

fn wait(call: &mut Call, agent: &Inspector, args: &[Term]) -> Fallible<Wait> {
    let what = match args[0].as_str() {
        Some(_) => in_plan(call, agent, &args[0])?,
        None => args[0].clone(),
    };
    let timeout = args.get(1).filter(|_| what.as_number().is_none());
    // A negative timeout is none.
    let timeout = timeout
        .map(number)
        .transpose()?
        .filter(|&millis| millis > -1.0);
    let elapsed = args.get(2).cloned();
    let (until, timeout) = match what.kind() {
        _ if what.as_number().is_some() => (Until::Time, Some(number(&what)?)),
        _ if what.as_trigger().is_some() => (Until::Event(what), timeout),
        Some(kind) if kind == Kind::Literal || kind.is_formula() => {
            (Until::Condition(what), timeout)
        }
        _ => return Err(Error::expected("a time, an event or a condition", &what)),
    };
    Ok(Wait {
        until,
        since: agent.runtime.host.now(),
        timeout,
        elapsed,
    })
}

/// Parses a string, in which the names of the running plan's variables stand for those.
fn in_plan(call: &mut Call, agent: &Inspector, string: &Term) -> Fallible<Term> {
    let parsed = parse::code_in(string, call.limits)?;
    let base = call.bindings.allocate(parsed.var_count());
    let stepping = agent.focus.stepping();
    if let Some(frame) = stepping.and_then(|id| agent.state.circumstance[id].frames.last()) {
        let own: Vec<Var> = named_variables(agent.runtime.program.code.get(&frame.plan)).collect();
        parsed.each_var(|var| {
            if let Some(own) = own.iter().find(|own| own.name() == var.name()) {
                call.bindings
                    .unify(&Term::Var(var), base, &Term::Var(*own), frame.base);
            }
        });
    }
    Ok(call.bindings.resolve(&parsed, base))
}

fn at(call: &mut Call, args: &[Term]) -> Raised {
    let millis = delay(string(&args[0])?)
        .ok_or_else(|| of_action(Error::expected("a time such as \"now +5 s\"", &args[0])))?;
    Ok((event(call, &args[1])?, Some(millis)))
}

/// The milliseconds in `now +N unit`.
fn delay(when: &str) -> Option<f64> {
    let rest = when.trim().strip_prefix("now")?.trim_start();
    let rest = if rest.is_empty() {
        "0"
    } else {
        rest.strip_prefix('+')?
    };
    let (count, unit) = rest.split_at(
        rest.find(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(rest.len()),
    );
    let unit = match unit {
        "" | "ms" | "millisecond" | "milliseconds" => 1.0,
        "s" | "second" | "seconds" => 1e3,
        "m" | "minute" | "minutes" => 60e3,
        "h" | "hour" | "hours" => 3600e3,
        "d" | "day" | "days" => 86_400e3,
        _ => return None,
    };
    Some(count.trim().parse::<f64>().ok()? * unit)
}

fn date(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let now = local_time(agent.runtime);
    give_numbers(
        call,
        args,
        &[now.year().unsigned_abs(), now.month(), now.day()],
    )
}

fn time(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let now = local_time(agent.runtime);
    give_numbers(
        call,
        args,
        &[
            now.hour(),
            now.minute(),
            now.second(),
            now.nanosecond() / 1_000_000,
        ],
    )
}

fn local_time(runtime: &Runtime) -> NaiveDateTime {
    let millis =
        runtime.host.unix_millis() + i64::from(runtime.host.epoch().utc_offset_seconds) * 1000;
    DateTime::from_timestamp_millis(millis)
        .unwrap_or_default()
        .naive_utc()
}

fn give_numbers(call: &mut Call, args: &[Term], numbers: &[u32]) -> Done {
    Ok(args
        .iter()
        .zip(numbers)
        .all(|(arg, &number)| call.bindings.unify(arg, 0, &Term::num(number.into()), 0))
        .into())
}

fn nano_time(call: &mut Call, agent: &Inspector, args: &[Term]) -> Done {
    let host = agent.runtime.host;
    call.give(
        &args[0],
        host.now().saturating_sub(host.began()) as f64 * 1000.0,
    )
}

fn random(call: &mut Call, collections: &Collections, _: &mut Random, args: &[Term]) -> Done {
    let has_items = args.len() > 1 && (args[0].is_list() || collections.get(&args[0]).is_some());
    let items = has_items
        .then(|| call.items_of(collections, &args[0]))
        .transpose()?;
    let (pattern, times) = match &args[usize::from(has_items)..] {
        [value] => (value.clone(), 1.0),
        [value, times] => (value.clone(), number(times)?.trunc()),
        _ => return Err(Error::expected("a list", &args[0])),
    };
    if !pattern.is_var() {
        return Err(Error::expected("a variable", &pattern));
    }
    let left = if times == 0.0 { u64::MAX } else { times as u64 };
    Ok(Outcome::from_cursor(
        pattern,
        Cursor::Random { items, left },
        false,
    ))
}

fn set_seed(_: &mut Call, _: &Collections, random: &mut Random, args: &[Term]) -> Done {
    *random = Random::seeded(number(&args[0])? as i64 as u64);
    YES
}
