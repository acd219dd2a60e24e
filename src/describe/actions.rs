//! The declarations of the actions, as text for people.

use std::fmt::Write;

use crate::agent::actions::{FAMILIES, describe_arities};
use crate::term::Function;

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
