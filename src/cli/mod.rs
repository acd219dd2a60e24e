//! The command line.

mod check;
mod completions;
mod draw;
mod listen;
mod log;
#[cfg(feature = "lsp")]
mod lsp;
#[cfg(feature = "http")]
mod mcp;
mod new;
mod render;
mod repl;
mod run;
mod supervisor;
mod sweep;
mod terminal;
mod test;
mod values;
mod verify;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

#[derive(Parser)]
#[command(
    version,
    about,
    after_help = "To begin:\n  ragent new hello\n  cd hello\n  ragent run\n  ragent test\n\n\
    `ragent COMMAND --help` has examples. Set NO_COLOR to turn colour off."
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Sweep(sweep::Sweep),
    Repl(repl::Repl),
    #[cfg(feature = "http")]
    Mcp(mcp::Mcp),
    Test(test::Options),
    Verify(verify::Verify),
    Check(check::Check),
    #[cfg(feature = "lsp")]
    Lsp(lsp::Lsp),
    Draw(draw::Draw),
    New(new::New),
    /// Print the reference of internal actions and functions
    #[command(after_help = "Examples:\n  ragent actions\n  ragent actions > actions.md")]
    Actions,
    /// Print the Python module for environments and actions, for an editor or a type checker
    #[command(after_help = "Examples:\n  ragent python > ragent.py")]
    Python,
    Completions(completions::Completions),
}

/// Runs the `ragent` command with this process's arguments.
pub fn main() -> ExitCode {
    execute(std::env::args_os()).into()
}

/// The first argument is the name of the command. Gives the exit status.
pub(crate) fn execute(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> u8 {
    match Arguments::parse_from(arguments).command {
        Command::Run(run) => run.execute(),
        Command::Sweep(sweep) => sweep.execute(),
        Command::Repl(repl) => repl.execute(),
        #[cfg(feature = "http")]
        Command::Mcp(mcp) => mcp.execute(),
        Command::Test(options) => test::execute(&options),
        Command::Verify(verify) => verify.execute(),
        Command::Python => terminal::print_all(&crate::environment::python_module()),
        Command::Check(check) => check.execute(),
        #[cfg(feature = "lsp")]
        Command::Lsp(lsp) => lsp.execute(),
        Command::Draw(draw) => draw.execute(),
        Command::New(new) => new.execute(),
        Command::Completions(completions) => completions.execute(Arguments::command()),
        Command::Actions => terminal::print_all(&crate::describe::reference_page()),
    }
}
