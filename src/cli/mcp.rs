//! `ragent mcp`.

use super::render;
use super::terminal::DOES_NOT_LOAD;
use crate::live::{Client, serve_mcp};
use crate::syntax::Diagnostic;

/// Let a language model play an outside agent, over the Model Context Protocol
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent mcp --attach http://127.0.0.1:8080 --agent customer --token-env CUSTOMER_TOKEN"
)]
pub(super) struct Mcp {
    /// The address of a `ragent run --listen`
    #[arg(long, value_name = "URL")]
    attach: String,
    /// The outside agent to play
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// The environment variable that holds its token [default: RAGENT_TOKEN]
    #[arg(long, value_name = "VARIABLE")]
    token_env: Option<String>,
}

pub(super) fn runtime() -> Result<tokio::runtime::Runtime, Diagnostic> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    runtime.map_err(|why| Diagnostic::error(format!("cannot use the network: {why}")))
}

impl Mcp {
    pub fn execute(self) -> u8 {
        let served = runtime().and_then(|runtime| {
            let client = Client::new(&self.attach, self.token_env.as_deref())?;
            let served = runtime.block_on(serve_mcp(client, self.agent));
            // Its reader of standard input would never end.
            runtime.shutdown_background();
            served
        });
        served
            .inspect_err(render::report)
            .map_or(DOES_NOT_LOAD, |()| 0)
    }
}
