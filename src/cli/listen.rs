//! `ragent run --listen`, and what a run does without it.

use std::sync::Arc;

use super::render;
use super::terminal::Terminal;
use crate::durable::DurableLink;
use crate::memory::Watch;
use crate::project::Project;
use crate::runner::Runner;
use crate::sources::{Files, disk};
use crate::syntax::Diagnostic;
use crate::world::World;
#[cfg(feature = "http")]
use crate::{live::Opening, sources::Remembering};

/// What the command line has asked for.
pub(super) enum Listening {
    No,
    #[cfg(feature = "http")]
    On(String, Arc<Remembering>),
    #[cfg(not(feature = "http"))]
    NotBuilt,
}

pub(super) enum Clients {
    None,
    #[cfg(feature = "http")]
    Expected(Box<Opening>, &'static Watch),
}

impl Listening {
    /// Also gives the files through which the project must be read.
    pub fn on(address: Option<&str>) -> (Listening, Arc<dyn Files>) {
        match address {
            None => (Listening::No, disk()),
            #[cfg(feature = "http")]
            Some(address) => {
                let files = Remembering::new(disk());
                (Listening::On(address.into(), files.clone()), files)
            }
            #[cfg(not(feature = "http"))]
            Some(_) => (Listening::NotBuilt, disk()),
        }
    }

    /// The world must be fresh from the project.
    #[cfg_attr(
        not(feature = "http"),
        expect(unused_variables, reason = "nothing can listen")
    )]
    pub fn open(
        self,
        project: &Project,
        world: &World,
        node: Option<&str>,
        watch: &'static Watch,
    ) -> Result<Clients, Diagnostic> {
        match self {
            Listening::No => {
                warn_of_outside_agents(project, node);
                Ok(Clients::None)
            }
            #[cfg(feature = "http")]
            Listening::On(address, files) => {
                let opening = Opening::new(&address, (project, files), world, node)?;
                Ok(Clients::Expected(Box::new(opening), watch))
            }
            #[cfg(not(feature = "http"))]
            Listening::NotBuilt => Err(Diagnostic::error(
                "--listen needs the feature `http`, which this ragent was built without",
            )),
        }
    }
}

fn warn_of_outside_agents(project: &Project, node: Option<&str>) {
    let mut outside = project.groups.iter().filter(|group| group.is_outside);
    let is_here = |agent| project.deployment.is_on(&agent, node);
    if let Some(group) = outside.find(|group| group.agent_names().any(is_here)) {
        let warning = Diagnostic::warning(format!(
            "nobody can play the outside agent `{}`",
            group.name.text
        ));
        render::report(
            &warning
                .at(&group.name.span, "this agent")
                .hint("run with --listen PORT"),
        );
    }
}

impl Clients {
    /// Runs to the end. Gives the exit status, and the link back.
    pub fn serve_during(
        self,
        runner: &mut Runner,
        terminal: &mut Terminal,
        mut link: DurableLink,
    ) -> Result<(u8, DurableLink), Diagnostic> {
        match self {
            Clients::None => Ok((runner.run_linked(terminal, &mut link), link)),
            #[cfg(feature = "http")]
            Clients::Expected(opening, watch) => {
                announce(&opening);
                let plainly = |diagnostic: &Diagnostic| render::render(diagnostic, false);
                let mut link = opening.serve(link, (runner.world_mut(), watch), plainly)?;
                Ok((runner.run_linked(terminal, &mut link), link.finish()))
            }
        }
    }
}

#[cfg(feature = "http")]
fn warning_about(address: std::net::SocketAddr) -> Option<Diagnostic> {
    let message = format!("{address} is beyond loopback, and tokens travel to it in the clear");
    let hint = "TLS is a proxy's job: put one in front, and let only that reach this port";
    (!address.ip().is_loopback()).then(|| Diagnostic::warning(message).hint(hint))
}

#[cfg(feature = "http")]
fn announce(opening: &Opening) {
    let address = opening.address();
    warning_about(address).inspect(render::report);
    let token = opening.made_up_token.as_ref();
    let token = token.map_or(String::new(), |token| format!(" with RAGENT_TOKEN={token}"));
    super::terminal::print_aside(&format!("listening on http://{address}{token}\n"));
}

#[cfg(all(test, feature = "http"))]
mod tests {
    #[test]
    fn only_an_address_beyond_loopback_gets_the_warning_about_tls() {
        let addresses = [
            "127.0.0.1:1",
            "[::1]:1",
            "0.0.0.0:1",
            "[::]:1",
            "192.0.2.1:1",
        ];
        let is_warned = |it: &str| super::warning_about(it.parse().unwrap()).is_some();
        assert_eq!(addresses.map(is_warned), [false, false, true, true, true]);
    }
}
