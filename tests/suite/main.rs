//! Tests of the `ragent` command, as users run it. They are one binary, which links once.

mod agentspeak_cases;
mod architecture;
mod check;
mod check_roles;
mod command_line;
mod crowds;
mod deployment;
mod environments;
mod errors;
mod exploring;
mod language;
mod library;
mod limits;
mod manual;
mod messages;
mod new;
mod pictures;
mod protocol_agents;
mod protocol_cases;
mod repl;
mod scenarios;
mod support;
mod traces;
mod waking;
mod workloads;
