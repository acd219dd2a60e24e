//! Carries out what agents do to the world: they send, print, create and kill agents, and use the directory.

use super::output::{Departure, Output, Record};
use super::view::View;
use super::world::World;
use crate::agent::{Agent, Effect, Input, Message, Micros, Request, Transition, Workspace};
use crate::footprint::{self, Sight};
use crate::limits::Level;
use crate::term::{Prefix, Sym, Term, names};

type Answer = Result<Term, String>;

impl World {
    /// Does something to an agent between rounds, and carries out the effects. `None` if there is no such agent here.
    pub fn visit<T>(
        &mut self,
        name: &Sym,
        work: impl FnOnce(&mut Agent, &View, &mut Workspace) -> T,
    ) -> Option<T> {
        let mut workspace = self.workspace();
        let (agent, view) = self.parts_for_visit(name)?;
        let result = work(agent, &view, &mut workspace);
        self.apply_all(name, workspace);
        Some(result)
    }

    fn workspace(&self) -> Workspace {
        let mut workspace = Workspace::default();
        workspace.is_observed = self.is_observed();
        workspace
    }

    fn apply_all(&mut self, agent: &Sym, workspace: Workspace) {
        for effect in workspace.effects {
            self.apply(agent, effect);
        }
    }

    #[inline(always)]
    pub fn apply(&mut self, agent: &Sym, effect: Effect) {
        match effect {
            Effect::Send(message) if !self.is_traced() => self.post(message),
            other => self.apply_other(agent, other),
        }
    }

    /// Apart from `apply`, so that the code for delivering a message stays small.
    fn apply_other(&mut self, agent: &Sym, effect: Effect) {
        self.trace(agent, &effect);
        let output = match effect {
            // Only a trace has a use for these, and they are many.
            Effect::Transition(transition) if matches!(*transition, Transition::Step(_)) => return,
            Effect::Transition(transition) => Output::Transition(agent.clone(), transition),
            Effect::Send(message) => return self.post(message),
            Effect::Print(line) => Output::Print(agent.clone(), line),
            Effect::PrintAs(speaker, line) => Output::Print(speaker, line),
            Effect::Record(result) => Output::Record(Record {
                time: self.age(),
                agent: agent.clone(),
                result,
            }),
            Effect::Warning(warning) => Output::Warning(warning),
            Effect::Failure(failure) => Output::Failure(agent.clone(), failure),
            Effect::Notice(notice) => Output::Notice(agent.clone(), notice),
            Effect::Request { ticket, request } => return self.serve(agent, ticket, *request),
            Effect::Act { ticket, action } => {
                return self.serve(agent, ticket, Request::Act(action));
            }
            Effect::Stop { after, status } => return self.stop_after(after, status),
        };
        self.push_output(output);
    }

    /// Of several stops, the earliest counts.
    fn stop_after(&mut self, delay: Micros, status: u8) {
        if delay > 0 {
            let names: Vec<Sym> = self.agents().map(|agent| agent.name().clone()).collect();
            names
                .iter()
                .for_each(|name| self.warn_of_shutdown(name, delay));
        }
        if self.stop().is_some() {
            footprint::note_sight(Sight::Clock);
        }
        let time = match delay {
            0 => self.alarm_time(),
            _ => self.now().saturating_add(delay),
        };
        if self.stop().is_none_or(|(other, _)| time < other) {
            self.set_stop(Some((time, status)));
        }
    }

    /// Answers a request, or passes it on to the driver.
    fn serve(&mut self, asker: &Sym, ticket: u64, request: Request) {
        // The world is about to end, and a round's new agents could take much more.
        if self.limits().alarm.is_at(Level::Stop) {
            return;
        }
        let agent = asker.clone();
        let result = match request {
            Request::Act(action) => {
                return self.push_output(Output::Act {
                    agent,
                    ticket,
                    action,
                });
            }
            Request::Call(call) => {
                return self.push_output(Output::Call {
                    agent,
                    ticket,
                    call,
                });
            }
            Request::Cancel => return self.push_output(Output::Cancel { agent, ticket }),
            Request::Resume(sequel) => {
                return self.push_output(Output::Resume {
                    agent,
                    ticket,
                    sequel,
                });
            }
            Request::Save { path, text } => {
                return self.push_output(Output::Save {
                    agent,
                    ticket,
                    path,
                    text,
                });
            }
            Request::Create {
                name,
                is_given,
                source,
                roles,
                ..
            } => {
                let mut workspace = self.workspace();
                let created = self.create((&name, is_given), source, roles, &mut workspace);
                created.map(|name| {
                    self.apply_all(&name, workspace);
                    Term::string(name.as_str())
                })
            }
            Request::Play { role, is_playing } => {
                let (part, mut workspace) = (self.part_written(&role), self.workspace());
                let played = part.and_then(|it| self.play(asker, it, is_playing, &mut workspace));
                self.apply_all(asker, workspace);
                played.map(|()| Term::Nil)
            }
            Request::Clone {
                name,
                state,
                caller,
            } => {
                let Some(program) = self
                    .agent_mut(asker)
                    .map(|original| original.program().clone())
                else {
                    return;
                };
                let name = self.free_name(&name, true);
                let twin = Agent::from_clone(name, program, *state, caller, &self.view());
                self.admit(twin).map(Term::Atom)
            }
            Request::Kill { name, grace } => self.kill_after(name, grace),
            Request::Move(node) => match self.is_another_node(&node) {
                Ok(true) => {
                    return self.push_departure(Departure {
                        agent,
                        ticket,
                        node,
                    });
                }
                stays => stays.map(|_| Term::Nil),
            },
            Request::Register(service) => {
                self.list_provider(service, agent, true);
                Ok(Term::Nil)
            }
            Request::Deregister(service) => {
                self.list_provider(service, agent, false);
                Ok(Term::Nil)
            }
            Request::Subscribe(service) => {
                self.subscribe(service, agent);
                Ok(Term::Nil)
            }
        };
        self.answer(asker, ticket, result);
    }

    fn is_another_node(&self, node: &Sym) -> Result<bool, String> {
        let nodes = &self.settings().nodes;
        if !nodes.is_empty() && !nodes.contains(node) {
            let names: Vec<&str> = nodes.iter().map(Sym::as_str).collect();
            return Err(format!(
                "there is no node `{node}`; the nodes are {}",
                names.join(", ")
            ));
        }
        Ok(self.settings().node.as_ref().is_some_and(|own| own != node))
    }

    fn kill_after(&mut self, name: Sym, grace: Micros) -> Answer {
        if self.is_elsewhere(&name) {
            return Err(format!(
                "`{name}` runs in another process, and only agents there can end it"
            ));
        }
        if !self.is_here(&name) {
            return Err(format!("there is no agent `{name}`"));
        }
        if grace == 0 {
            if !self.put_off_death(&name) {
                self.kill(&name);
            }
        } else {
            self.warn_of_shutdown(&name, grace);
            self.schedule_shutdown(self.now().saturating_add(grace), name);
        }
        Ok(Term::Nil)
    }

    fn warn_of_shutdown(&mut self, name: &Sym, grace: Micros) {
        let warning = Term::structure(&names::SHUTTING_DOWN, [Term::num(grace as f64 / 1000.0)]);
        self.notify(name, Input::Event(Prefix::Add, warning));
    }

    pub(super) fn kill(&mut self, name: &Sym) {
        if self.remove(name).is_some() {
            self.cancel_shutdown(name);
            self.push_output(Output::Gone(name.clone()));
            self.unlist(name);
            self.note_death_of_player(name);
        }
    }

    /// Registers or deregisters a provider in the directory.
    pub fn list_provider(&mut self, service: Term, provider: Sym, is_listed: bool) {
        let directory = self.directory_mut();
        let news = directory.set_listed((service, provider), is_listed);
        self.send_from_directory(news);
    }

    pub fn subscribe(&mut self, wanted: Term, subscriber: Sym) {
        let news = self.directory_mut().subscribe(wanted, subscriber);
        self.send_from_directory(news);
    }

    /// Ends an agent's subscriptions, and gives the services that they were for.
    pub fn unsubscribe(&mut self, subscriber: &Sym) -> Vec<Term> {
        match self.directory() {
            Some(_) => self.directory_mut().unsubscribe(subscriber),
            None => Vec::new(),
        }
    }

    /// Takes an agent out of the directory.
    pub fn unlist(&mut self, name: &Sym) {
        if self.directory().is_some() {
            let news = self.directory_mut().remove(name);
            self.send_from_directory(news);
        }
    }

    fn send_from_directory(&mut self, messages: Vec<Message>) {
        for message in messages {
            self.apply(&names::DF, Effect::Send(message));
        }
    }
}
