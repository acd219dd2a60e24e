//! What agents ask of the world: to create and kill agents, and to keep the directory.

use std::sync::Arc;

use super::society::is_wanted;
use super::{Output, World};
use crate::agent::{
    Agent, Effect, Input, Message, Micros, Program, Request, Sources, limit_message,
};
use crate::term::{Prefix, Sym, Term, names};

type Answer = Result<Term, String>;

impl World {
    pub(super) fn serve(&mut self, asker: &Sym, ticket: u64, request: Request) {
        let agent = asker.clone();
        let result = match request {
            Request::Act(action) => {
                return self.outputs.push(Output::Act {
                    agent,
                    ticket,
                    action,
                });
            }
            Request::Save { path, text } => {
                return self.outputs.push(Output::Save {
                    agent,
                    ticket,
                    path,
                    text,
                });
            }
            Request::Create { name, source } => self.program_at(source).and_then(|program| {
                let newborn = Agent::new(self.free_name(&name), program, &[], &[], self.seed);
                self.admit(newborn)
            }),
            Request::Clone { mut state, caller } => {
                let Some(program) = self
                    .agent_mut(asker)
                    .map(|original| original.program.clone())
                else {
                    return;
                };
                state.name = self.free_name(&state.name);
                let twin = Agent::from_clone(program, *state, caller, &self.view());
                self.admit(twin)
            }
            Request::Kill { name, grace } => self.condemn(name, grace),
            Request::Move(node) => match self.is_another_node(&node) {
                Ok(true) => {
                    return self.departures.push(super::Departure {
                        agent,
                        ticket,
                        node,
                    });
                }
                stays => stays.map(|_| Term::Nil),
            },
            Request::Register(service) => self.list_provider(service, agent, true),
            Request::Deregister(service) => self.list_provider(service, agent, false),
            Request::Subscribe(service) => self.subscribe(service, agent),
        };
        self.notify(asker, Input::Done { ticket, result });
    }

    fn is_another_node(&self, node: &Sym) -> Result<bool, String> {
        let nodes = &self.society.nodes;
        if !nodes.is_empty() && !nodes.contains(node) {
            let names: Vec<&str> = nodes.iter().map(Sym::as_str).collect();
            return Err(format!(
                "there is no node `{node}`; the nodes are {}",
                names.join(", ")
            ));
        }
        Ok(self.society.node.as_ref().is_some_and(|own| own != node))
    }

    pub fn program_at(&mut self, path: Option<String>) -> Result<Arc<Program>, String> {
        let Some(path) = path else {
            return Ok(Arc::default());
        };
        if let Some(program) = self.programs.get(&path) {
            return Ok(program.clone());
        }
        let source = self
            .society
            .disk
            .read(&path, None)
            .map_err(|error| error.to_string())?;
        let (program, diagnostics) = self.society.load_program(&[source]);
        if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(error.to_string());
        }
        self.outputs.extend(
            diagnostics
                .into_iter()
                .map(|warning| Output::Warning(Box::new(warning))),
        );
        Ok(self
            .programs
            .entry(path)
            .or_insert(Arc::new(program))
            .clone())
    }

    fn free_name(&self, wanted: &Sym) -> Sym {
        // A long run of taken suffixes is jumped over, or creating many agents of one name would be quadratic.
        let suffixes = (1..16).chain(self.places.len().max(16)..);
        // Nodes do not ask each other, so the names that they make up must differ.
        let stem = self
            .society
            .node
            .as_ref()
            .map_or_else(|| wanted.to_string(), |node| format!("{wanted}_{node}"));
        let is_chosen = self.society.node.is_none() || wanted.as_str() != "agent";
        let mut names = (is_chosen.then(|| wanted.clone()).into_iter())
            .chain(suffixes.map(|number| Sym::new(&format!("{stem}_{number}"))));
        names
            .find(|name| !self.society.knows(name))
            .unwrap_or_else(|| wanted.clone())
    }

    fn admit(&mut self, agent: Agent) -> Answer {
        let (name, most) = (agent.name().clone(), self.society.disk.limits.agents);
        if self.society.population() >= most as usize {
            return Err(limit_message("there are too many agents", "agents", most));
        }
        self.add(agent);
        self.outputs.push(Output::Born(name.clone()));
        Ok(Term::Atom(name))
    }

    fn condemn(&mut self, name: Sym, grace: Micros) -> Answer {
        if self.society.elsewhere.contains(&name) {
            return Err(format!(
                "`{name}` runs in another process, and only agents there can end it"
            ));
        }
        if self.society.place_of(&name).is_none() {
            return Err(format!("there is no agent `{name}`"));
        }
        if grace == 0 {
            self.kill(&name);
        } else {
            let warning =
                Term::structure(&names::SHUTTING_DOWN, [Term::num(grace as f64 / 1000.0)]);
            self.notify(&name, Input::Event(Prefix::Add, warning));
            self.doomed
                .insert((self.clock.now().saturating_add(grace), name));
        }
        Ok(Term::Nil)
    }

    pub(super) fn kill(&mut self, name: &Sym) {
        if self.remove(name).is_none() {
            return;
        }
        self.doomed.retain(|(_, other)| other != name);
        self.outputs.push(Output::Gone(name.clone()));
        self.unlist(name);
    }

    /// Takes an agent out of the directory.
    pub fn unlist(&mut self, name: &Sym) {
        if let Some(directory) = &mut Arc::make_mut(&mut self.society).directory {
            directory.subscribers.retain(|(_, other)| other != name);
            let offered: Vec<Term> = directory
                .providers
                .iter()
                .filter(|(_, other)| other == name)
                .map(|(service, _)| service.clone())
                .collect();
            offered
                .into_iter()
                .for_each(|service| drop(self.list_provider(service, name.clone(), false)));
        }
    }

    pub fn list_provider(&mut self, service: Term, provider: Sym, listed: bool) -> Answer {
        let directory = Arc::make_mut(&mut self.society)
            .directory
            .get_or_insert_default();
        let entry = (service, provider);
        let changed = if listed {
            directory.providers.insert(entry.clone())
        } else {
            directory.providers.remove(&entry)
        };
        let interested = directory
            .subscribers
            .iter()
            .filter(|(wanted, _)| changed && is_wanted(wanted, &entry.0));
        for subscriber in interested
            .map(|(_, subscriber)| subscriber.clone())
            .collect::<Vec<_>>()
        {
            self.tell_of_provider(subscriber, &entry, listed);
        }
        Ok(Term::Nil)
    }

    pub(super) fn subscribe(&mut self, wanted: Term, subscriber: Sym) -> Answer {
        let directory = Arc::make_mut(&mut self.society)
            .directory
            .get_or_insert_default();
        let known: Vec<(Term, Sym)> = directory
            .providers
            .iter()
            .filter(|(offered, _)| is_wanted(&wanted, offered))
            .cloned()
            .collect();
        directory.subscribers.insert((wanted, subscriber.clone()));
        known
            .iter()
            .for_each(|entry| self.tell_of_provider(subscriber.clone(), entry, true));
        Ok(Term::Nil)
    }

    fn tell_of_provider(&mut self, to: Sym, (service, provider): &(Term, Sym), listed: bool) {
        let content = Term::structure(
            &names::PROVIDER,
            std::iter::once(provider.into()).chain(service.items().take(1).cloned()),
        );
        let performative = if listed {
            names::TELL.clone()
        } else {
            names::UNTELL.clone()
        };
        self.apply(
            &names::DF,
            Effect::Send(Message {
                from: names::DF.clone(),
                to,
                performative,
                content,
                id: 0,
                reply_to: 0,
                instance: None,
            }),
        );
    }
}
