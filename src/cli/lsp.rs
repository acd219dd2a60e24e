//! `ragent lsp`.

use super::render;
use super::terminal::DOES_NOT_LOAD;
use crate::syntax::Diagnostic;

/// Serve an editor: diagnostics as you type, navigation, completion and renaming
#[derive(clap::Args)]
#[command(
    after_help = "An editor starts this command; docs/editors.md has the settings.\n\nExamples:\n  ragent lsp"
)]
pub(super) struct Lsp {
    /// Talk over standard input and output, as it does anyway. Some editors add this
    #[arg(long)]
    stdio: bool,
}

impl Lsp {
    pub fn execute(self) -> u8 {
        match crate::lsp::serve() {
            Ok(is_shut_down) => u8::from(!is_shut_down),
            Err(why) => {
                let error = Diagnostic::error(format!("cannot talk to the editor: {why}"));
                render::report(&error.hint(
                    "`ragent lsp` is for an editor to start; to check files, use `ragent check`",
                ));
                DOES_NOT_LOAD
            }
        }
    }
}
