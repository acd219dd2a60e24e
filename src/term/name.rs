//! A name in one word, whether it lasts for ever or is reference-counted.
//!
//! This is the crate's only `unsafe` code. If this were an enum of two pointers, a term would not be a pair of
//! words, and would be passed through memory instead of in registers; docs/performance.md has the measured gain.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ptr::NonNull;
use std::sync::Arc;

/// A text with its hash, which depends on nothing but the text.
pub(super) struct Name {
    hash: u64,
    is_counted: bool,
    text: Cow<'static, str>,
}

const fn hash_text(text: &str) -> u64 {
    let bytes = text.as_bytes();
    let (mut hash, mut at) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while at < bytes.len() {
        hash = (hash ^ bytes[at] as u64).wrapping_mul(0x100_0000_01b3);
        at += 1;
    }
    hash ^ (hash >> 32)
}

impl Name {
    pub const fn lasting(text: &'static str) -> Name {
        Name {
            hash: hash_text(text),
            is_counted: false,
            text: Cow::Borrowed(text),
        }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        &self.text
    }

    #[inline]
    pub fn stable_hash(&self) -> u64 {
        self.hash
    }

    #[cold]
    fn has_text_of(&self, other: &Name) -> bool {
        self.text == other.text
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Name) -> bool {
        std::ptr::eq(self, other) || (self.hash == other.hash && self.has_text_of(other))
    }
}

/// The name of an atom, a functor or an agent, or the text of a string. Equal texts are equal, however they were made.
///
/// Invariant: if the name `is_counted`, the pointer is from `Arc::into_raw` and owns one count; if not, it is
/// from a `&'static Name`. Only `Sym::counted` makes a name that is counted, and names never change.
pub(crate) struct Sym(NonNull<Name>);

// SAFETY: it stands for a `&'static Name` or an `Arc<Name>`, and both are `Send` and `Sync`.
unsafe impl Send for Sym {}
// SAFETY: as for `Send`.
unsafe impl Sync for Sym {}

impl Sym {
    pub(super) const fn lasting(name: &'static Name) -> Sym {
        assert!(!name.is_counted);
        Sym(NonNull::from_ref(name))
    }

    pub(super) fn counted(text: String) -> Sym {
        let name = Arc::new(Name {
            hash: hash_text(&text),
            is_counted: true,
            text: Cow::Owned(text),
        });
        Sym(NonNull::new(Arc::into_raw(name).cast_mut()).expect("an `Arc` is never null"))
    }

    #[inline]
    pub(super) fn name(&self) -> &Name {
        // SAFETY: by the invariant, the name lives at least as long as `self`.
        unsafe { self.0.as_ref() }
    }
}

impl Clone for Sym {
    #[inline]
    fn clone(&self) -> Sym {
        if self.name().is_counted {
            // SAFETY: the pointer is from `Arc::into_raw`, and the count of `self` keeps it alive.
            unsafe { Arc::increment_strong_count(self.0.as_ptr()) }
        }
        Sym(self.0)
    }
}

impl Drop for Sym {
    #[inline]
    fn drop(&mut self) {
        if self.name().is_counted {
            // SAFETY: this gives up the one count that `self` owns, and `self` is not used again.
            unsafe { Arc::decrement_strong_count(self.0.as_ptr()) }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::mem::ManuallyDrop;

    use super::*;

    #[test]
    fn a_counted_name_is_freed_with_its_last_holder_on_any_thread() {
        let first = Sym::counted("made".into());
        // SAFETY: the pointer is from `Arc::into_raw`, and this `Arc` is never dropped.
        let watch = Arc::downgrade(&ManuallyDrop::new(unsafe {
            Arc::from_raw(first.0.as_ptr())
        }));
        let copies = vec![first.clone(); 3];
        assert_eq!(watch.strong_count(), 4);
        drop(first);
        std::thread::spawn(move || assert!(copies.iter().all(|copy| copy.as_str() == "made")))
            .join()
            .unwrap();
        assert_eq!(watch.strong_count(), 0);
    }

    #[test]
    fn a_lasting_name_equals_a_counted_one_of_the_same_text() {
        static NAME: Name = Name::lasting("same");
        assert_eq!(Sym::lasting(&NAME).clone(), Sym::counted("same".into()));
        assert_ne!(Sym::lasting(&NAME), Sym::counted("other".into()));
    }
}
