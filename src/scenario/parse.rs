//! Reads commands.

use super::command::{ActionRule, Breakpoint, COMMANDS, Change, Command, Line, LoadOptions, View};
use super::entries::{address_length, bare};
use super::patterns::steps;
use super::question::Question;
use crate::agent::Micros;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Options};
use crate::syntax::parse_time;
use crate::term::{Kind, Prefix, Relation, Span, Sym, Term, names};

type Parsed<T> = Result<T, Diagnostic>;

/// Variables keep their names, as answers are shown by them.
fn options() -> Options {
    Options {
        at_load: true,
        ..Options::default()
    }
}

/// What is left of a line.
#[derive(Clone)]
struct Rest(Span);

impl Rest {
    fn text(&self) -> &str {
        self.0.text()
    }

    fn part(&self, range: std::ops::Range<usize>) -> Rest {
        let (start, text) = (self.0.range().start + range.start, &self.text()[range]);
        let start = start + text.len() - text.trim_start().len();
        Rest(self.0.source.span(start..start + text.trim().len()))
    }

    fn after(&self, length: usize) -> Rest {
        self.part(length..self.text().len())
    }

    fn word(&mut self) -> Option<Rest> {
        let length = self
            .text()
            .find(char::is_whitespace)
            .unwrap_or(self.text().len());
        let word = self.part(0..length);
        *self = self.after(length);
        (length > 0).then_some(word)
    }

    fn address(&mut self) -> Option<Sym> {
        let length = address_length(self.text())?;
        let name = Sym::new(&self.text()[..length]);
        *self = self.after(length + 1);
        Some(name)
    }

    /// `agent:`, or a first word that is only a name.
    fn agent(&mut self) -> Option<Sym> {
        self.address().or_else(|| {
            let mut rest = self.clone();
            let word = rest
                .word()
                .filter(|word| address_length(&format!("{}:", word.text())).is_some())?;
            *self = rest;
            Some(Sym::new(word.text()))
        })
    }

    fn wrong<T>(&self, wanted: &str) -> Parsed<T> {
        let found = if self.text().is_empty() {
            String::new()
        } else {
            format!(", found `{}`", self.text())
        };
        Err(Diagnostic::error(format!("expected {wanted}{found}")).at(&self.0, "here"))
    }

    fn needed(&mut self, wanted: &str) -> Parsed<Rest> {
        self.word().map_or_else(|| self.wrong(wanted), Ok)
    }

    /// All that is left, without a final period.
    fn all(&mut self, wanted: &str) -> Parsed<Span> {
        let all = self.part(0..self.text().strip_suffix('.').unwrap_or(self.text()).len());
        *self = self.after(self.text().len());
        if all.text().is_empty() {
            all.wrong(wanted)
        } else {
            Ok(all.0)
        }
    }

    fn words(&mut self, wanted: &str) -> Parsed<String> {
        let text = self.text().trim_matches('"').to_owned();
        *self = self.after(self.text().len());
        if text.is_empty() {
            self.wrong(wanted)
        } else {
            Ok(text)
        }
    }

    fn count(&mut self) -> Parsed<Option<u64>> {
        self.word()
            .map(|word| {
                word.text()
                    .parse()
                    .or_else(|_| word.wrong("a whole number"))
            })
            .transpose()
    }

    fn name(&self) -> Parsed<Sym> {
        let name = asl::parse_term(&self.0, &options())
            .ok()
            .and_then(|clause| clause.term.to_name());
        name.map_or_else(|| self.wrong("a name"), Ok)
    }

    fn chance(&mut self) -> Parsed<f64> {
        const WANTED: &str = "a probability from 0 to 1";
        let word = self.needed(WANTED)?;
        word.text()
            .parse()
            .ok()
            .filter(|chance| (0.0..=1.0).contains(chance))
            .map_or_else(|| word.wrong(WANTED), Ok)
    }

    fn time(&mut self) -> Parsed<Micros> {
        let (whole, time) = (self.clone(), parse_time(self.text()));
        *self = self.after(self.text().len());
        time.map_or_else(|| whole.wrong("a time such as 200ms, 5s, 2min or 1h"), Ok)
    }

    fn term(&mut self, wanted: &str) -> Parsed<Term> {
        Ok(asl::parse_term(&self.all(wanted)?, &options())?.term)
    }

    fn question(&mut self) -> Parsed<Question> {
        if self.text().starts_with('?') {
            *self = self.after(1);
        }
        self.term("a formula").map(Question::new)
    }

    fn code(&mut self, wanted: &str) -> Parsed<Term> {
        Ok(asl::parse_code(&self.all(wanted)?, &options())?.term)
    }

    /// A trigger, a goal such as `!g`, or a formula.
    fn subject(&mut self, wanted: &str) -> Parsed<Term> {
        if !self.text().starts_with(['+', '-', '!', '^']) {
            return self.question().map(|question| question.formula);
        }
        let (whole, code) = (self.clone(), self.code(wanted)?);
        match (code.kind(), code.args()) {
            (Some(Kind::Prefixed(_)), _) => Ok(code),
            (Some(Kind::Sequence), [step, rest])
                if rest.is_atom(&names::TRUE)
                    && step.kind() == Some(Kind::Prefixed(Prefix::Achieve)) =>
            {
                Ok(step.clone())
            }
            _ => whole.wrong(wanted),
        }
    }

    fn trigger(&mut self) -> Parsed<Term> {
        const WANTED: &str = "an event such as +!goal or +belief";
        let (whole, subject) = (self.clone(), self.subject(WANTED)?);
        match subject.kind() {
            Some(Kind::Prefixed(Prefix::Achieve)) => Ok(Term::of_kind(
                Kind::Prefixed(Prefix::Goal),
                subject.args().to_vec(),
            )),
            Some(Kind::Prefixed(_)) => Ok(subject),
            _ => whole.wrong(WANTED),
        }
    }

    fn literal(&mut self, wanted: &str) -> Parsed<Term> {
        let (whole, term) = (self.clone(), self.term(wanted)?);
        if term.is_literal() || term.is_open() {
            Ok(term)
        } else {
            whole.wrong(wanted)
        }
    }

    fn optional<T>(&mut self, read: impl FnOnce(&mut Rest) -> Parsed<T>) -> Parsed<Option<T>> {
        (!self.text().is_empty()).then(|| read(self)).transpose()
    }

    fn percepts(&self, body: &Term, may_fail: bool) -> Parsed<()> {
        let is_allowed = |step: &&Term| match (step.kind(), step.args()) {
            (Some(Kind::Prefixed(Prefix::Add | Prefix::Delete | Prefix::Replace)), [percept]) => {
                percept.is_literal()
            }
            (Some(Kind::Relation(Relation::Unify)), _) => may_fail,
            _ => may_fail && step.is_atom(&names::FALSE),
        };
        match steps(body).find(|step| !is_allowed(step)) {
            Some(_) => self.wrong("changes of percepts, such as `-at(_); +at(home)`"),
            None => Ok(()),
        }
    }

    /// Splits `ACTION after TIME REST` into the time and the text without it.
    fn without_duration(&self) -> Parsed<(Micros, String)> {
        let text = self.text();
        let follows_action = |&(at, word): &(usize, &str)| {
            let before = asl::parse_term(&self.part(0..at).0, &options());
            text[..at].ends_with(|c: char| c.is_whitespace() || c == ')')
                && !text[at + word.len()..].starts_with(|c: char| c.is_alphabetic())
                && before.is_ok_and(|action| action.term.is_literal())
        };
        let Some((at, word)) = text.match_indices("after").find(follows_action) else {
            return Ok((0, text.into()));
        };
        let rest = self.after(at + word.len());
        let length = rest.text().find([':', '<']).unwrap_or(rest.text().len());
        let time = rest.part(0..length).time()?;
        Ok((time, format!("{} {}", &text[..at], &rest.text()[length..])))
    }

    /// It is read as a plan for the action.
    fn action(&mut self) -> Parsed<ActionRule> {
        let written = Rest(self.all("an action")?);
        let (after, text) = written.without_duration()?;
        let text = asl::loose_text("action", &format!("+!{text} ."));
        let plan = asl::parse_code(&text, &options())
            .map_err(|error| {
                Diagnostic {
                    labels: Vec::new(),
                    ..error
                }
                .at(&written.0, "in here")
            })?
            .term;
        match plan.as_plan() {
            Some(parts) => written.percepts(parts.body(), true)?,
            None => return written.wrong("an action"),
        }
        Ok(ActionRule { plan, after })
    }

    fn setting(&mut self) -> Parsed<LoadOptions> {
        const WANTED: &str = "reorder, duplicate, drop, delay or reliable";
        let word = self.needed(WANTED)?;
        Ok(match word.text() {
            "reliable" => LoadOptions::Reliable,
            "reorder" => LoadOptions::Reorder,
            "duplicate" => LoadOptions::Duplicate(self.chance()?),
            "drop" => LoadOptions::Drop(self.chance()?),
            "delay" => LoadOptions::Delay(self.time()?),
            _ => return word.wrong(WANTED),
        })
    }

    fn breakpoint(&mut self, agent: &mut Option<Sym>) -> Parsed<Breakpoint> {
        *agent = self.address();
        let mut rest = self.clone();
        let kind = rest
            .word()
            .filter(|word| ["message", "when"].contains(&word.text()));
        let Some(kind) = kind else {
            return self
                .subject("a message, an event or a belief")
                .map(Breakpoint::Subject);
        };
        *self = rest;
        *agent = self.address().or(agent.take());
        match kind.text() {
            "message" => self.literal("a message").map(Breakpoint::Message),
            _ => self.question().map(Breakpoint::Condition),
        }
    }

    fn command(&mut self, name: &Rest, agent: &mut Option<Sym>) -> Parsed<Command> {
        *agent = match name.text() {
            ":beliefs" | ":plans" | ":intentions" | ":events" | ":enactments" | ":commitments"
            | ":enabled" => self.agent(),
            ":expect" | ":always" | ":expect-failure" | ":why" | ":drop" | ":percept"
            | ":action" => self.address(),
            _ => None,
        };
        let (change, show) = (Command::Change, Command::Show);
        Ok(match name.text() {
            ":load" => Command::Load(self.words("a file")?.into()),
            ":reload" => Command::Reload,
            ":test" => Command::Test(self.words("the name of the test")?),
            ":run" => Command::Run(self.optional(Rest::time)?),
            ":step" => Command::Step(self.count()?.unwrap_or(1)),
            ":back" => Command::Back(self.count()?.unwrap_or(1)),
            ":break" => Command::Break(self.optional(|rest| rest.breakpoint(agent))?),
            ":unbreak" => Command::Unbreak(self.count()?.map(|number| number as usize)),
            ":watch" => Command::Watch(match self.word() {
                Some(word) if word.text() == "off" => false,
                Some(word) if word.text() != "on" => return word.wrong("on or off"),
                _ => true,
            }),
            ":save" => Command::Save(self.words("a file")?.into()),
            ":quit" | ":q" | ":exit" => Command::Quit,
            ":expect" => Command::Expect(self.question()?),
            ":always" => change(Change::Always(self.question()?)),
            ":expect-failure" => {
                *self = self
                    .after(self.text().len() - self.text().trim_start_matches(['+', '!']).len());
                change(Change::ExpectFailure(self.literal("a goal")?))
            }
            ":hold" => change(Change::Hold(self.needed("the name of a message")?.name()?)),
            ":release" => change(Change::Release(
                self.word().map(|word| word.name()).transpose()?,
            )),
            ":network" => change(Change::Network(self.setting()?)),
            ":play" => {
                let first = self.needed("the name of an agent")?;
                let words = std::iter::once(first).chain(std::iter::from_fn(|| self.word()));
                change(Change::Play(
                    words.map(|word| word.name()).collect::<Parsed<_>>()?,
                ))
            }
            ":percept" => {
                let whole = self.clone();
                let body = asl::parse_body(&self.all("+percept or -percept")?, &options())?;
                whole.percepts(&body.term, false)?;
                change(Change::Percept(body.term))
            }
            ":action" => change(Change::Action(self.action()?)),
            ":drop" if self.text().starts_with('@') => {
                *self = self.after(1);
                change(Change::Drop(Term::Atom(self.needed("a label")?.name()?)))
            }
            ":drop" if self.text().starts_with('!') => {
                change(Change::Drop(self.subject("a goal")?))
            }
            ":drop" => change(Change::Drop(self.trigger()?)),
            ":agents" => show(View::Agents),
            ":beliefs" => show(View::Beliefs(
                self.optional(|rest| rest.literal("a pattern"))?,
            )),
            ":plans" => show(View::Plans(self.optional(Rest::trigger)?)),
            ":intentions" => show(View::Intentions),
            ":events" => show(View::Events),
            ":mail" => show(View::Mail),
            ":enactments" => show(View::Enactments),
            ":commitments" => show(View::Commitments),
            ":enabled" => show(View::Enabled),
            ":why" => show(View::Why(self.subject("a message, an event or a belief")?)),
            ":diff" => show(View::Diff(self.count()?, self.count()?)),
            ":help" | ":h" | ":?" => show(View::Help(self.word().map(|word| word.text().into()))),
            unknown => {
                return Err(
                    Diagnostic::error(format!("there is no command `{unknown}`"))
                        .at(&name.0, "unknown command")
                        .hint("`:help` lists the commands")
                        .suggest(unknown, COMMANDS.iter().map(|(name, ..)| *name)),
                );
            }
        })
    }
}

/// `None` if there is nothing but blanks and comments.
pub(crate) fn parse_line(entry: &Span) -> Parsed<Option<Line>> {
    let (bare, open_comment) = bare(entry.text());
    if let Some(start) = open_comment {
        let opening = Rest(entry.clone()).part(start..start + 2);
        return Err(
            Diagnostic::error("this comment is never closed").at(&opening.0, "end it with `*/`")
        );
    }
    if bare.trim().is_empty() {
        return Ok(None);
    }
    let mut rest =
        Rest(entry.clone()).part(bare.len() - bare.trim_start().len()..bare.trim_end().len());
    let span = rest.0.clone();
    let mut agent = rest.address();
    let command = if agent.is_none() && rest.text().starts_with(':') {
        let name = rest.needed("a command")?;
        let with_usage =
            |error: Diagnostic| match COMMANDS.iter().find(|(known, ..)| *known == name.text()) {
                Some((name, usage, _)) if error.hint.is_none() => error.hint(format!(
                    "the form is `{}`",
                    format!("{name} {usage}").trim()
                )),
                _ => error,
            };
        let command = rest.command(&name, &mut agent).map_err(with_usage)?;
        if !rest.text().is_empty() {
            return rest.wrong("nothing more").map_err(with_usage);
        }
        command
    } else if rest.text().starts_with('?') {
        Command::Show(View::Query(rest.question()?))
    } else {
        Command::Change(Change::Code(
            rest.code("a goal, a belief, a query or a plan")?,
        ))
    };
    Ok(Some(Line {
        span,
        agent,
        command,
    }))
}
