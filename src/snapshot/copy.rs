//! A `.copy` file: a live system at one moment, with its sources.

use minicbor::bytes::ByteVec;
use minicbor::{Decode, Encode};

use super::checksum::checked;
use super::mail::Versioned;
use super::terms::decode;
use crate::term::Sym;

const HEADING: &[u8] = b"ragent-copy\n";

#[derive(Encode, Decode)]
pub(crate) struct SystemCopy {
    /// The path of the project file, among `files`.
    #[n(0)]
    pub project: String,
    #[n(1)]
    pub files: Vec<(String, ByteVec)>,
    /// The agents in other processes.
    #[n(2)]
    pub elsewhere: Vec<Sym>,
    /// A log of one commit.
    #[n(3)]
    pub state: Versioned,
}

impl SystemCopy {
    #[cfg(feature = "http")]
    pub fn write(&self) -> Vec<u8> {
        use super::{checksum::with_checksum, terms::encode};
        [HEADING, &with_checksum(&encode(self))].concat()
    }

    pub fn read(bytes: &[u8]) -> Result<SystemCopy, String> {
        let rest = bytes
            .strip_prefix(HEADING)
            .ok_or("`:copy` did not write it")?;
        decode(checked(rest).ok_or("it is damaged or cut short")?)
    }
}
