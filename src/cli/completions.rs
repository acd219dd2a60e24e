//! `ragent completions`.

use super::terminal;

/// Print a script that completes commands and options in a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    ragent completions bash > ~/.local/share/bash-completion/completions/ragent\n  \
    ragent completions zsh > ~/.zfunc/_ragent\n  \
    ragent completions fish > ~/.config/fish/completions/ragent.fish\n  \
    ragent completions powershell >> $PROFILE")]
pub(super) struct Completions {
    /// The shell that will read the script
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn execute(self, mut command: clap::Command) -> u8 {
        // The generator panics if it cannot write, as to a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "ragent", &mut script);
        terminal::print_all(&String::from_utf8_lossy(&script))
    }
}
