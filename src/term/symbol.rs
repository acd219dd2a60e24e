//! Names: those seen at load are interned for good, those made at run time are reference-counted.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock};

use super::name::{Name, Sym};

struct Table {
    numbers: HashMap<&'static str, u32>,
    names: Vec<&'static Name>,
}

static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(|| {
    let names = names::ALL.to_vec();
    let numbers = names
        .iter()
        .zip(0..)
        .map(|(name, number)| (name.as_str(), number))
        .collect();
    RwLock::new(Table { numbers, names })
});

fn look_up(text: &str) -> Option<(u32, &'static Name)> {
    let table = TABLE.read().unwrap_or_else(PoisonError::into_inner);
    table
        .numbers
        .get(text)
        .map(|&number| (number, table.names[number as usize]))
}

fn intern(text: &str) -> (u32, &'static Name) {
    look_up(text).unwrap_or_else(|| {
        let mut table = TABLE.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(&number) = table.numbers.get(text) {
            return (number, table.names[number as usize]);
        }
        let name: &'static Name = Box::leak(Box::new(Name::lasting(text.to_owned().leak())));
        let number = table.names.len() as u32;
        table.names.push(name);
        table.numbers.insert(name.as_str(), number);
        (number, name)
    })
}

impl Sym {
    /// For names in a program. They are never freed.
    pub fn intern(text: &str) -> Sym {
        Sym::lasting(intern(text).1)
    }

    /// For names made at run time or read from outside. It never grows the table.
    pub fn new(text: &str) -> Sym {
        match look_up(text) {
            Some((_, name)) => Sym::lasting(name),
            None => Sym::counted(text.to_owned()),
        }
    }

    #[inline]
    pub fn as_str(&self) -> &str {
        self.name().as_str()
    }

    /// The same in every run.
    #[inline]
    pub fn stable_hash(&self) -> u64 {
        self.name().stable_hash()
    }

    pub fn is_dotted(&self) -> bool {
        !self.as_str().starts_with('\'') && self.as_str().contains('.')
    }
}

impl PartialEq for Sym {
    #[inline]
    fn eq(&self, other: &Sym) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Sym {}

impl Ord for Sym {
    fn cmp(&self, other: &Sym) -> Ordering {
        if std::ptr::eq(self.name(), other.name()) {
            Ordering::Equal
        } else {
            self.as_str().cmp(other.as_str())
        }
    }
}

impl PartialOrd for Sym {
    fn partial_cmp(&self, other: &Sym) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Sym {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.stable_hash());
    }
}

impl fmt::Display for Sym {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Sym {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A variable's name, as its index in the table, to keep terms small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct VarName(pub(super) u32);

impl VarName {
    pub const ANONYMOUS: VarName = VarName(0);

    pub fn intern(text: &str) -> VarName {
        VarName(intern(text).0)
    }

    /// A name that no program uses is forgotten, so that outside input cannot grow the table.
    pub fn new(text: &str) -> VarName {
        look_up(text).map_or(VarName::ANONYMOUS, |(number, _)| VarName(number))
    }

    pub fn as_str(self) -> &'static str {
        let name: &'static Name =
            TABLE.read().unwrap_or_else(PoisonError::into_inner).names[self.0 as usize];
        name.as_str()
    }
}

macro_rules! well_known {
    ($($constant:ident $text:literal)*) => {
        /// The names that the interpreter itself uses.
        pub(crate) mod names {
            use super::{Name, Sym};

            mod text {
                $(pub static $constant: super::Name = super::Name::lasting($text);)*
            }
            $(pub static $constant: Sym = Sym::lasting(&text::$constant);)*
            pub(super) static ALL: &[&Name] = &[$(&text::$constant),*];
        }
    };
}

// `_` comes first: it is `VarName::ANONYMOUS`.
well_known! {
    _ANONYMOUS "_" TRUE "true" FALSE "false" SOURCE "source" SELF "self" PERCEPT "percept" DEFAULT "default"
    AND "&" OR "|" NOT "not" OPERATOR "" ATOMIC "atomic" STATE "state" HARD_DEADLINE "hard_deadline"
    IF ".if_then_else" FOR ".foreach" WHILE ".loop" FORK ".fork" FORK_AND "and" FORK_OR "or"
    TELL "tell" UNTELL "untell" ACHIEVE "achieve" SIGNAL "signal"
    ASK_ONE "askOne" ASK_ALL "askAll" ASK_HOW "askHow" TELL_HOW "tellHow"
    KQML_RECEIVED "kqml_received" TIMEOUT "timeout" SLEEPING "jag_sleeping" AWAKING "jag_awaking"
    SHUTTING_DOWN "jag_shutting_down" ERROR "error" ERROR_MSG "error_msg" CODE "code" CODE_LINE "code_line"
    CODE_SRC "code_src" DF "df" PROVIDER "provider"
    ENABLED "enabled" SENT "sent" COMPLETED "completed" CONSISTENT "consistent" PLAYS "plays" OUT "out"
    ATTEMPT "attempt" COMPLETE "complete" ENACT "enact" RESEND "resend" RECEIVER "receiver"
    PROTOCOL "protocol" DUPLICATE "duplicate" VIOLATION "violation" PLAYER_DIED "player_died"
    OBSERVED_AT "observed_at"
    JOINED "#joined" LEFT "#left" DIED "#died"
    RANGE ".range" SELECT_OPTION "select__option"
}
