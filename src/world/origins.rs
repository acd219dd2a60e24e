//! Where each agent's program comes from, which is what it takes to bring back a stored or moving agent.

use std::collections::HashMap;
use std::sync::Arc;

use super::output::Output;
use super::settings::Settings;
use super::stored::Migrant;
use super::world::World;
use crate::agent::{Agent, Host, Program, Restorer, Workspace};
use crate::snapshot::{self, Fit, Input, MovingAgent, Origin, Snapshot, Status, Versioned, Wait};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

/// The agents of the project file, with their programs, wherever and whether they now run.
#[derive(Default)]
pub(crate) struct Origins {
    declared: Vec<Sym>,
    programs: HashMap<Sym, Arc<Program>>,
}

impl Origins {
    /// The world must be as the project file made it.
    pub fn of(world: &World) -> Origins {
        Origins {
            declared: world.agents().map(|agent| agent.name().clone()).collect(),
            programs: world
                .agents()
                .map(|agent| (agent.name().clone(), agent.program().clone()))
                .collect(),
        }
    }

    pub fn declared(&self) -> &[Sym] {
        &self.declared
    }

    pub fn declared_program(&self, agent: &Sym) -> Option<&Arc<Program>> {
        self.programs.get(agent)
    }

    pub fn origin(&self, agent: &Agent, world: &World) -> Origin {
        let Some(recast) = world.recast_of(agent.program()) else {
            return self.origin_of(agent.name(), agent.program(), world);
        };
        let (declared, file) = match self.origin_of(agent.name(), &recast.original, world) {
            Origin::Declared(name) => (Some(name), None),
            Origin::File(path) => (None, Some(path)),
            _ => (None, None),
        };
        let names = |&part| world.settings().repertoire.names_of(part);
        Origin::Recast {
            declared,
            file,
            roles: recast.added.iter().map(names).collect(),
        }
    }

    fn origin_of(&self, agent: &Sym, program: &Arc<Program>, world: &World) -> Origin {
        let shares =
            |name: &Sym| (self.programs.get(name)).is_some_and(|it| Arc::ptr_eq(it, program));
        if shares(agent) {
            Origin::Declared(agent.clone())
        } else if let Some(path) = world.file_of(program) {
            Origin::File(path.into())
        } else {
            let original = self.declared.iter().find(|name| shares(name));
            original.cloned().map_or(Origin::Empty, Origin::Declared)
        }
    }

    fn program(&self, origin: &Origin, world: &mut World) -> Result<Arc<Program>, String> {
        match origin {
            Origin::Declared(name) => self
                .programs
                .get(name)
                .cloned()
                .ok_or_else(|| format!("the project has no agent `{name}`")),
            Origin::File(path) => world.program_at(Some(path.clone())),
            Origin::Empty => world.program_at(None),
            Origin::Recast {
                declared,
                file,
                roles,
            } => {
                let original = match declared {
                    Some(name) => self.program(&Origin::Declared(name.clone()), world)?,
                    None => world.program_at(file.clone())?,
                };
                let part = |(protocol, role): &(Sym, Sym)| {
                    let part = world.settings().repertoire.part_named(protocol, role);
                    part.ok_or_else(|| format!("the project has no role `{role}` in `{protocol}`"))
                };
                let parts = roles.iter().map(part).collect::<Result<Vec<_>, _>>()?;
                world.program_with(&original, &parts)
            }
        }
    }

    /// Puts a snapshot in a fresh world, and gives its post. Agents of the project file that it lacks stay new.
    pub fn restore(&self, snapshot: Snapshot, world: &mut World) -> Result<snapshot::Post, String> {
        let stored_at = snapshot.world.now;
        world.resume_from(snapshot.world, snapshot.directory);
        let stored_at = world.view().timestamp_at(stored_at);
        for name in &snapshot.gone {
            world.remove(name);
        }
        let mut restorers = HashMap::new();
        for (stored, origin, old) in snapshot.agents {
            let name = stored.name.clone();
            let misfit = |why| format!("it holds the agent `{name}`, but {why}");
            let program = self.program(&origin, world).map_err(misfit)?;
            // Each agent with no source has an empty program of its own.
            let shared = (origin != Origin::Empty).then_some(Arc::as_ptr(&program));
            let restorer = restorers
                .entry((old, shared))
                .or_insert_with(|| Restorer::new(&snapshot.programs[old], program));
            let mut agent = restore_agent(restorer, stored, world).map_err(misfit)?;
            // No virtual time passes while a process is down.
            if !world.clock().is_virtual() {
                agent.date_mail(stored_at);
            }
            world.put(agent);
        }
        world.catch_up_on_players();
        Ok(snapshot.post)
    }

    /// Takes an agent out of the world, for another node.
    pub fn pack(&self, name: &Sym, world: &mut World) -> Option<Versioned> {
        let Migrant {
            agent,
            subscriptions,
            shutdown,
        } = world.send_away(name)?;
        Some(snapshot::write_moving_agent(&MovingAgent {
            agent: agent.to_stored(&agent.program().vocabularies()),
            origin: self.origin(&agent, world),
            program: agent.program().to_stored(),
            subscriptions,
            shutdown,
        }))
    }

    /// Adds an agent from another node to the world.
    pub fn unpack(&self, moving: MovingAgent, world: &mut World) -> Result<(), String> {
        let mut restorer = Restorer::new(&moving.program, self.program(&moving.origin, world)?);
        let agent = Box::new(restore_agent(&mut restorer, moving.agent, world)?);
        world.welcome(Migrant {
            agent,
            subscriptions: moving.subscriptions,
            shutdown: moving.shutdown,
        });
        Ok(())
    }
}

fn restore_agent(
    restorer: &mut Restorer,
    mut stored: snapshot::Agent,
    world: &mut World,
) -> Result<Agent, String> {
    let repeats = fail_unanswered_requests(&mut stored, world.settings());
    let mut workspace = Workspace::default();
    let (agent, fit) = restorer.restore(stored, &world.view(), &mut workspace)?;
    for effect in workspace.effects.drain(..) {
        world.apply(agent.name(), effect);
    }
    let calls = repeats.then(|| agent.unanswered_calls());
    for (ticket, call) in calls.into_iter().flatten() {
        let agent = agent.name().clone();
        world.push_output(Output::Call {
            agent,
            ticket,
            call,
        });
    }
    for warning in warnings(agent.name(), fit) {
        world.push_output(Output::Warning(warning.into()));
    }
    Ok(agent)
}

/// Whoever was asked is gone, and may or may not have done it. Says whether any call is left to be made again.
fn fail_unanswered_requests(agent: &mut snapshot::Agent, settings: &Settings) -> bool {
    let why = "the agent was restarted or moved before it learnt the outcome of this action";
    let is_repeatable = |call: &Term| {
        let background = (call.name()).and_then(|name| settings.background_of(name.as_str()));
        background.is_some_and(|it| it.is_repeatable())
    };
    let mut repeats = false;
    for intention in &agent.intentions {
        let Status::Waiting(waiting) = &intention.status else {
            continue;
        };
        match &waiting.wait {
            Wait::Outcome { result, .. } if result.as_ref().is_some_and(is_repeatable) => {
                repeats = true
            }
            // An outcome that is already among the inputs comes first, and this one is then ignored.
            &Wait::Outcome { ticket, .. } => agent.circumstance.inputs.push(Input::Outcome {
                ticket,
                result: Err(why.into()),
            }),
            _ => {}
        }
    }
    repeats
}

fn warnings(agent: &Sym, fit: Fit) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    if fit.outdated_intentions > 0 {
        let subject = match fit.outdated_intentions {
            1 => "1 intention is".into(),
            count => format!("{count} intentions are"),
        };
        let warning = Diagnostic::warning(format!(
            "[{agent}] {subject} inside a plan that has been edited"
        ));
        warnings.push(warning.note("a plan that has begun ends as it was written then; new goals and events get the new plans"));
    }
    for guess in fit.guesses {
        let kind = if guess.code.as_plan().is_some() {
            "plan"
        } else {
            "rule"
        };
        let message = if guess.stays_removed {
            format!(
                "[{agent}] this {kind} is taken for an edit of one that the agent had removed, and stays removed"
            )
        } else {
            format!(
                "[{agent}] this {kind} applies, though it may be an edit of one that the agent had removed"
            )
        };
        warnings.push(Diagnostic::warning(message).near(guess.code.span(), "new or edited"));
    }
    warnings
}
