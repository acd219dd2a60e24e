//! `ragent draw`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::ValueEnum;

use super::render;
use super::terminal::{self, DOES_NOT_LOAD};
use crate::draw::automaton::{self, MOST_STATES};
use crate::draw::page::Page;
use crate::draw::run::{MOST_MESSAGES, Run, Selection};
use crate::draw::{self, MOST_PARTS, Picture, no_such};
use crate::hermes::Design;
use crate::overview::{self, Journeys};
use crate::project::Project;
use crate::protocol::{self, Name, Protocol, library};
use crate::sources::disk;
use crate::syntax::{Diagnostic, has_errors};
use crate::trace;
use crate::world::Clock;

/// Draw a run, a project, a protocol or a Hermes design
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent run --trace run.jsonl && ragent draw run.jsonl -o run.html\n  \
    ragent draw run.jsonl --enactment seller-1 -o order.svg\n  ragent draw shop.bspl --role Seller -o seller.svg\n  \
    ragent draw shop.bspl --view counterexample --format mermaid\n  ragent draw mas.toml --view overview -o system.svg"
)]
pub(super) struct Draw {
    /// A trace, a .bspl file, std/NAME, or a project or .asl file
    path: PathBuf,
    /// The traces of further nodes, for `--view nodes`
    more: Vec<PathBuf>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// [default: by the extension of the output, else svg]
    #[arg(long)]
    format: Option<Format>,
    /// [default: the first that fits the input and the other options]
    #[arg(long)]
    view: Option<View>,
    /// The most messages in a sequence diagram [default: 200], or boxes or arrows in an SVG graph [default: 600]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Only the messages to or from this agent, or of a project only its plans; may be repeated
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Only the messages of the enactment with this key value
    #[arg(long, value_name = "KEY", help_heading = "For a trace")]
    enactment: Option<String>,
    /// Only this protocol
    #[arg(long, value_name = "NAME", help_heading = "For a protocol")]
    protocol: Option<String>,
    /// The role whose automaton to draw
    #[arg(long, value_name = "NAME", help_heading = "For a protocol")]
    role: Option<String>,
    /// The most states of an enactment to search for an automaton [default: 200000]
    #[arg(long, value_name = "N", help_heading = "For a protocol")]
    max_states: Option<usize>,
    /// The goal whose action maps to draw
    #[arg(long, value_name = "NAME", help_heading = "For a Hermes design")]
    goal: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Svg,
    Mermaid,
    Html,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum View {
    /// Of a trace: an Agent UML sequence diagram
    Sequence,
    /// Of a trace: who talked to whom
    Contacts,
    /// Of a project: its agents, roles, protocols, interactions and environment
    Overview,
    /// Of a project: the goals and plans of an agent
    Plans,
    /// Of a project or of traces: the nodes, with where agents start and move
    Nodes,
    /// Of a Hermes design: the goal hierarchy
    Goals,
    /// Of a Hermes design: the action maps, in swim lanes
    Actions,
    /// Of a protocol: which message supplies which
    Flow,
    /// Of a protocol: the states of a role
    Automaton,
    /// Of a protocol: the run that shows it unsafe or not live
    Counterexample,
}

/// What a path holds.
#[derive(Clone, Copy, PartialEq)]
enum Input {
    Trace,
    Protocols,
    Project,
}

impl Draw {
    pub fn execute(self) -> u8 {
        let mut diagnostics = Vec::new();
        let text = self.text(&mut diagnostics);
        // What follows from a file that does not load would only mislead.
        if render::report_all(&diagnostics) {
            return DOES_NOT_LOAD;
        }
        let written = text.and_then(|text| match &self.output {
            None => Ok(terminal::print_all(&text)),
            Some(path) => std::fs::write(path, text).map(|()| 0).map_err(|why| {
                Diagnostic::error(format!("cannot write {}: {why}", path.display()))
            }),
        });
        written.unwrap_or_else(|error| {
            render::report(&error);
            DOES_NOT_LOAD
        })
    }

    fn text(&self, diagnostics: &mut Vec<Diagnostic>) -> Result<String, Diagnostic> {
        let (format, input) = (self.format()?, self.input());
        let view = self.view(input)?;
        let title = self.path.file_stem().unwrap_or_default().to_string_lossy();
        if format == Format::Html {
            if input != Input::Trace
                || view.is_some_and(|it| it != View::Sequence)
                || !self.agent.is_empty()
                || self.enactment.is_some()
                || self.limit.is_some()
            {
                return Err(Diagnostic::error("a page shows a whole trace")
                    .hint("it has filters of its own; for any other picture, write an .svg file"));
            }
            let mut page = Page::new(&title);
            diagnostics.extend(trace::read(&self.path, |record| page.take(record))?);
            return Ok(page.html());
        }
        let picture = match input {
            Input::Trace if view == Some(View::Nodes) => {
                let mut journeys = Journeys::default();
                for path in [&self.path].into_iter().chain(&self.more) {
                    diagnostics.extend(trace::read(path, |record| journeys.take(record))?);
                }
                Picture::Graphs(vec![journeys.draw(if self.more.is_empty() {
                    &title
                } else {
                    "a run"
                })])
            }
            Input::Trace => {
                let mut run = Run::new(&title);
                let selection = Selection {
                    agents: &self.agent,
                    enactment: self.enactment.as_deref(),
                };
                diagnostics.extend(trace::read(&self.path, |record| _ = run.take(&record))?);
                if view == Some(View::Contacts) {
                    draw::contacts::draw(&run, &selection)?
                } else {
                    run.sequence_diagram(&selection, self.limit.unwrap_or(MOST_MESSAGES))?
                }
            }
            Input::Protocols => {
                let (protocols, found) =
                    protocol::load(&[super::verify::protocol_source(&self.path)?]);
                diagnostics.extend(found);
                self.of_protocols(&protocols, view)?
            }
            Input::Project => self.of_project(view, diagnostics)?,
        };
        Ok(if format == Format::Mermaid {
            let text = picture.mermaid();
            diagnostics.extend(draw::mermaid::check_size(&text));
            text
        } else {
            let text = picture.svg(self.limit.unwrap_or(MOST_PARTS))?;
            diagnostics.extend(draw::check_width(&text));
            text
        })
    }

    fn format(&self) -> Result<Format, Diagnostic> {
        let Some(output) = &self.output else {
            return Ok(self.format.unwrap_or(Format::Svg));
        };
        let mut inputs = [&self.path]
            .into_iter()
            .chain(&self.more)
            .filter_map(|it| it.canonicalize().ok());
        if output
            .canonicalize()
            .is_ok_and(|output| inputs.any(|input| input == output))
        {
            return Err(Diagnostic::error(format!(
                "the picture would replace its own source, {}",
                output.display()
            )));
        }
        self.format
            .map(Ok)
            .unwrap_or_else(|| match extension(output).as_str() {
                "svg" => Ok(Format::Svg),
                "mmd" | "mermaid" => Ok(Format::Mermaid),
                "html" | "htm" => Ok(Format::Html),
                _ => Err(Diagnostic::error(format!(
                    "the name {} does not tell the format",
                    output.display()
                ))
                .hint("end it in .svg, .mmd or .html, or give --format")),
            })
    }

    fn input(&self) -> Input {
        match extension(&self.path).as_str() {
            "toml" | "mas2j" | "jcm" | "asl" => Input::Project,
            _ if self.path.is_dir() => Input::Project,
            "bspl" => Input::Protocols,
            _ if !self.path.exists() && library::source(&self.path.to_string_lossy()).is_some() => {
                Input::Protocols
            }
            _ => Input::Trace,
        }
    }

    /// The view that is asked for or implied. An option that would have no effect is an error.
    fn view(&self, input: Input) -> Result<Option<View>, Diagnostic> {
        use View::*;
        let of_agents: &[View] = if input == Input::Project {
            &[Plans]
        } else {
            &[Sequence, Contacts]
        };
        let options: [(&str, bool, &[View]); 7] = [
            (
                "a second path",
                !self.more.is_empty(),
                if input == Input::Trace { &[Nodes] } else { &[] },
            ),
            ("--agent", !self.agent.is_empty(), of_agents),
            (
                "--enactment",
                self.enactment.is_some(),
                &[Sequence, Contacts],
            ),
            ("--role", self.role.is_some(), &[Automaton]),
            ("--max-states", self.max_states.is_some(), &[Automaton]),
            (
                "--protocol",
                self.protocol.is_some(),
                &[Flow, Automaton, Counterexample],
            ),
            ("--goal", self.goal.is_some(), &[Actions]),
        ];
        let mut given = options.iter().filter(|(_, is_given, _)| *is_given);
        let Some(view) = self.view.or(given
            .clone()
            .next()
            .map(|(.., views)| views.first().copied().unwrap_or(Nodes)))
        else {
            return Ok(None);
        };
        let name = view
            .to_possible_value()
            .map(|value| value.get_name().to_owned())
            .unwrap_or_default();
        if let Some((option, ..)) = given.find(|(.., views)| !views.contains(&view)) {
            return Err(Diagnostic::error(format!(
                "{option} does not apply to the view `{name}`"
            )));
        }
        let (fits, needed) = match view {
            Sequence | Contacts => (
                input == Input::Trace,
                "a trace, which `ragent run --trace FILE` writes",
            ),
            Nodes => (input != Input::Protocols, "a project or traces"),
            Overview | Plans | Goals | Actions => {
                (input == Input::Project, "a project or an .asl file")
            }
            Flow | Automaton | Counterexample => {
                (input != Input::Trace, "a .bspl file or a project")
            }
        };
        if fits {
            Ok(Some(view))
        } else {
            Err(Diagnostic::error(format!(
                "the view `{name}` needs {needed}"
            )))
        }
    }

    fn of_project(
        &self,
        view: Option<View>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Picture, Diagnostic> {
        let project = Project::open(&disk(), &self.path, diagnostics);
        if let Some(view @ (View::Overview | View::Plans | View::Nodes)) = view {
            let world = project.world(0, Clock::Virtual(0), diagnostics);
            return Ok(Picture::Graphs(match view {
                View::Plans => overview::plans(&project, &self.agent)?,
                View::Nodes => vec![overview::placement(&project)],
                _ => vec![overview::system(&project, &world)],
            }));
        }
        if matches!(view, None | Some(View::Goals | View::Actions)) && !has_errors(diagnostics) {
            // A design can be drawn before its agents load.
            let mut problems = Vec::new();
            let world = project.world(0, Clock::Virtual(0), &mut problems);
            let mut designs = world.agents().map(|agent| Design::read(agent.program()));
            if let Some((design, errors)) = designs
                .find(|(design, errors)| !design.interactions.is_empty() || !errors.is_empty())
            {
                diagnostics.extend(
                    errors.into_iter().chain(
                        problems
                            .into_iter()
                            .filter(|_| extension(&self.path) != "asl"),
                    ),
                );
                return self.of_design(&design, view);
            }
            if view.is_some() || project.protocols.is_empty() {
                diagnostics.extend(problems);
                return match view {
                    None => Ok(Picture::Graphs(vec![overview::system(&project, &world)])),
                    Some(_) => Err(Diagnostic::error(format!(
                        "{} has no Hermes interaction to draw",
                        self.path.display()
                    ))
                    .hint("for the goals and plans of an agent, use `--view plans`")),
                };
            }
        }
        self.of_protocols(&project.load_protocols(diagnostics), view)
    }

    fn of_design(&self, design: &Design, view: Option<View>) -> Result<Picture, Diagnostic> {
        if view != Some(View::Actions) {
            return Ok(Picture::Graphs(vec![crate::hermes::goals(design)]));
        }
        match (
            crate::hermes::action_maps(design, self.goal.as_deref()),
            &self.goal,
        ) {
            (maps, _) if !maps.is_empty() => Ok(Picture::Graphs(maps)),
            (_, None) => Err(Diagnostic::error("the design has no actions yet")),
            (_, Some(goal)) => Err(no_such(
                "action map of the goal",
                goal,
                design.parts.iter().map(|link| link.to.as_str()),
            )),
        }
    }

    fn of_protocols(
        &self,
        all: &[Arc<Protocol>],
        view: Option<View>,
    ) -> Result<Picture, Diagnostic> {
        let is = |name: &Name, wanted: &String| name.written == *wanted || name.atom == *wanted;
        let chosen: Vec<&Protocol> = all
            .iter()
            .map(|protocol| &**protocol)
            .filter(|protocol| {
                self.protocol
                    .as_ref()
                    .map_or(!protocol.is_part, |wanted| is(&protocol.name, wanted))
            })
            .collect();
        if chosen.is_empty() {
            return Err(match &self.protocol {
                Some(name) => no_such(
                    "protocol",
                    name,
                    all.iter().map(|protocol| protocol.name.written.as_str()),
                ),
                None => Diagnostic::error(format!("{} has no protocol", self.path.display())),
            });
        }
        match view {
            Some(View::Counterexample) => chosen
                .into_iter()
                .find_map(draw::protocol::counterexample)
                .ok_or_else(|| {
                    Diagnostic::error("the verifier finds no fault, so there is no counterexample")
                        .hint("`ragent verify` gives its verdict")
                }),
            Some(View::Automaton) => {
                let roles = chosen.iter().flat_map(|protocol| {
                    protocol
                        .roles
                        .iter()
                        .enumerate()
                        .map(move |(id, role)| (protocol, id, &role.name))
                });
                let wanted = roles
                    .clone()
                    .filter(|(.., name)| self.role.as_ref().is_none_or(|wanted| is(name, wanted)));
                let graphs: Vec<_> = wanted
                    .map(|(protocol, role, _)| {
                        automaton::draw(protocol, role, self.max_states.unwrap_or(MOST_STATES))
                    })
                    .collect::<Result<_, _>>()?;
                match &self.role {
                    Some(role) if graphs.is_empty() => Err(no_such(
                        "role",
                        role,
                        roles.map(|(.., name)| name.written.as_str()),
                    )),
                    _ => Ok(Picture::Graphs(graphs)),
                }
            }
            _ => Ok(Picture::Graphs(
                chosen.into_iter().map(draw::protocol::flow).collect(),
            )),
        }
    }
}

fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}
