//! `ragent lsp`: speaks the Language Server Protocol for what `editor` knows.

mod answers;
mod diagnostics;
mod documents;
mod highlighting;
mod positions;
mod server;

pub(crate) use server::serve;
