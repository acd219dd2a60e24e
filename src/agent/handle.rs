//! An agent: a name, a program and a state. This is how the world makes, feeds and runs one.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::beliefs::{BeliefBase, Insert};
use super::circumstance::{Circumstance, Event};
use super::cycle::{self, Context, Workspace};
use super::enactment::{Believed, Enactments};
use super::focus::Command;
use super::host::{Host, Micros};
use super::initial::has_start_value;
use super::intention::Id;
use super::mailbox::{Input, Mailbox, Message};
use super::plans::PlanLibrary;
use super::program::Program;
use super::random::Random;
use super::settings::CycleOptions;
use super::state::State;
use super::trigger::Trigger;
use super::waits::Waits;
use super::{events, goal_states};
use crate::protocol::adapter::{LocalState, Membership};
use crate::term::{Annotations, Prefix, Sym, Term};

#[derive(Clone)]
pub(crate) struct Agent {
    pub(super) name: Sym,
    pub(super) program: Arc<Program>,
    pub(super) state: State,
}

// There may be a million agents, and the allocator's next size is 384.
const _: () = assert!(size_of::<Agent>() <= 320);

impl Agent {
    /// `beliefs` and `goals` are those of the project file.
    pub fn new(
        name: Sym,
        program: Arc<Program>,
        beliefs: &[Term],
        goals: &[Term],
        seed: u64,
    ) -> Agent {
        Agent::starting(
            name,
            program,
            (beliefs, goals),
            seed,
            &Membership::default(),
        )
    }

    /// One that another creates. It does not inherit the roles of a dead namesake.
    pub fn created(name: Sym, program: Arc<Program>, seed: u64, membership: &Membership) -> Agent {
        Agent::starting(name, program, (&[], &[]), seed, membership)
    }

    fn starting(
        name: Sym,
        program: Arc<Program>,
        (beliefs, goals): (&[Term], &[Term]),
        seed: u64,
        membership: &Membership,
    ) -> Agent {
        let mut state = State::new(
            program.beliefs.clone(),
            Random::for_agent(seed, name.stable_hash()),
        );
        let has_start_values =
            (beliefs.iter().chain(goals)).any(|it| has_start_value(it, &program.plans));
        let (mut added, mut written) = (Vec::new(), program.belief_events.clone());
        let mut given = FxHashMap::<Term, Annotations>::default();
        for belief in beliefs {
            let event = Trigger::own(Prefix::Add, belief.clone());
            let annots = given.entry(event.literal.clone()).or_default();
            *annots = annots.union(&event.annots);
            (state.beliefs).add(&event.literal, event.annots.clone(), Insert::Last);
            added.push(event);
        }
        // The project's come first, so an equal belief of the program has only its other annotations to announce.
        for event in written.iter_mut().filter(|_| !beliefs.is_empty()) {
            if let Some(given) = given.get(&event.literal) {
                event.annots = event.annots.without(given);
            }
        }
        written.retain(|event| !event.annots.is_empty());
        added.retain(|event| program.plans.is_relevant(event.prefix, &event.literal));
        let belief_events = added.into_iter().chain(written);
        let goals = goals
            .iter()
            .map(|goal| Trigger::own(Prefix::Goal, goal.clone()))
            .chain(program.goals.iter().cloned());
        for trigger in belief_events.chain(goals) {
            goal_states::announce_pending(&mut state, &program, &trigger);
            state.circumstance.push_event(Event::new(trigger, None));
        }
        let mut agent = Agent::with_state(name, program, state);
        agent.state.lacks_start_values |= has_start_values;
        agent.take_roles(membership);
        agent
    }

    pub(super) fn with_state(name: Sym, program: Arc<Program>, mut state: State) -> Agent {
        state.has_own_choices |= state.selects_options();
        state.lacks_start_values = program.has_start_values && state.circumstance.started() == 0;
        state.overran = false;
        Agent {
            name,
            program,
            state,
        }
    }

    /// Makes an agent of the state that `.clone` copied, without the intention that was doing so.
    pub fn from_clone(
        name: Sym,
        program: Arc<Program>,
        mut state: State,
        caller: Option<Id>,
        host: &dyn Host,
    ) -> Agent {
        state.mailbox.drop_messages();
        state.circumstance.stop_tracking();
        state.circumstance.drop_turns();
        state.waits.drop_all_pending();
        if let Some(timer) = state
            .enactments
            .as_mut()
            .and_then(|it| it.timer_mut().take())
        {
            state.waits.cancel_timer(timer);
        }
        let mut agent = Agent::with_state(name, program, state);
        agent.take_roles(host.membership());
        if let Some(enactments) = &mut agent.state.enactments {
            *enactments.believed_mut() = Believed::unsure();
        }
        agent.within_cycle(host, &mut Workspace::default(), |_, cx| {
            caller
                .into_iter()
                .for_each(|id| cx.put_off(Command::Drop(id)))
        });
        agent
    }

    /// Gives the agent empty local states, and announces the messages that start an enactment.
    fn take_roles(&mut self, membership: &Membership) {
        let Some(roles) = self.program.roles() else {
            return;
        };
        let (enactments, forms) = Enactments::new(roles, &self.name, membership);
        self.state.enactments = Some(Box::new(enactments));
        forms
            .into_iter()
            .for_each(|form| events::raise_enabled(&mut self.state, roles, form));
    }

    /// Runs at most `budget` cycles, and says how many it ran. Effects are appended to the workspace.
    pub fn run(&mut self, host: &dyn Host, workspace: &mut Workspace, budget: u32) -> u32 {
        let cx = &mut Context::new(&self.name, &self.program, host, workspace);
        if std::mem::take(&mut self.state.lacks_start_values) {
            cycle::compute_start_values(&mut self.state, cx);
        }
        let cycles = cycle::run(&mut self.state, cx, budget);
        self.state.overran = cycles == budget;
        cycles
    }

    /// Does some work as a part of a cycle would, and then whatever that has put off.
    pub(super) fn within_cycle<T>(
        &mut self,
        host: &dyn Host,
        workspace: &mut Workspace,
        work: impl FnOnce(&mut State, &mut Context) -> T,
    ) -> T {
        let cx = &mut Context::new(&self.name, &self.program, host, workspace);
        let result = work(&mut self.state, cx);
        cycle::finish_put_off(&mut self.state, cx);
        result
    }

    #[inline]
    pub fn deliver(&mut self, message: Message) {
        self.state.mailbox.deliver(message);
    }

    /// Notes that its mail has waited since this time at least, in milliseconds since 1970.
    pub fn date_mail(&mut self, millis: u64) {
        self.state.mailbox.date_messages(millis);
    }

    pub fn notify(&mut self, input: Input) {
        self.state.mailbox.notify(input);
    }

    /// Whether it would run a cycle now, timers aside.
    #[inline]
    pub fn has_work(&self) -> bool {
        self.state.is_busy()
            || self.state.lacks_start_values
            || self.library().features().sleep_plans && !self.state.asleep
    }

    #[inline]
    pub fn next_timer(&self) -> Option<Micros> {
        self.state.waits.next_timer()
    }

    /// A guess at the length of its next turn, for sharing work between threads.
    #[inline]
    pub fn expected_cycles(&self, budget: u32) -> u32 {
        let circumstance = self.circumstance();
        let queued = self.mailbox().messages().len()
            + circumstance.queue().len()
            + circumstance.ready().len();
        if self.state.overran {
            budget
        } else {
            budget.min(2 + 3 * queued.min(budget as usize) as u32)
        }
    }

    /// Frees the storage of the queues and predicates that are empty.
    pub fn shed_spare_room(&mut self) {
        // It is most likely in the middle of an action, and about to need that storage again.
        if self.state.percepts.is_some() && self.circumstance().intention_count() > 0 {
            return;
        }
        self.state.beliefs.shed_spare_room();
        self.state.mailbox.shed_spare_room();
        self.state.circumstance.shed_spare_room();
        self.state.waits.shed_spare_room();
    }

    /// Gives it the random numbers of a run with this seed.
    pub fn reseed(&mut self, seed: u64) {
        self.state.random = Random::for_agent(seed, self.name.stable_hash());
    }

    /// Puts one of its initial beliefs behind the others of that predicate.
    pub fn move_last(&mut self, belief: &Term) {
        let beliefs = &mut self.state.beliefs;
        let found = beliefs.exactly(&belief.without_annots(), &Annotations::default());
        if let Some(fact) = found.and_then(|found| beliefs.remove(&found)) {
            beliefs.add(&fact.head, fact.annots, Insert::Last);
        }
    }

    pub fn set_verbosity(&mut self, verbosity: Option<u8>) {
        self.state.settings.verbosity = verbosity;
    }

    pub fn set_options(&mut self, options: CycleOptions) {
        self.state.settings.options = options;
    }

    /// Makes the ids of its messages differ from those that an earlier run of its node gave out.
    pub fn skip_message_ids(&mut self, count: u64) {
        self.state.mailbox.skip_numbers(count);
    }
}

// Its parts, to read.
impl Agent {
    #[inline]
    pub fn name(&self) -> &Sym {
        &self.name
    }

    #[inline]
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn beliefs(&self) -> &BeliefBase {
        &self.state.beliefs
    }

    #[inline]
    pub fn library(&self) -> &PlanLibrary {
        self.state.library(&self.program)
    }

    #[inline]
    pub fn mailbox(&self) -> &Mailbox {
        &self.state.mailbox
    }

    #[inline]
    pub fn circumstance(&self) -> &Circumstance {
        &self.state.circumstance
    }

    pub fn waits(&self) -> &Waits {
        &self.state.waits
    }

    /// `None` if it plays no role.
    pub fn enactments(&self) -> Option<&Enactments> {
        self.state.enactments.as_deref()
    }

    /// One for each of its protocols.
    pub fn local_states(&self) -> &[LocalState] {
        self.enactments().map_or(&[], Enactments::locals)
    }

    /// The messages that it has received and sent, its complete enactments and its commitments, as beliefs.
    pub fn protocol_facts(&self) -> Vec<Term> {
        self.state.protocol_beliefs(&self.program)
    }

    /// With their annotations. Those of protocols come last.
    pub fn facts(&self) -> Vec<Term> {
        self.beliefs()
            .facts()
            .chain(self.protocol_facts())
            .collect()
    }

    pub fn rules(&self) -> impl Iterator<Item = &Term> {
        self.beliefs()
            .clauses()
            .filter_map(|clause| Some(&self.program.code.get(clause.rule.as_ref()?).term))
    }
}
