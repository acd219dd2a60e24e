//! Bounds that turn a runaway program or an outsized input into a named error.

mod alarm;
mod strikes;

use std::num::NonZeroU32;

pub(crate) use alarm::{Alarm, Level};
pub(crate) use strikes::Strikes;

macro_rules! limits {
    ($($name:ident $default:literal $help:literal)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub(crate) struct Limits {
            $(pub $name: u32,)*
            /// Megabytes. The default depends on the machine, so it is left to whoever raises the alarm.
            pub memory: Option<NonZeroU32>,
            pub alarm: Alarm,
        }

        impl Default for Limits {
            fn default() -> Limits {
                Limits { $($name: $default,)* memory: None, alarm: Alarm::default() }
            }
        }

        impl Limits {
            /// The name, default and meaning of each limit.
            pub const ALL: &[(&str, u32, &str)] = &[$((stringify!($name), $default, $help)),*];

            pub fn named(&mut self, name: &str) -> Option<&mut u32> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

limits! {
    source_size 64_000_000 "bytes in one source file"
    source_nesting 1_000 "brackets inside each other in source text"
    term_depth 200_000 "levels of a term with variables, which may contain itself"
    term_size 10_000_000 "parts of one term, and answers collected from one query"
    goal_depth 1_100_000 "plans on the stack of one intention"
    rule_depth 4_000_000 "rule calls and alternatives open at once in one query"
    query_steps 100_000_000 "steps of one query"
    intentions 2_000_000 "intentions and queued events of one agent"
    message_size 5_000_000 "parts of the term in one message"
    mailbox_length 2_000_000 "messages waiting for one agent"
    agents 5_000_000 "agents in one process"
}

/// How every message about a limit ends.
pub(crate) fn limit_message(what: &str, name: &str, value: u32) -> String {
    format!("{what}: the limit `{name}` is {value} (raise it in the [limits] table of mas.toml)")
}
