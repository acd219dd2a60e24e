//! The files that `std/...` names. They are part of the binary.

macro_rules! built_in {
    ($($folder:literal: [$($path:literal),* $(,)?]),* $(,)?) => {
        &[$($((concat!("std/", $path), include_str!(concat!("../../", $folder, "/", $path))),)*)*]
    };
}

pub(crate) const FILES: &[(&str, &str)] = built_in! {
    "stdlib": [],
    "protocols": [],
};
