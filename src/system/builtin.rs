//! The files that `std/...` names. They are part of the binary.
//! Protocols are listed in `protocol::library`, where references can reach them.

macro_rules! built_in {
    ($($folder:literal: [$($path:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!("std/", $path), include_str!(concat!("../../", $folder, "/", $path))),)*)*]
    };
}

pub(crate) const FILES: &[(&str, &str)] = built_in! {
    "stdlib": ["test/assert.asl", "test/tester_agent.asl", ],

};
