//! Where the code supplies or reads something that it does not spell out, as in `+Fact` or `!Goal`.
//!
//! Such a term is written somewhere as data, unless the program builds terms from text or lists.

use rustc_hash::FxHashMap;

use super::tables::Channel;
use crate::agent::is_performative;
use crate::check::code::{NAMING_GOALS, Unit, is_written, name_of};
use crate::term::{Function, Kind, Prefix, Relation, Term, deep, names};

/// These can give a literal whose name is written nowhere as data.
const BUILDERS: [&str; 13] = [
    ".term2string",
    ".concat",
    ".replace",
    ".puts",
    ".belief",
    ".intend",
    ".desire",
    ".intention",
    ".current_intention",
    ".relevant_plan",
    ".relevant_plans",
    ".relevant_rules",
    ".plan_label",
];

/// What one unit does with terms that it gets at run time.
#[derive(Clone, Copy, Default)]
pub(crate) struct Unseen {
    adds: bool,
    starts: bool,
    /// It may ask about any belief.
    pub reads: bool,
    /// It may have a plan for any goal.
    pub serves: bool,
    /// A goal may end well with no plan of its own name having run to its end.
    pub cuts_goals_short: bool,
    /// It decides itself what a message means.
    pub reads_mail: bool,
}

#[derive(Default)]
pub(crate) struct Survey<'u> {
    /// How often each name stands in an argument or in a string.
    data: FxHashMap<&'u str, usize>,
    pub units: Vec<Unseen>,
    own: Unseen,
    /// Some agent sends what it does not spell out.
    mails: bool,
    builds: bool,
    /// Plans may be added or taught.
    pub has_unseen_code: bool,
    /// The names given to `.create_agent` and `.clone`.
    pub created: Vec<&'u Term>,
}

impl<'u> Survey<'u> {
    pub fn of(units: &'u [Unit]) -> Survey<'u> {
        let mut survey = Survey::default();
        for unit in units {
            unit.clauses().for_each(|clause| survey.code(&clause.term));
            survey.own.reads_mail |= unit.is_remote;
            survey.units.push(std::mem::take(&mut survey.own));
        }
        survey
    }

    pub fn is_data(&self, name: &str) -> bool {
        self.data.contains_key(name)
    }

    pub fn is_written_once(&self, constant: &str) -> bool {
        self.data.get(constant) == Some(&1)
    }

    pub fn may_supply(&self, unit: usize, channel: Channel, name: &str) -> bool {
        let own = self.units[unit];
        let has_way = match channel {
            Channel::Goal => own.starts,
            Channel::Question => own.reads,
            _ => own.adds,
        };
        (has_way || self.mails || self.has_unseen_code) && (self.builds || self.is_data(name))
    }

    fn data(&mut self, term: &'u Term) {
        term.walk(|part| {
            let words = part
                .as_str()
                .into_iter()
                .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
            for word in words.chain(part.name().map(|name| name.as_str())) {
                *self.data.entry(word).or_default() += 1;
            }
            self.builds |= part.kind() == Some(Kind::Relation(Relation::Univ))
                || BUILDERS.contains(&name_of(part));
            true
        });
    }

    /// A literal that is believed, asked, started or sent. Says whether it is one.
    fn literal(&mut self, term: &'u Term) -> bool {
        if !is_written(term) {
            self.data(term);
            return false;
        }
        term.args().iter().for_each(|arg| self.data(arg));
        self.data(term.annots());
        true
    }

    fn code(&mut self, term: &'u Term) {
        deep(|| match (term.kind(), term.args()) {
            _ if let Some(plan) = term.as_plan() => {
                self.trigger(plan.trigger());
                self.own.cuts_goals_short |= plan.goal_condition().is_some();
                let parts = [plan.context(), plan.body()]
                    .into_iter()
                    .chain(plan.goal_condition());
                (parts.chain(plan.subplans().map(|it| it.term()))).for_each(|part| self.code(part));
            }
            (Some(Kind::Sequence), [step, rest]) => {
                self.has_unseen_code |= step.is_open() || rest.is_open();
                [step, rest].into_iter().for_each(|part| self.code(part));
            }
            (Some(Kind::Prefixed(prefix)), [operand]) => match prefix {
                Prefix::Test => self.code(operand),
                Prefix::Achieve | Prefix::Spawn => self.own.starts |= !self.literal(operand),
                Prefix::Delete | Prefix::DeleteApart => self.own.reads |= !self.literal(operand),
                _ => self.own.adds |= !self.literal(operand),
            },
            (Some(Kind::And | Kind::Or | Kind::Not | Kind::Rule), parts) => {
                parts.iter().for_each(|part| self.code(part))
            }
            (Some(Kind::Function(Function::Count)), [query]) => self.code(query),
            (Some(Kind::Relation(relation)), sides) => {
                self.builds |= relation == Relation::Univ;
                sides.iter().for_each(|side| self.data(side));
            }
            (_, parts) if term.is_control() => {
                // A block of one variable is not wrapped in a sequence.
                self.has_unseen_code |= parts[1..].iter().any(Term::is_open);
                parts.iter().for_each(|part| self.code(part))
            }
            _ if term.is_internal_action() => self.action(term),
            _ if term.is_atom(&names::TRUE) || term.is_atom(&names::FALSE) => {}
            _ => self.own.reads |= !self.literal(term),
        });
        if let Some(plan) = term.as_plan() {
            self.has_unseen_code |= plan.body().is_open();
        }
    }

    fn trigger(&mut self, trigger: &'u Term) {
        let Some(event) = trigger.as_trigger() else {
            return;
        };
        let is_for_any = !self.literal(event.literal);
        let reads_mail = event.literal.name() == Some(&names::KQML_RECEIVED);
        self.own.reads_mail |= reads_mail;
        self.builds |= is_for_any || reads_mail;
        match event.prefix {
            Prefix::Goal => self.own.serves |= is_for_any,
            Prefix::GoalFailure => self.own.cuts_goals_short |= is_for_any,
            Prefix::GoalState => {}
            _ => self.own.reads |= is_for_any,
        }
    }

    fn action(&mut self, call: &'u Term) {
        let name = name_of(call);
        self.builds |= BUILDERS.contains(&name) || crate::agent::actions::find(name).is_none();
        self.own.cuts_goals_short |=
            matches!(name, ".succeed_goal" | ".done" | ".drop_future_intention");
        match (name, call.args()) {
            (".print" | ".println" | ".printf" | ".log", _) => {}
            (".send", [_, performative, content, ..]) | (".broadcast", [performative, content]) => {
                let written = performative.as_atom().map_or("", |it| it.as_str());
                self.has_unseen_code |= written.ends_with("How") || performative.is_var();
                for item in content.one_or_many() {
                    self.mails |=
                        !self.literal(item) || content.is_list() && content.end().is_var();
                }
                if !is_performative(written) {
                    self.data(content);
                }
            }
            (".asserta" | ".assertz", [belief]) => self.own.adds |= !self.literal(belief),
            (".at", [_, event]) | (".signal", [event, ..]) => {
                let is_unseen = !self.literal(event.as_trigger().map_or(event, |it| it.literal));
                self.own.adds |= is_unseen;
                self.own.starts |= is_unseen;
            }
            (".findall" | ".setof" | ".min" | ".max", [other, query, _])
            | (".count", [query, other])
            | (".eval", [other, query]) => {
                self.data(other);
                self.code(query);
            }
            (".abolish" | ".belief", [query]) => self.code(query),
            (".wait", [awaited, ..]) if let Some(event) = awaited.as_trigger() => {
                self.own.reads |= !self.literal(event.literal)
            }
            // A variable there nearly always holds a time.
            (".wait", [awaited, ..])
                if awaited.is_literal() || awaited.kind().is_some_and(Kind::is_formula) =>
            {
                self.code(awaited)
            }
            (_, [goal, ..]) if NAMING_GOALS.contains(&name) && is_written(goal) => {
                self.literal(goal);
            }
            (_, args) => {
                args.iter().for_each(|arg| self.data(arg));
                self.has_unseen_code |= matches!(name, ".add_plan" | ".include");
                // The code of these is in a file that is not known.
                let is_unread = name == ".include"
                    || name == ".create_agent" && args.get(1).is_some_and(Term::is_var);
                self.builds |= is_unread;
                self.mails |= is_unread || name == ".create_agent" && args.len() > 2;
                if matches!(name, ".create_agent" | ".clone") {
                    self.created.extend(args.first());
                }
            }
        }
    }
}
