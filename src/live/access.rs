//! Tokens: who may call which routes, and how much each caller may have waiting.

use std::collections::HashSet;
use std::sync::Arc;

use subtle::ConstantTimeEq;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::reply::{Reply, Served};
use crate::project::Project;
use crate::syntax::Diagnostic;
use crate::term::Sym;

pub(super) const OPERATOR_VARIABLE: &str = "RAGENT_TOKEN";

/// A request takes one share, and another for each `SHARE_BYTES` of its body. Each token has its own.
const SHARES: usize = 2048;
pub(super) const SHARE_BYTES: usize = 32 << 10;

pub(super) struct Caller {
    token: String,
    /// The outside agents that it plays. `None` for the operator, who reaches everything.
    agents: Option<HashSet<Sym>>,
    shares: Arc<Semaphore>,
}

impl Caller {
    fn new(token: String, agents: Option<HashSet<Sym>>) -> Caller {
        let shares = Arc::new(Semaphore::new(SHARES));
        Caller {
            token,
            agents,
            shares,
        }
    }

    /// `agent` is the one whose role a route plays, if it does.
    pub fn may_reach(&self, agent: Option<&Sym>) -> bool {
        (self.agents.as_ref()).is_none_or(|own| agent.is_some_and(|agent| own.contains(agent)))
    }

    pub fn take_share(&self) -> Served<OwnedSemaphorePermit> {
        self.shares.clone().try_acquire_owned().map_err(|_| {
            Reply::too_many(format!(
                "one token may have {SHARES} requests waiting, and fewer if they are large"
            ))
        })
    }
}

/// The operator comes first.
pub(super) struct Callers(Vec<Caller>);

/// `None` if the variable is not set. The error never shows the value.
pub(super) fn token_in(variable: &str) -> Result<Option<String>, Diagnostic> {
    let Some(value) = std::env::var_os(variable) else {
        return Ok(None);
    };
    // A value from a file often ends in a line break.
    let token = value.to_string_lossy().trim().to_owned();
    match token.as_str() {
        "" => Err(Diagnostic::error(format!(
            "the token in {variable} is empty"
        ))),
        _ if token.chars().all(|c| c.is_ascii_graphic()) => Ok(Some(token)),
        _ => Err(Diagnostic::error(format!(
            "the token in {variable} has a space or a character beyond ASCII, which a header cannot carry"
        ))),
    }
}

fn random_token() -> Result<String, Diagnostic> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|why| Diagnostic::error(format!("cannot make up a token: {why}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl Callers {
    /// Those of one node, or of the whole project. Also gives the operator's token, if that had to be made up.
    pub fn of(
        project: &Project,
        node: Option<&str>,
    ) -> Result<(Callers, Option<String>), Diagnostic> {
        let given = token_in(OPERATOR_VARIABLE)?;
        let made_up = given.is_none().then(random_token).transpose()?;
        let operator = given.or(made_up.clone()).unwrap_or_default();
        let mut callers = vec![Caller::new(operator, None)];
        for group in &project.groups {
            let is_here = |agent: &Sym| project.deployment.is_on(agent, node);
            let mut agents = group.agent_names().filter(is_here).peekable();
            let Some(variable) = group.token_env.as_ref().filter(|_| agents.peek().is_some())
            else {
                continue;
            };
            let (name, here) = (&variable.text, |error: Diagnostic| {
                error.at(&group.name.span, "it is for this agent")
            });
            let missing =
                || Diagnostic::error(format!("the environment variable {name} is not set"));
            let token = token_in(name)
                .map_err(here)?
                .ok_or_else(|| here(missing()))?;
            match callers.iter_mut().find(|caller| caller.token == token) {
                None => callers.push(Caller::new(token, Some(agents.collect()))),
                Some(Caller {
                    agents: Some(own), ..
                }) => own.extend(agents),
                Some(_) => {
                    let message =
                        format!("the token in {name} is the operator's, which reaches everything");
                    return Err(here(Diagnostic::error(message)));
                }
            }
        }
        Ok((Callers(callers), made_up))
    }

    /// By the value of `Authorization`. Every token is compared, each in constant time.
    pub fn identify(&self, header: &str) -> Option<&Caller> {
        let (scheme, token) = header.split_once(' ')?;
        let is_it =
            |caller: &&Caller| bool::from(caller.token.as_bytes().ct_eq(token.trim().as_bytes()));
        let found = self
            .0
            .iter()
            .filter(is_it)
            .fold(None, |_, caller| Some(caller));
        found.filter(|_| scheme.eq_ignore_ascii_case("bearer"))
    }
}
