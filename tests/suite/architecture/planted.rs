//! The rules find the faults that are planted in small crates, and no others.

use super::rules::Architecture;

fn planted(files: &[(&str, &str)]) -> Architecture {
    let owned = |&(path, text): &(&str, &str)| (path.to_owned(), text.to_owned());
    Architecture::of(&files.iter().map(owned).collect())
}

/// Whether `a.rs`, with this text beside its type `A`, closes a cycle with `b.rs`, which uses `A`.
fn closes_a_cycle(text: &str) -> bool {
    let b = "use crate::a::A;
        pub struct B;
        pub fn helper() {}
        impl A { pub const LIMIT: u8 = 1; pub fn in_b(&self) {} }
        made! { Made }";
    let source = planted(&[
        ("lib.rs", "mod a; mod b; pub use b::{B as Renamed, helper};"),
        ("a.rs", &format!("pub struct A; {text}")),
        ("b.rs", b),
    ]);
    !source.cycles().is_empty()
}

#[test]
fn a_cycle_is_found_however_it_is_written() {
    for text in [
        "use crate::b::B;",
        "use crate::{b::{self as other}}; fn f(_: other::B) {}",
        "use super::Renamed;",
        "use crate::b::Made;",
        "use crate::b::*; fn f() { helper() }",
        "use crate::*; fn f() { let helper = helper(); }",
        "pub use crate::b::B; fn f(_: B) {}",
        "fn f() { use crate::b::helper; }",
        "fn f() -> Vec<self::super::b::B> {}",
        "mod inner { fn f() { super::super::helper() } }",
        "fn f() { vec![(1, 0..crate::b::helper())]; }",
        "macro_rules! m { () => { $crate::b::helper() } }",
        "struct S(#[serde(default = \"crate::b::helper\")] u8);",
        "impl A { fn f(&self) { self.in_b() } }",
        "impl A { fn f() -> u8 { Self::LIMIT } }",
        "impl Drop for A { fn drop(&mut self) { assert!(self.in_b()) } }",
        "fn f() { all.map(A::in_b) }",
        "fn f(a: &mut A) { a.in_b() }",
        "struct S { a: Box<A> } impl S { fn f(&self) { self.a.in_b() } }",
        "#[cfg(any(test, feature = \"x\"))] use crate::b::B;",
        "#[cfg(not(test))] use crate::b::B;",
        "mod tests { use crate::b::B; }",
    ] {
        assert!(closes_a_cycle(text), "{text}");
    }
}

#[test]
fn what_only_looks_like_a_cycle_is_none() {
    for text in [
        "",
        "pub use crate::b::B;",
        "/// See [`crate::b::B`].\nfn f() {}",
        "use crate::b::*; fn f(helper: u8) -> u8 { helper }",
        "use crate::b::*; fn f() { assert!(g().helper()) }",
        "struct S; impl S { fn in_b(&self) {} fn f(&self) { self.in_b() } }",
        "fn f(a: A) { let a = other(a); a.in_b() }",
        "#[cfg(test)] mod checks { use crate::b::B; }",
        "#[cfg(all(unix, test))] use crate::b::B;",
        "impl A { #[cfg(test)] fn f(&self) { self.in_b() } }",
    ] {
        assert!(!closes_a_cycle(text), "{text}");
    }
}

#[test]
fn a_cycle_is_reported_with_its_edges_and_no_others() {
    let source = planted(&[
        ("lib.rs", "mod top;"),
        (
            "top/mod.rs",
            "mod one; mod run; mod user;\npub use run::run;\nstruct Shared;\nfn start() { run() }",
        ),
        ("top/run.rs", "pub fn run() { super::one::step() }"),
        ("top/one.rs", "\nuse super::Shared; pub fn step() {}"),
        ("top/user.rs", "use super::{Shared, run};"),
    ]);
    let edges = [
        "top/mod.rs:4 uses run of top/run.rs",
        "top/one.rs:2 uses super::Shared of top/mod.rs",
        "top/run.rs:1 uses super::one::step of top/one.rs",
    ];
    assert_eq!(source.cycles(), [edges]);
}

#[test]
fn a_folder_may_not_use_a_later_one_even_through_a_reexport() {
    let source = planted(&[
        ("lib.rs", "mod low; mod high; pub use high::High;"),
        (
            "low/mod.rs",
            "pub struct Low;\nuse crate::High;\nuse crate::high::Low as Same;",
        ),
        ("high.rs", "pub use crate::low::Low; pub struct High(Low);"),
    ]);
    assert_eq!(
        Vec::from_iter(source.against_the_order(&["low", "high"])),
        [
            "low/mod.rs:2 uses crate::High",
            "low/mod.rs:3 uses crate::high::Low"
        ]
    );
}

#[test]
fn input_and_output_are_found_in_the_core_but_not_in_its_tests() {
    let is_pure = |text: &str| {
        let source = planted(&[
            ("lib.rs", "mod inner; mod shell;"),
            ("inner/mod.rs", "mod tests; #[cfg(test)] mod bench;"),
            ("inner/tests.rs", text),
            ("inner/bench.rs", "use std::time::Instant;"),
            ("shell.rs", "use std::fs;"),
        ]);
        source.impurities(&["inner"]).is_empty()
    };
    for text in [
        "use std::{fmt, fs};",
        "use std as s; fn f() { s::thread::spawn(g) }",
        "use std::time::*; fn f() { Instant::now() }",
        "use std::io; fn f() { writeln!(io::stdout()) }",
        "fn f() { eprintln!() }",
        "fn f() { assert!({ dbg!(1) }) }",
        "#[ignore] fn f() { std::env::args() }",
    ] {
        assert!(!is_pure(text), "{text}");
    }
    for text in [
        "use std::time::Duration; // Not std::fs.",
        "fn f() { print(1) }",
        "#[cfg(test)] fn f() { println!() }",
        "#![cfg(test)] use std::fs;",
    ] {
        assert!(is_pure(text), "{text}");
    }
}
