//! Safety, liveness and dead messages, each as a search for a run.

use super::ground::{Event, EventId, Ground, Node, NodeId};
use super::sat::{Exhausted, Lit};
use super::search::{Run, Search};
use super::{Answer, Cause, Fault};
use crate::protocol::{ParameterId, SchemaId};
use crate::syntax::bspl::Adornment;

/// Two events that both have a parameter as `out`.
type Clash = (ParameterId, EventId, EventId);

impl Search<'_> {
    /// Holds if only the events that `allowed` accepts happen.
    fn only(&mut self, allowed: impl Fn(&Event) -> bool) -> Lit {
        let barred = self
            .ground
            .events
            .iter()
            .zip(&self.happens)
            .filter(|(event, _)| !allowed(event));
        self.sat.all(barred.map(|(_, &event)| !event))
    }

    fn any_clash(&mut self, clashes: &[Clash]) -> Lit {
        let by_first = clashes.chunk_by(|a, b| a.1 == b.1).map(|clashes| {
            let second = self
                .sat
                .some(clashes.iter().map(|clash| self.happens[clash.2]));
            self.sat.all([self.happens[clashes[0].1], second])
        });
        let options: Vec<_> = by_first.collect();
        self.sat.some(options)
    }

    fn shortened(&mut self, goal: &[Lit], run: Run) -> (Run, bool) {
        self.shortest(goal)
            .map_or((run, false), |shortest| (shortest, true))
    }

    pub fn safety(mut self) -> Result<Answer, Exhausted> {
        let ground = self.ground;
        let (conflicts, unsettled) = ground.clashes();
        let no_spares = self.only(|event| !ground.uses_spare(event));
        let goal = [no_spares, self.any_clash(&conflicts)];
        let found = |clashes: &[Clash], run: &Run| {
            clashes
                .iter()
                .copied()
                .find(|&(_, a, b)| run.happened[a] && run.happened[b])
                .ok_or(Exhausted)
        };
        if let Some(run) = self.find(&goal)? {
            let (run, is_shortest) = self.shortened(&goal, run);
            let (parameter, a, b) = found(&conflicts, &run)?;
            let causes = [a, b]
                .map(|event| (ground.events[event].schema, Cause::Binds))
                .into();
            return Ok(Answer::No(Fault {
                parameter,
                causes,
                trace: self.trace(&run),
                is_shortest,
            }));
        }
        let goal = [no_spares, self.any_clash(&unsettled)];
        let Some(run) = self.find(&goal)? else {
            return Ok(Answer::Yes);
        };
        let name = &ground.protocol.parameters[found(&unsettled, &run)?.0].name;
        Ok(Answer::Undecided(format!(
            "two roles can bind the public `{name}` under different values of a private key: that is safe by \
             the keys of the messages, and unsafe by those of the protocol"
        )))
    }

    /// Runs are finite and completion lasts, so a protocol is live if every run that cannot go on is complete.
    pub fn liveness(mut self) -> Result<Answer, Exhausted> {
        let ground = self.ground;
        let usual =
            |event: &Event| ground.is_of_first_enactment(event) && !ground.uses_spare(event);
        if !self.can_halt_incomplete(usual)? {
            return Ok(Answer::Yes);
        }
        // That run may only have used up its key values. A fault must last whatever new ones are made.
        let possible = self.possible_futures();
        let goal = [self.only(usual), self.incomplete(&possible)];
        if let Some(run) = self.find(&goal)? {
            let (run, is_shortest) = self.shortened(&goal, run);
            let (parameter, causes) = ground.why_stuck(&run).ok_or(Exhausted)?;
            return Ok(Answer::No(Fault {
                parameter,
                causes,
                trace: self.trace(&run),
                is_shortest,
            }));
        }
        let useful = ground.useful_schemas();
        let retrying = |event: &Event| {
            usual(event) || (ground.is_of_first_enactment(event) && useful[event.schema])
        };
        Ok(if self.can_halt_incomplete(retrying)? {
            Answer::Undecided(format!(
                "a run with {} values of each private key ends incomplete, but further values might complete it",
                ground.bindings + 1
            ))
        } else {
            Answer::Yes
        })
    }

    fn can_halt_incomplete(&mut self, allowed: impl Fn(&Event) -> bool) -> Result<bool, Exhausted> {
        let happens = self.happens.clone();
        let goal = [
            self.only(&allowed),
            self.incomplete(&happens),
            self.sat.variable(),
        ];
        let halted = goal[2];
        for (id, event) in self
            .ground
            .events
            .iter()
            .enumerate()
            .filter(|(_, event)| allowed(event))
        {
            self.unless_hindered(event, &happens, [!halted, happens[id]]);
            event
                .receptions
                .iter()
                .for_each(|&node| self.sat.clause([!halted, !happens[id], happens[node]]));
        }
        Ok(self.find(&goal)?.is_some())
    }

    /// Demands one of `outcome`, unless the event is disabled or lacks one of its inputs in `inputs`.
    fn unless_hindered(
        &mut self,
        event: &Event,
        inputs: &[Lit],
        outcome: impl IntoIterator<Item = Lit>,
    ) {
        if !event.is_impossible {
            let lacking = event.needs.iter().map(|(_, need)| !inputs[*need]);
            let disabled = event
                .shuns
                .iter()
                .map(|(_, shunned)| shunned)
                .chain(&event.rivals);
            self.sat.clause(
                lacking
                    .chain(disabled.map(|&node| self.happens[node]))
                    .chain(outcome),
            );
        }
    }

    /// For each node, a literal that holds at least if some continuation of the run has that node.
    fn possible_futures(&mut self) -> Vec<Lit> {
        let possible: Vec<_> = self.happens.iter().map(|_| self.sat.variable()).collect();
        for (id, node) in self.ground.nodes.iter().enumerate() {
            self.sat.clause([!self.happens[id], possible[id]]);
            match node {
                Node::Send => {
                    self.unless_hindered(&self.ground.events[id], &possible, [possible[id]])
                }
                Node::Receive(event, _) => self.sat.clause([!possible[*event], possible[id]]),
                Node::Know(through) => through
                    .iter()
                    .for_each(|&node| self.sat.clause([!possible[node], possible[id]])),
            }
        }
        possible
    }

    /// Holds if some public `out` parameter is in none of the events for which `sent` holds.
    fn incomplete(&mut self, sent: &[Lit]) -> Lit {
        let missing = self
            .ground
            .goals()
            .map(|(_, events)| self.sat.all(events.iter().map(|&event| !sent[event])));
        let missing: Vec<_> = missing.collect();
        self.sat.some(missing)
    }

    /// Whether one enactment can have a message of each of these schemas.
    pub fn sends_all(
        &mut self,
        schemas: impl Iterator<Item = SchemaId>,
    ) -> Result<bool, Exhausted> {
        let goal = Vec::from_iter(schemas.map(|schema| self.some_instance(schema, true)));
        Ok(self.find(&goal)?.is_some())
    }

    fn some_instance(&mut self, schema: SchemaId, is_in_first: bool) -> Lit {
        let ground = self.ground;
        let instances = (ground.events.iter().zip(&self.happens)).filter(|(event, _)| {
            event.schema == schema && (!is_in_first || ground.is_of_first_enactment(event))
        });
        self.sat.some(instances.map(|(_, &event)| event))
    }

    pub fn dead_messages(mut self) -> Result<Vec<SchemaId>, Exhausted> {
        let events = &self.ground.events;
        let mut is_sent = vec![false; self.ground.protocol.schemas.len()];
        // The run that sends a late message sends many earlier ones too.
        for schema in (0..is_sent.len()).rev() {
            if is_sent[schema] {
                continue;
            }
            let goal = self.some_instance(schema, false);
            for node in self.find(&[goal])?.into_iter().flat_map(|run| run.order) {
                if let Some(event) = events.get(node) {
                    is_sent[event.schema] = true;
                }
            }
        }
        Ok((0..is_sent.len())
            .filter(|&schema| !is_sent[schema])
            .collect())
    }
}

impl Ground<'_> {
    fn uses_spare(&self, event: &Event) -> bool {
        let origins = event.origins.iter().flat_map(|(_, origin)| origin);
        event
            .values
            .iter()
            .chain(origins)
            .any(|(_, value)| *value == self.bindings)
    }

    fn is_public_key(&self, parameter: ParameterId) -> bool {
        let parameter = &self.protocol.parameters[parameter];
        parameter.public.is_some() && parameter.key
    }

    /// Liveness concerns one binding of the public keys.
    fn is_of_first_enactment(&self, event: &Event) -> bool {
        event
            .values
            .iter()
            .all(|&(key, value)| value == 0 || !self.is_public_key(key))
    }

    /// The clashes between related events, and those of two roles over a public parameter within one enactment.
    fn clashes(&self) -> (Vec<Clash>, Vec<Clash>) {
        let sender = |event: EventId| self.protocol.schemas[self.events[event].schema].sender;
        let (mut conflicts, mut unsettled) = (Vec::new(), Vec::new());
        for (parameter, mut binders) in self.binders().into_iter().enumerate() {
            binders.retain(|&event| !self.is_key_of(event, parameter));
            let is_public = self.protocol.parameters[parameter].public.is_some();
            for (index, &a) in binders.iter().enumerate() {
                for &b in &binders[index + 1..] {
                    if self.are_related(a, b) {
                        conflicts.push((parameter, a, b));
                    } else if is_public
                        && sender(a) != sender(b)
                        && [a, b]
                            .iter()
                            .all(|&event| self.is_of_first_enactment(&self.events[event]))
                    {
                        unsettled.push((parameter, a, b));
                    }
                }
            }
        }
        (conflicts, unsettled)
    }

    /// Each public `out` parameter, with the events that give it to the first enactment.
    fn goals(&self) -> impl Iterator<Item = (ParameterId, Vec<EventId>)> {
        self.protocol.adorned(Adornment::Out).map(|parameter| {
            let gives = |&id: &EventId| {
                let event = &self.events[id];
                self.protocol.schemas[event.schema].carries(parameter)
                    && self.is_of_first_enactment(event)
            };
            (parameter, (0..self.events.len()).filter(gives).collect())
        })
    }

    /// By schema: it binds a public `out` parameter, or an input of a message that is useful in turn.
    fn useful_schemas(&self) -> Vec<bool> {
        let schemas = &self.protocol.schemas;
        let mut useful = vec![false; schemas.len()];
        let mut wanted: Vec<_> = self.protocol.adorned(Adornment::Out).collect();
        while let Some(parameter) = wanted.pop() {
            for (schema, useful) in schemas.iter().zip(&mut useful) {
                if schema.binds(parameter) && !std::mem::replace(useful, true) {
                    wanted.extend(
                        schema
                            .slots
                            .iter()
                            .filter(|slot| !slot.out)
                            .map(|slot| slot.parameter),
                    );
                }
            }
        }
        useful
    }

    fn needs(&self, event: &Event, parameter: ParameterId) -> bool {
        let schema = &self.protocol.schemas[event.schema];
        schema.carries(parameter) && !schema.binds(parameter)
    }

    /// The parameter that keeps an event from being sent after `run`: an `out` or `nil` one that is known,
    /// or an `in` one that is known with another value.
    fn disabled_by(&self, event: &Event, run: &Run) -> Option<ParameterId> {
        let is_supplied = |parameter: ParameterId| {
            event.is_impossible && self.protocol.parameters[parameter].public.is_some()
        };
        let known = event.shuns.iter().find(|(parameter, node)| {
            run.happened[*node] || is_supplied(*parameter) && !self.needs(event, *parameter)
        });
        let taken = || {
            event
                .shuns
                .iter()
                .find(|(parameter, _)| !self.needs(event, *parameter))
                .filter(|_| event.rivals.iter().any(|&rival| run.happened[rival]))
        };
        known.or_else(taken).map(|(parameter, _)| *parameter)
    }

    /// A parameter that no continuation of `run` binds, and what stops each message that would.
    fn why_stuck(&self, run: &Run) -> Option<(ParameterId, Vec<(SchemaId, Cause)>)> {
        let mut possible = run.happened.clone();
        let can_happen = |id: NodeId, possible: &[bool]| match &self.nodes[id] {
            Node::Send => {
                let event = &self.events[id];
                event.needs.iter().all(|(_, need)| possible[*need])
                    && self.disabled_by(event, run).is_none()
            }
            Node::Receive(event, _) => possible[*event],
            Node::Know(through) => through.iter().any(|&node| possible[node]),
        };
        let mut grew = true;
        while std::mem::take(&mut grew) {
            for id in 0..possible.len() {
                if !possible[id] && can_happen(id, &possible) {
                    (possible[id], grew) = (true, true);
                }
            }
        }
        let (missing, _) = self
            .goals()
            .find(|(_, events)| events.iter().all(|&event| !possible[event]))?;
        let binders = self.binders();
        let mut causes: Vec<(SchemaId, Cause)> = Vec::new();
        let mut wanted = vec![missing];
        while let Some(parameter) = wanted.pop() {
            for &id in binders[parameter].iter().filter(|&&id| !possible[id]) {
                let event = &self.events[id];
                if causes.iter().any(|(schema, _)| *schema == event.schema) {
                    continue;
                }
                if let Some(parameter) = self.disabled_by(event, run) {
                    let is_known = |&(other, need): &(ParameterId, NodeId)| {
                        other == parameter && run.happened[need]
                    };
                    match self.needs(event, parameter) {
                        false => causes.push((event.schema, Cause::Disabled(parameter))),
                        true if event.needs.iter().any(is_known) => {
                            causes.push((event.schema, Cause::Ambiguous(parameter)))
                        }
                        // The event that passes on the known value tells why the message is stuck.
                        true => {}
                    }
                } else if let Some(&(parameter, _)) =
                    event.needs.iter().find(|(_, need)| !possible[*need])
                {
                    causes.push((event.schema, Cause::Starved(parameter)));
                    wanted.push(parameter);
                }
            }
        }
        Some((missing, causes))
    }
}
