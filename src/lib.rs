//! A BDI interpreter for Jason's AgentSpeak, with native BSPL protocols.

mod protocol;
mod syntax;
mod term;
