//! Actions on time, chance and the interpreter itself.

use chrono::{DateTime, Datelike, NaiveDateTime, Timelike};

use super::arguments::{number, string, text};
use super::messages::event;
use super::strings::regex;
use super::{Action, MANY, Outcome, YES, action};
use crate::agent::code::trigger_parts;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Timer, Wait};
use crate::agent::random::Random;
use crate::agent::solver::Answers;
use crate::term::{Kind, Term};

#[rustfmt::skip]
pub(super) const TIME: &[Action] = &[
    action(".wait What [, Timeout [, Elapsed]]", 1..=3,
        "Waits for some milliseconds, an event in braces, or a condition. A timeout is a failure, unless Elapsed is there.",
        ".wait(10); .wait({ +never }, 5, T); T >= 5",
        wait),
    action(".at When, Event", 2..=2, "Raises an event later. When is `now +N unit`, with `ms`, `s`, `m`, `h` or `d`.",
        ".at(\"now +2 s\", { +alarm }); .wait({ +alarm })",
        |run, args| {
            let (millis, event) = (delay(string(&args[0])?).ok_or_else(|| Error::expected("a time such as \"now +5 s\"", &args[0]))?, event(run, &args[1])?);
            run.set_timer(millis, Timer::Post(event));
            YES
        }),
    action(".date Year, Month, Day", 3..=3, "Today's date.",
        ".date(Y, _, _); Y > 2000",
        |run, args| {
            let now = local_time(run);
            give_numbers(run, args, &[now.year().unsigned_abs(), now.month(), now.day()])
        }),
    action(".time Hour, Minute, Second [, Millisecond]", 3..=4, "The time of day.",
        ".time(H, _, _); H < 24",
        |run, args| {
            let now = local_time(run);
            give_numbers(run, args, &[now.hour(), now.minute(), now.second(), now.nanosecond() / 1_000_000])
        }),
    action(".nano_time Nanoseconds", 1..=1, "The time since the run began.",
        ".nano_time(A); .wait(1); .nano_time(B); B > A",
        |run, args| run.give(&args[0], run.host.now().saturating_sub(run.host.began()) as f64 * 1000.0)),
    action(".random [List,] Value [, Times]", 1..=3, "A random number from 0 up to 1, or an item of the list. It has Times solutions: one by default, without end for 0.",
        ".random(X); X < 1; .random([a, b], Y); .atom(Y)",
        random),
    action(".set_random_seed Seed", 1..=1, "Restarts the agent's random numbers.",
        ".set_random_seed(7); .random(X); .set_random_seed(7); .random(X)",
        |run, args| {
            run.state.random = Random::seeded(number(&args[0])? as i64 as u64);
            YES
        }),
];

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".fail Annotation, ...", 0..=MANY, "Fails. The failure event carries the arguments as annotations.",
        "+{ +!try <- .fail(reason(tired)) }; +{ -!try[reason(tired)] }; !try",
        |run, args| {
            let annots: Vec<Term> = run.bindings.export(&Term::list(args.to_vec()), 0).items().cloned().collect();
            let given = annots.iter().find_map(|annot| annot.args_of(&crate::term::names::ERROR_MSG, 1)?[0].as_str());
            let error = Error::new("ia_failed", given.unwrap_or_default());
            Err(Box::new(Error { annots, ..*error }))
        }),
    action(".perceive", 0..=0, "Lets the environment's latest percepts in before the next step.",
        ".perceive",
        |run, _| {
            run.yields = true;
            YES
        }),
    action(".list_files Folder [, Pattern], Files", 2..=3, "Lists the files under a folder whose names match a regular expression.",
        ".list_files(\".\", \"helper.*\", [_])",
        |run, args| {
            let pattern = regex(&format!("^(?:{})$", if args.len() == 3 { string(&args[1])? } else { ".*" }))?;
            let files = run.host.sources().list(&text(&args[0])?).into_iter();
            let matching = files.filter(|path| pattern.is_match(path.rsplit('/').next().unwrap_or(path)));
            run.give(&args[args.len() - 1], Term::list(matching.map(Term::string)))
        }),
    action(".verbose Level", 1..=1, "What `.log` shows: at 0 only warnings and worse, at 1 also `info`, at 2 everything.",
        ".verbose(2)",
        |run, args| {
            run.state.rare().verbosity = Some(number(&args[0])? as u8);
            YES
        }),
    action(".version Text", 1..=1, "The version of ragent.",
        ".version(V); .string(V)",
        |run, args| run.give(&args[0], Term::string(env!("CARGO_PKG_VERSION")))),
];

fn wait(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let (timeout, elapsed) = (args.get(1).map(number).transpose()?, args.get(2).cloned());
    let what = if args[0].as_str().is_some() {
        run.code_in(&args[0])
            .map(|parsed| run.bindings.import(&parsed))?
    } else {
        args[0].clone()
    };
    let wait = match what.kind() {
        _ if what.as_number().is_some() => {
            return run
                .wait_for(Wait::Time, Some(number(&what)?), elapsed)
                .and(YES);
        }
        _ if trigger_parts(&what).is_some() => Wait::Event(what),
        Some(kind) if kind == Kind::Literal || kind.is_formula() => {
            if run.solve_term(&what)? {
                return elapsed.map_or(YES, |elapsed| run.give(&elapsed, 0.0));
            }
            Wait::Condition(what)
        }
        _ => return Err(Error::expected("a time, an event or a condition", &what)),
    };
    run.wait_for(wait, timeout, elapsed).and(YES)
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

fn local_time(run: &Run) -> NaiveDateTime {
    let millis = run.unix_millis() + i64::from(run.host.epoch().utc_offset_seconds) * 1000;
    DateTime::from_timestamp_millis(millis)
        .unwrap_or_default()
        .naive_utc()
}

fn give_numbers(run: &mut Run, args: &[Term], numbers: &[u32]) -> Fallible<Outcome> {
    Ok(args
        .iter()
        .zip(numbers)
        .all(|(arg, &number)| run.bindings.unify(arg, 0, &Term::num(number.into()), 0))
        .into())
}

fn random(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let has_items = args.len() > 1 && (args[0].is_list() || run.contents(&args[0]).is_some());
    let items = has_items.then(|| run.items_of(&args[0])).transpose()?;
    let (pattern, times) = match &args[usize::from(has_items)..] {
        [value] => (value.clone(), 1),
        [value, times] => (value.clone(), number(times)? as u64),
        _ => return Err(Error::expected("a list", &args[0])),
    };
    let mut turns = 0..if times == 0 { u64::MAX } else { times };
    let next = Box::new(move |state: &mut crate::agent::State| {
        turns.next()?;
        match &items {
            Some(items) => items.get(state.random.below(items.len())).cloned(),
            None => Some(Term::num(state.random.fraction())),
        }
    });
    Ok(Outcome::Answers(Box::new(Answers {
        pattern,
        next,
        free_standing: false,
    })))
}
