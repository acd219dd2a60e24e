//! The order in which a Java hash table gives out names, as Jason's lists of agents have it.

use crate::term::Sym;

/// `size` is how many entries the table has made room for. Names that share a bucket keep their order.
pub(super) fn sort(names: &mut [Sym], size: usize) {
    // A table has at least 16 buckets, and doubles when it is three quarters full.
    let buckets = (size * 4).div_ceil(3).next_power_of_two().max(16) as u32;
    names.sort_by_cached_key(|name| {
        let hash = hash_code(name.as_str());
        (hash ^ (hash >> 16)) % buckets
    });
}

/// As Java documents `String.hashCode`.
fn hash_code(text: &str) -> u32 {
    let add = |hash: u32, unit: u16| hash.wrapping_mul(31).wrapping_add(unit.into());
    text.encode_utf16().fold(0, add)
}
