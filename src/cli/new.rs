//! `ragent new`.

use std::path::PathBuf;
use std::sync::Arc;

use super::render;
use super::terminal::{self, DOES_NOT_LOAD};
use crate::draw::no_such;
use crate::protocol::verify::verify;
use crate::protocol::{self, Protocol};
use crate::scaffold::{self, Skeleton};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::Adornment;

/// Start a project that runs and has a test
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent new hello\n  ragent new shop --protocol shop.bspl\n  ragent new errand --protocol std/request"
)]
pub(super) struct New {
    /// Made if it does not exist; no file in it is written over
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write one agent for each role of this .bspl file or std/NAME; repeat it for the files that it refers to
    #[arg(long, value_name = "FILE")]
    protocol: Vec<PathBuf>,
    /// Which protocol to take, if there are several [default: the first that is no part of another]
    #[arg(long, value_name = "NAME", requires = "protocol")]
    enact: Option<String>,
}

impl New {
    pub fn execute(self) -> u8 {
        match self.write() {
            Ok(files) => {
                let (folder, files) = (self.folder.display(), files.join(", "));
                terminal::print_all(&format!(
                    "wrote {files} in {folder}\nin that folder, try `ragent run`, `ragent test` and `ragent check`\n"
                ))
            }
            Err(errors) => {
                render::report_all(&errors);
                DOES_NOT_LOAD
            }
        }
    }

    fn write(&self) -> Result<Vec<String>, Vec<Diagnostic>> {
        let one = |error| vec![error];
        if self.protocol.is_empty() {
            let files = scaffold::greeting();
            scaffold::write(&self.folder, &files).map_err(one)?;
            return Ok(files.into_iter().map(|(name, _)| name).collect());
        }
        let sources = self
            .protocol
            .iter()
            .map(|file| super::verify::protocol_source(file))
            .collect::<Result<Vec<_>, _>>()
            .map_err(one)?;
        let (protocols, diagnostics) = protocol::load(&sources);
        if render::report_all(&diagnostics) {
            return Err(Vec::new());
        }
        let protocol = self.choose(&protocols).map_err(one)?;
        let files = Skeleton::new(protocol, &sources)
            .and_then(|skeleton| skeleton.write(&self.folder))
            .map_err(one)?;
        for fault in verify(protocol)
            .diagnostics(protocol)
            .into_iter()
            .filter(Diagnostic::is_error)
        {
            render::report(
                &Diagnostic::warning(fault.message).hint("`ragent verify mas.toml` shows how"),
            );
        }
        Ok(files)
    }

    fn choose<'p>(&self, protocols: &'p [Arc<Protocol>]) -> Result<&'p Protocol, Diagnostic> {
        let all = || protocols.iter().map(|protocol| &**protocol);
        match &self.enact {
            Some(name) => all()
                .find(|protocol| protocol.name.written == *name || protocol.name.atom == *name)
                .ok_or_else(|| {
                    no_such(
                        "protocol",
                        name,
                        all().map(|protocol| protocol.name.written.as_str()),
                    )
                }),
            None => all()
                .min_by_key(|protocol| {
                    (
                        protocol.adorned(Adornment::In).next().is_some(),
                        protocol.is_part,
                    )
                })
                .ok_or_else(|| Diagnostic::error("the file holds no protocol")),
        }
    }
}
