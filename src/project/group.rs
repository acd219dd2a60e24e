//! One entry of a project file.

use super::table::Located;
use crate::agent::CycleOptions;
use crate::term::{Span, Sym};

/// An agent, or several alike.
#[derive(Clone)]
pub(crate) struct Group {
    pub name: Located,
    /// An empty list stands for `NAME.asl`, unless the agent is played from outside.
    pub sources: Vec<Located>,
    pub count: Option<u32>,
    /// The parameter that gives the count.
    pub counted_by: Option<String>,
    pub roles: Vec<Located>,
    /// Each holds one literal or several, with commas between.
    pub beliefs: Vec<Located>,
    pub goals: Vec<Located>,
    pub verbosity: Option<u8>,
    pub options: CycleOptions,
    /// The options of a Jason project that only its Java code can read.
    pub other_options: Vec<(Span, String)>,
    /// Where an agent that runs outside the project is reached over UDP.
    pub address: Option<Located>,
    /// Where such agents reach this one.
    pub listen: Option<Located>,
    /// A client plays its roles, over HTTP.
    pub is_outside: bool,
    /// The environment variable that holds that client's token.
    pub token_env: Option<Located>,
}

impl Group {
    pub fn new(name: Located) -> Group {
        Group {
            name,
            sources: Vec::new(),
            count: None,
            counted_by: None,
            roles: Vec::new(),
            beliefs: Vec::new(),
            goals: Vec::new(),
            verbosity: None,
            options: CycleOptions::default(),
            other_options: Vec::new(),
            address: None,
            listen: None,
            is_outside: false,
            token_env: None,
        }
    }

    pub fn agent_names(&self) -> impl Iterator<Item = Sym> {
        let numbered = (1..=self.count.unwrap_or(0))
            .map(|number| Sym::new(&format!("{}{number}", self.name.text)));
        numbered.chain(self.count.is_none().then(|| Sym::intern(&self.name.text)))
    }

    pub fn source_files(&self) -> Vec<Located> {
        let default = || {
            vec![Located {
                text: format!("{}.asl", self.name.text),
                span: self.name.span.clone(),
            }]
        };
        if self.sources.is_empty() && self.address.is_none() && !self.is_outside {
            default()
        } else {
            self.sources.clone()
        }
    }
}
