//! The declarations of the actions, as text for people.

use std::fmt::Write;
use std::ops::RangeInclusive;

use super::{Action, FAMILIES, MANY};
use crate::term::Function;

pub(crate) fn describe_arities(arities: &RangeInclusive<usize>) -> String {
    match (*arities.start(), *arities.end()) {
        (0, MANY) => "any number of".into(),
        (least, MANY) => format!("{least} or more"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    }
}

impl Action {
    /// Such as `.nth(Index, List, Item)`.
    pub fn signature(&self) -> String {
        if self.usage.is_empty() {
            self.name.into()
        } else {
            format!("{}({})", self.name, self.usage)
        }
    }
}

/// The manual's page on actions and functions.
pub(crate) fn reference_page() -> String {
    let cell = |text: &str| text.replace('|', "\\|");
    let mut page = String::from(
        "# Internal actions and functions\n\n`ragent actions` prints this page, from the declarations in the source. \
         Arguments in [brackets] may be left out. Each example is a plan body that succeeds, and the tests run it.\n",
    );
    for (family, actions) in &FAMILIES {
        page += &format!("\n## {family}\n\n| Action | What it does | Example |\n|---|---|---|\n");
        for action in *actions {
            let _ = writeln!(
                page,
                "| `{}` | {} | `{}` |",
                action.signature(),
                cell(action.help),
                cell(action.example)
            );
        }
    }
    page += "\n## Functions\n\nA function may stand wherever a term may.\n\n| Function | Arguments | Value |\n|---|---|---|\n";
    for function in Function::ALL {
        let _ = writeln!(
            page,
            "| `{}` | {} | {} |",
            function.text(),
            describe_arities(&function.arities()),
            function.help()
        );
    }
    page
}
