//! Who plays each role of a protocol: those whom the project file lists, and what has changed since.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::protocol::RoleId;
use crate::snapshot::Standing;
use crate::term::Sym;

/// The agents of one role whose standing is not what the project file says. Copies share their storage.
pub(crate) type Standings = im::OrdMap<Sym, Standing>;

#[derive(Clone)]
pub(crate) struct Players {
    declared: Arc<Declared>,
    roles: Vec<Turnover>,
}

struct Declared {
    /// The index of the protocol in the project.
    protocol: usize,
    by_role: Vec<Vec<Sym>>,
    pairs: FxHashSet<(RoleId, Sym)>,
}

#[derive(Clone)]
struct Turnover {
    standings: Standings,
    /// How many play the role.
    count: usize,
    /// The number of the next to join.
    next: u64,
    default: Option<Sym>,
}

impl Players {
    pub fn new(protocol: usize, by_role: Vec<Vec<Sym>>) -> Players {
        let pairs = (by_role.iter().enumerate())
            .flat_map(|(role, agents)| agents.iter().map(move |it| (role, it.clone())));
        let turnover = |agents: &Vec<Sym>| Turnover {
            standings: Standings::new(),
            count: agents.len(),
            next: 0,
            default: agents.first().filter(|_| agents.len() == 1).cloned(),
        };
        Players {
            roles: by_role.iter().map(turnover).collect(),
            declared: Arc::new(Declared {
                protocol,
                pairs: pairs.collect(),
                by_role,
            }),
        }
    }

    /// The index of the protocol in the project.
    #[inline]
    pub fn protocol(&self) -> usize {
        self.declared.protocol
    }

    /// Those whom the project file lists, whatever has become of them.
    pub fn declared(&self, role: RoleId) -> &[Sym] {
        &self.declared.by_role[role]
    }

    #[inline]
    pub fn is_declared(&self, role: RoleId, agent: &Sym) -> bool {
        match self.declared(role) {
            [only] => only == agent,
            _ => self.declared.pairs.contains(&(role, agent.clone())),
        }
    }

    pub fn standings(&self, role: RoleId) -> &Standings {
        &self.roles[role].standings
    }

    pub fn plays(&self, role: RoleId, agent: &Sym) -> bool {
        match self.standings(role).get(agent) {
            Some(standing) => matches!(standing, Standing::Joined(_)),
            None => self.is_declared(role, agent),
        }
    }

    /// Whether it plays the role, or has left it and may still be finishing its enactments.
    pub fn has_played(&self, role: RoleId, agent: &Sym) -> bool {
        self.plays(role, agent) || self.standings(role).get(agent) == Some(&Standing::Left)
    }

    /// Whether a message may bind the role to this agent. One of the project file may be named even when it is
    /// dead: programs that test their timeouts by killing it rely on that.
    #[inline]
    pub fn may_receive(&self, role: RoleId, agent: &Sym) -> bool {
        let standings = self.standings(role);
        match (!standings.is_empty()).then(|| standings.get(agent)) {
            Some(Some(standing)) => *standing != Standing::Left,
            _ => self.is_declared(role, agent),
        }
    }

    /// The receiver of a message that names none.
    #[inline]
    pub fn default_receiver(&self, role: RoleId) -> Option<&Sym> {
        self.roles[role].default.as_ref()
    }

    pub fn count(&self, role: RoleId) -> usize {
        self.roles[role].count
    }

    /// Those of the project file, and then the others in the order in which they joined.
    pub fn current(&self, role: RoleId) -> impl Iterator<Item = &Sym> {
        let standings = self.standings(role);
        let is_joined = |(_, standing): &(_, &Standing)| matches!(standing, Standing::Joined(_));
        let mut joined: Vec<_> = standings.iter().filter(is_joined).collect();
        joined.sort_by_key(|(_, standing)| **standing);
        let declared = self.declared(role).iter();
        let stayed = declared.filter(|agent| !standings.contains_key(*agent));
        stayed.chain(joined.into_iter().map(|(agent, _)| agent))
    }

    /// The standing of an agent that joins now.
    pub fn newcomer(&self, role: RoleId) -> Standing {
        Standing::Joined(self.roles[role].next)
    }

    pub fn set(&mut self, role: RoleId, agent: &Sym, standing: Standing) {
        let (is_declared, played) = (self.is_declared(role, agent), self.plays(role, agent));
        let turnover = &mut self.roles[role];
        match (standing, is_declared) {
            // Nothing is kept that the project file says as well.
            (Standing::Joined(_), true) | (Standing::Dead, false) => {
                turnover.standings.remove(agent)
            }
            _ => turnover.standings.insert(agent.clone(), standing),
        };
        if let Standing::Joined(number) = standing {
            turnover.next = turnover.next.max(number.saturating_add(1));
        }
        let plays = matches!(standing, Standing::Joined(_));
        turnover.count = turnover.count + usize::from(plays) - usize::from(played);
        self.roles[role].default = match (self.count(role), self.declared(role)) {
            (0, [only]) if self.may_receive(role, only) => Some(only.clone()),
            (1, _) if plays => Some(agent.clone()),
            (1, _) if played => self.current(role).next().cloned(),
            (1, _) => return,
            _ => None,
        };
    }
}

/// Of the numbers of those who joined, only the order counts.
impl Hash for Players {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for Turnover { standings, .. } in &self.roles {
            let mut all = Vec::from_iter(standings);
            all.sort_by_key(|(_, standing)| **standing);
            all.len().hash(state);
            for (agent, standing) in all {
                (agent, std::mem::discriminant(standing)).hash(state);
            }
        }
    }
}

/// The players of all the protocols of a project. A world has one, and its agents read it.
#[derive(Clone, Default, Hash)]
pub(crate) struct Membership {
    /// By protocol. `None` while all is as the project file says.
    changed: Vec<Option<Players>>,
}

impl Membership {
    #[inline]
    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// Given a protocol's players at the start, those now, if they have ever been others.
    #[inline]
    pub fn changed(&self, at_start: &Players) -> Option<&Players> {
        self.changed.get(at_start.protocol())?.as_ref()
    }

    #[inline]
    pub fn now<'a>(&'a self, at_start: &'a Players) -> &'a Players {
        self.changed(at_start).unwrap_or(at_start)
    }

    pub fn edit(&mut self, at_start: &Players) -> &mut Players {
        let protocol = at_start.protocol();
        if self.changed.len() <= protocol {
            self.changed.resize(protocol + 1, None);
        }
        self.changed[protocol].get_or_insert_with(|| at_start.clone())
    }
}
