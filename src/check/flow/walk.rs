//! Follows each clause with sets of values, until nothing new can reach any agent.

use super::sight::{Sight, Usage};
use super::system::System;
use super::tables::{Channel, Found, Key, Supply, Tables};
use super::values::Values;
use crate::check::code::{
    NAMING_GOALS, Plan, awaited_by, inner_query, is_unknown, is_written, name_of,
};
use crate::check::messages::arguments;
use crate::protocol::Schema;
use crate::sources::PARAMETERS;
use crate::syntax::asl::{Clause, Item};
use crate::term::{Function, Kind, Prefix, Relation, Rule, Span, Step, Term, deep, names};

/// Fills the system's tables, and gives what the clauses show with their final values.
pub(crate) fn follow<'u>(system: &mut System<'u>) -> Vec<Sight<'u>> {
    let units = system.units.iter().enumerate();
    let items =
        Vec::from_iter(units.flat_map(|(at, unit)| unit.items.iter().map(move |item| (at, item))));
    system.tables = Tables::new(items.len());
    let mut sights = Vec::from_iter(items.iter().map(|_| None));
    for is_assuming in [false, true] {
        if is_assuming {
            system.tables.assume_what_is_missing();
        }
        while let Some(number) = system.tables.next_stale() {
            let (unit, item) = items[number];
            let Some(clause) = item.clause() else {
                continue;
            };
            let mut walk = Walk {
                system,
                unit,
                clause,
                watcher: sights[number].is_none().then_some(number),
                variables: Vec::new(),
                trail: Vec::new(),
                is_under_not: false,
                sights: Vec::new(),
            };
            walk.item(item);
            sights[number] = Some(walk.sights);
        }
    }
    sights.into_iter().flatten().flatten().collect()
}

struct Walk<'s, 'u> {
    system: &'s mut System<'u>,
    unit: usize,
    clause: &'u Clause,
    /// The number of the clause, the first time that it is followed.
    watcher: Option<usize>,
    /// Those past its end may hold anything.
    variables: Vec<Values>,
    /// What variables held before they were narrowed.
    trail: Vec<(usize, Values)>,
    is_under_not: bool,
    sights: Vec<Sight<'u>>,
}

impl<'u> Walk<'_, 'u> {
    fn item(&mut self, item: &'u Item) {
        let Clause { term, span, .. } = self.clause;
        match item {
            Item::Goal(_) => self.start(term, span),
            Item::Belief(_) => self.give(Channel::Belief, term, span),
            _ if let Some(Rule { head, body }) = term.as_rule() => {
                self.query(body, span);
                self.give(Channel::Rule, head, span);
            }
            _ => Plan::of(term, self.clause)
                .into_iter()
                .for_each(|plan| self.plan(plan)),
        }
    }

    fn see(&mut self, term: &'u Term, around: &'u Span, usage: Usage<'u>, values: Vec<Values>) {
        self.sights.push(Sight {
            unit: self.unit,
            clause: self.clause,
            term,
            around,
            usage,
            values,
        });
    }

    /// Follows a part that may or may not run, or run again. What it has found out is then forgotten.
    fn aside(&mut self, part: impl FnOnce(&mut Self)) {
        let mark = self.trail.len();
        part(self);
        for (index, before) in self.trail.drain(mark..).rev() {
            self.variables[index] = before;
        }
    }

    fn narrow(&mut self, term: &Term, values: &Values) {
        if let Term::Var(var) = term {
            let count = self.variables.len().max(var.index() as usize + 1);
            self.variables.resize_with(count, || Values::ANY);
            let own = &mut self.variables[var.index() as usize];
            let narrowed = own.meet(values);
            self.trail
                .push((var.index() as usize, std::mem::replace(own, narrowed)));
        } else if let Some(args) = values.arguments_like(term).filter(|_| is_written(term)) {
            term.args()
                .iter()
                .zip(args)
                .for_each(|(arg, values)| self.narrow(arg, values));
        } else if values.is_empty() || is_written(term) && values.excludes(&Values::LITERALS) {
            term.each_var(|var| self.narrow(&Term::Var(var), &Values::default()));
        }
    }

    fn values(&self, term: &Term) -> Values {
        match term {
            Term::Var(var) => self
                .variables
                .get(var.index() as usize)
                .map_or(Values::ANY, Values::clone),
            Term::Num(_) | Term::Str(_) | Term::Atom(_) if !is_unknown(term) => {
                Values::constant(term.clone())
            }
            Term::Nil | Term::Cons(_) => Values::LISTS,
            _ if is_written(term) && term.args().is_empty() => Values::LITERALS,
            Term::Compound(literal) if is_written(term) => Values::structure(
                &literal.name,
                deep(|| term.args().iter().map(|arg| self.values(arg)).collect()),
            ),
            // With a variable in it, arithmetic may be kept as a term; but then nothing is known of that variable.
            _ if matches!(term.kind(), Some(Kind::Function(_))) => Values::NUMBERS,
            _ => Values::ANY,
        }
    }

    fn arguments(&mut self, term: &'u Term, around: &'u Span) -> Vec<Values> {
        let span = term.span().unwrap_or(around);
        term.args()
            .iter()
            .for_each(|arg| self.arithmetic(arg, span));
        term.args().iter().map(|arg| self.values(arg)).collect()
    }

    /// Notes the operands and the counted queries in an argument.
    fn arithmetic(&mut self, arg: &'u Term, around: &'u Span) {
        arg.walk(|part| match (part.kind(), part.args()) {
            (Some(Kind::Function(Function::Count)), [query]) => {
                self.aside(|walk| walk.query(query, part.span().unwrap_or(around)));
                false
            }
            (Some(Kind::Function(function)), operands) if function.is_operator() => {
                for operand in operands.iter().filter(|it| it.is_var()) {
                    let values = vec![self.values(operand)];
                    self.see(
                        operand,
                        part.span().unwrap_or(around),
                        Usage::Operand,
                        values,
                    );
                }
                true
            }
            (kind, _) => !kind.is_some_and(Kind::is_code),
        });
    }

    /// What a literal carries, with only the sources that are written on it.
    fn supply(&mut self, literal: &'u Term, around: &'u Span) -> Supply {
        let mut supply = Supply {
            args: self.arguments(literal, around),
            ..Supply::filled(0, &Values::default())
        };
        let annots = literal.annots();
        for annot in annots.items().chain([annots.end()]) {
            match (annot.args_of(&names::SOURCE, 1), annot.name()) {
                _ if annot.is_open() => {
                    supply.sources.join(&Values::ANY) | supply.annots.join(&Values::ANY)
                }
                (Some([source]), _) => supply.sources.join(&self.values(source)),
                (_, name) => {
                    name.is_some_and(|name| supply.annots.join(&Values::constant(name.into())))
                }
            };
        }
        supply
    }

    fn give(&mut self, channel: Channel, literal: &'u Term, around: &'u Span) {
        if !is_written(literal) {
            return;
        }
        let mut supply = self.supply(literal, around);
        supply.sources.join(&match channel {
            Channel::Belief if supply.sources.is_empty() => Values::constant((&names::SELF).into()),
            Channel::Belief => Values::default(),
            Channel::Goal | Channel::Signal => Values::constant((&names::SELF).into()),
            _ => Values::ANY,
        });
        // `--set` changes the value of a parameter.
        if let (PARAMETERS, [_, value]) = (&*around.source.name, &mut supply.args[..]) {
            *value = Values::ANY;
        }
        self.system
            .tables
            .add(Some(self.unit), channel, Key::of(literal), &supply);
        self.see(literal, around, Usage::Supply(channel), supply.args);
    }

    fn start(&mut self, goal: &'u Term, around: &'u Span) {
        self.give(Channel::Goal, goal, around);
        if let Some(condition) = awaited_by(goal, &self.system.units[self.unit]) {
            self.aside(|walk| walk.query(condition, goal.span().unwrap_or(around)));
        }
        if matches!(name_of(goal), "attempt" | "enact") {
            arguments(goal).for_each(|message| self.attempt(message));
        }
    }

    /// Gives the parameters that a message binds their values.
    fn attempt(&mut self, message: &'u Term) {
        let Some(roles) = &self.system.units[self.unit].roles else {
            return;
        };
        let slots = roles
            .schemas_for(message)
            .flat_map(|it| roles.schema(it).slots.iter().zip(message.args()));
        for (slot, value) in slots.filter(|(slot, _)| slot.out) {
            let values = Some(self.values(value)).filter(|it| !it.admits(&(&names::OUT).into()));
            let supply = Supply::filled(1, &values.unwrap_or(Values::ANY));
            self.system
                .tables
                .add(None, Channel::Parameter, Key::of_parameter(slot), &supply);
        }
    }

    /// Gives the variables of a subgoal the values that its plans leave in them.
    fn take_outcome(&mut self, goal: &'u Term) {
        if !is_written(goal) || goal.is_ground() || !self.system.sees_all_plans(self.unit, goal) {
            return;
        }
        let key = Key::of(goal);
        self.watch(&[Channel::Outcome], key);
        let outcome = match self.system.tables.find(self.unit, &[Channel::Outcome], key) {
            _ if self.system.tables.is_assumed(self.unit, key) => return,
            Found::Supply(outcome) => outcome,
            _ => Supply::filled(key.arity, &Values::default()),
        };
        for (arg, values) in goal.args().iter().zip(&outcome.args) {
            if !self.values(arg).is_bound() {
                self.narrow(arg, values);
            }
        }
    }

    fn note_head(&mut self, channel: Channel, plan: Plan<'u>) {
        if is_written(plan.head) && matches!(plan.prefix, Prefix::Goal | Prefix::GoalFailure) {
            let supply = Supply {
                args: plan
                    .head
                    .args()
                    .iter()
                    .map(|arg| self.values(arg))
                    .collect(),
                ..Supply::filled(0, &Values::default())
            };
            self.system
                .tables
                .add(Some(self.unit), channel, Key::of(plan.head), &supply);
        }
    }

    fn watch(&mut self, channels: &'static [Channel], key: Key<'u>) {
        if let Some(clause) = self.watcher {
            self.system.tables.watch(clause, self.unit, channels, key);
        }
    }

    /// Gives the variables of a pattern the values of what it may match.
    fn read(&mut self, usage: Usage<'u>, pattern: &'u Term, around: &'u Span) {
        if !is_written(pattern) {
            return;
        }
        let (unit, key, channels) = (self.unit, Key::of(pattern), usage.reads());
        if let ("enabled" | "sent", [message]) = (key.name, pattern.args())
            && let Some(schema) = self.system.schema(unit, message)
        {
            return self.read_outgoing(usage, message, schema, pattern.span().unwrap_or(around));
        }
        match self
            .system
            .schema(unit, pattern)
            .filter(|_| channels[0] == Channel::Belief)
        {
            Some(schema) => (schema.slots.iter())
                .for_each(|slot| self.watch(&[Channel::Parameter], Key::of_parameter(slot))),
            None => self.watch(channels, key),
        }
        let values = match usage {
            Usage::Trigger(_) => pattern.args().iter().map(|arg| self.values(arg)).collect(),
            _ => self.arguments(pattern, around),
        };
        self.see(pattern, around, usage, values);
        let supply = match self.system.find(unit, channels, pattern) {
            _ if self.system.tables.is_assumed(unit, key) => return,
            Found::Unknown => return,
            Found::Nothing => Supply::filled(key.arity, &Values::default()),
            Found::Supply(supply) => supply,
        };
        for (arg, values) in pattern.args().iter().zip(&supply.args) {
            self.narrow(arg, values);
        }
        for annot in pattern.annots().items() {
            if let Some([source]) = annot.args_of(&names::SOURCE, 1) {
                self.narrow(source, &supply.sources);
            }
        }
    }

    /// Only what the agent knows is matched. The `out` slots are for it to fill.
    fn read_outgoing(
        &mut self,
        usage: Usage<'u>,
        message: &'u Term,
        schema: &'u Schema,
        around: &'u Span,
    ) {
        let known = || {
            schema
                .slots
                .iter()
                .zip(message.args())
                .enumerate()
                .filter(|(_, (slot, _))| !slot.out)
        };
        let mut values = vec![Values::ANY; schema.slots.len()];
        for (at, (slot, arg)) in known() {
            self.watch(&[Channel::Parameter], Key::of_parameter(slot));
            values[at] = self.values(arg);
        }
        if let Found::Supply(supply) = self.system.find(self.unit, usage.reads(), message) {
            known().for_each(|(at, (_, arg))| self.narrow(arg, &supply.args[at]));
            self.see(message, around, usage, values);
        }
    }

    fn plan(&mut self, plan: Plan<'u>) {
        let span = plan.span();
        self.note_head(Channel::Head, plan);
        self.read(Usage::Trigger(plan.prefix), plan.head, span);
        if !plan.is_written_by_hand() {
            self.sights.pop_if(|it| std::ptr::eq(it.term, plan.head));
        }
        self.query(plan.context(), span);
        if let Some(condition) = plan.goal_condition() {
            self.aside(|walk| walk.query(condition, span));
        }
        for subplan in plan.subplans() {
            self.aside(|walk| deep(|| walk.plan(subplan)));
        }
        self.step(plan.body(), span);
        self.note_head(Channel::Outcome, plan);
        // What such a plan finds is the answer to a test goal.
        if plan.prefix == Prefix::TestGoal && is_written(plan.head) {
            let answer = Supply::filled(plan.head.args().len(), &Values::ANY);
            self.system
                .tables
                .add(Some(self.unit), Channel::Rule, Key::of(plan.head), &answer);
        }
    }

    fn query(&mut self, formula: &'u Term, around: &'u Span) {
        let span = formula.span().unwrap_or(around);
        deep(|| match (formula.kind(), formula.args()) {
            (Some(Kind::And), parts) => parts.iter().for_each(|part| self.query(part, span)),
            (Some(Kind::Or), parts) => {
                for part in parts {
                    self.aside(|walk| walk.query(part, span));
                }
            }
            (Some(Kind::Not), [inner]) => {
                self.is_under_not ^= true;
                self.aside(|walk| walk.query(inner, span));
                self.is_under_not ^= true;
            }
            (Some(Kind::Relation(_)), _) => self.relation(formula, span, false),
            _ if formula.is_internal_action() => self.action(formula, span, false),
            _ => {
                let is_under_not = self.is_under_not;
                self.read(Usage::Query { is_under_not }, formula, span)
            }
        });
    }

    fn relation(&mut self, term: &'u Term, span: &'u Span, is_step: bool) {
        let values = self.arguments(term, span);
        for (own, other) in [(0, 1), (1, 0)] {
            let side = &term.args()[own];
            match (term.kind(), &term.args()[other]) {
                (Some(Kind::Relation(Relation::Unify)), _) => self.narrow(side, &values[other]),
                (Some(Kind::Relation(Relation::Equal)), _) if values[other].is_bound() => {
                    self.narrow(side, &values[other])
                }
                (Some(Kind::Relation(Relation::NotEqual)), constant) => {
                    self.narrow(side, &values[own].without(constant))
                }
                _ => {}
            }
        }
        self.see(term, span, Usage::Relation { is_step }, values);
    }

    fn step(&mut self, step: &'u Term, around: &'u Span) {
        let span = step.span().unwrap_or(around);
        deep(|| match step.as_step() {
            Step::Nothing | Step::Variable => {}
            Step::Sequence { first, rest } => {
                self.step(first, span);
                self.step(rest, span);
            }
            Step::If {
                condition,
                then,
                otherwise,
            } => {
                self.guarded(condition, then, span);
                otherwise
                    .into_iter()
                    .for_each(|block| self.aside(|walk| walk.step(block, span)));
            }
            Step::While { condition, body } | Step::For { condition, body } => {
                self.guarded(condition, body, span)
            }
            Step::Fork { branches, .. } => {
                for branch in branches {
                    self.aside(|walk| walk.step(branch, span));
                }
            }
            Step::Prefixed(Prefix::Test, formula) => {
                self.give(Channel::Question, formula, span);
                self.query(formula, span);
            }
            Step::Prefixed(Prefix::Spawn, goal) => self.start(goal, span),
            Step::Prefixed(Prefix::Achieve, goal) => {
                self.start(goal, span);
                self.take_outcome(goal);
            }
            // It goes on even if nothing matches.
            Step::Prefixed(prefix @ (Prefix::Delete | Prefix::DeleteApart), belief) => {
                self.aside(|walk| walk.read(Usage::Deletion(prefix), belief, span))
            }
            Step::Prefixed(_, belief) => self.give(Channel::Belief, belief, span),
            Step::Relation => self.relation(step, span, true),
            Step::InternalAction => self.action(step, span, true),
            Step::Action if is_written(step) => {
                let values = self.arguments(step, span);
                self.see(step, span, Usage::Action, values);
            }
            Step::Action => self.query(step, span),
        });
    }

    fn guarded(&mut self, condition: &'u Term, block: &'u Term, span: &'u Span) {
        self.aside(|walk| {
            walk.query(condition, span);
            walk.step(block, span);
        });
    }

    fn action(&mut self, call: &'u Term, span: &'u Span, is_step: bool) {
        let (name, args) = (name_of(call), call.args());
        match (name, args) {
            _ if let Some(query) = inner_query(call) => self.aside(|walk| walk.query(query, span)),
            (".send", [receivers, performative, content, ..]) => {
                let mut names = Values::default();
                for receiver in receivers.one_or_many() {
                    names.join(&self.name_agent(receiver, span));
                }
                let is_whole = !receivers.is_list() || !receivers.end().is_var();
                let receivers = self
                    .system
                    .receivers(self.unit, &names)
                    .filter(|_| is_whole);
                self.send(call, receivers, [performative, content], span);
            }
            (".broadcast", [performative, content]) => {
                self.send(call, None, [performative, content], span)
            }
            (".kill_agent", [agent, ..]) => drop(self.name_agent(agent, span)),
            (".asserta" | ".assertz", [belief]) => self.give(Channel::Belief, belief, span),
            (".abolish", [pattern]) => {
                self.aside(|walk| walk.read(Usage::Deletion(Prefix::Replace), pattern, span))
            }
            (".belief", [pattern]) => self.query(pattern, span),
            (".at", [_, event]) | (".signal", [event, ..]) => match event.as_trigger() {
                Some(goal) if goal.prefix == Prefix::Goal => {
                    self.give(Channel::Goal, goal.literal, span)
                }
                trigger => self.give(
                    Channel::Signal,
                    trigger.map_or(event, |it| it.literal),
                    span,
                ),
            },
            (".wait", [awaited, ..]) => self.aside(|walk| match awaited.as_trigger() {
                Some(event) => walk.read(Usage::Trigger(event.prefix), event.literal, span),
                None => walk.query(awaited, span),
            }),
            (_, [goal, ..]) if NAMING_GOALS.contains(&name) && is_written(goal) => {
                self.see(goal, span, Usage::NamedGoal, Vec::new())
            }
            _ => args.iter().for_each(|arg| self.arithmetic(arg, span)),
        }
        if let Some((result, values)) = self.result(name, args) {
            if is_step && result.is_var() && name != ".my_name" {
                self.see(result, span, Usage::Result(call), vec![self.values(result)]);
            }
            self.narrow(result, &values);
        }
        match (name, args) {
            (".number", [term]) => self.narrow_if_bound(term, &Values::NUMBERS),
            (".list", [term]) => self.narrow_if_bound(term, &Values::LISTS),
            (".atom" | ".literal" | ".structure", [term]) => {
                self.narrow_if_bound(term, &Values::LITERALS)
            }
            (".string", [term]) => self.narrow_if_bound(term, &Values::TEXTS_AND_LISTS),
            _ => {}
        }
    }

    fn narrow_if_bound(&mut self, term: &Term, values: &Values) {
        if self.values(term).is_bound() {
            self.narrow(term, values);
        }
    }

    /// The argument in which an action gives its one result, and what that may be.
    fn result(&self, name: &str, args: &'u [Term]) -> Option<(&'u Term, Values)> {
        Some(match (name, args) {
            (".my_name", [name]) => (name, self.system.names_of(self.unit).clone()),
            (".random" | ".nano_time", [number]) | (".length" | ".count", [_, number]) => {
                (number, Values::NUMBERS)
            }
            (".findall", [_, _, list]) | (".all_names", [list]) => (list, Values::LISTS),
            (".concat", [_, .., whole]) => (whole, Values::TEXTS_AND_LISTS),
            (".delete" | ".union" | ".difference" | ".intersection", [_, _, result])
            | (".sort" | ".reverse" | ".shuffle", [_, result]) => (result, Values::ANY),
            _ => return None,
        })
    }

    fn name_agent(&mut self, name: &'u Term, span: &'u Span) -> Values {
        let values = self.values(name);
        self.see(name, span, Usage::AgentName, vec![values.clone()]);
        values
    }

    fn send(
        &mut self,
        call: &'u Term,
        receivers: Option<Vec<usize>>,
        [performative, content]: [&'u Term; 2],
        span: &'u Span,
    ) {
        for item in content.one_or_many() {
            let usage = Usage::Mail {
                performative,
                receivers: receivers.clone(),
            };
            let mut supply = self.supply(item, span);
            supply.sources.join(self.system.names_of(self.unit));
            if (receivers.as_ref()).map_or(name_of(call) == ".send", |all| all.contains(&self.unit))
            {
                supply
                    .sources
                    .join(&Values::constant((&names::SELF).into()));
            }
            if let Some(channel) = usage.gives().filter(|_| is_written(item)) {
                let (tables, key) = (&mut self.system.tables, Key::of(item));
                let owners = (receivers.iter().flatten().copied().map(Some))
                    .chain(receivers.is_none().then_some(None));
                owners.for_each(|owner| tables.add(owner, channel, key, &supply));
                // An answer that nobody waits for comes as a `tell`.
                if channel == Channel::Question && call.args().len() <= 3 {
                    let mut answer = Supply::filled(key.arity, &Values::ANY);
                    if let (Some(_), asked @ Term::Atom(_)) = (&receivers, &call.args()[0]) {
                        answer.sources = Values::constant(asked.clone());
                        answer
                            .sources
                            .join(&Values::constant((&names::SELF).into()));
                    }
                    tables.add(Some(self.unit), Channel::Belief, key, &answer);
                }
            }
            self.see(item, span, usage, supply.args);
        }
    }
}
