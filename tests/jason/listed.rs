//! The differences that `docs/from-jason.md` lists, and how each is recognised.

use std::cell::RefCell;
use std::collections::{BinaryHeap, HashMap};

use fancy_regex::Regex;

use crate::verdict::Difference;

pub struct Listed {
    /// Words of the manual's entry.
    pub entry: &'static str,
    /// Also gets the text of the program. That has been shrunk, so all that is in it bears on the difference.
    explains: fn(&Difference, &str) -> bool,
}

pub static ALL: &[Listed] = &[
    Listed {
        entry: "fail the step with `error(arithmetic)`",
        explains: |found, _| {
            has(&found.reported, "is not a number|has no value for")
                || has(&found.ragent, "is not a number")
        },
    },
    Listed {
        entry: "A term that contains itself",
        explains: |found, _| {
            has(&found.reported, "contains itself") || has(&found.jason, r"\.\.\..*/_")
        },
    },
    Listed {
        entry: "the name of an unbound variable",
        explains: |found, source| {
            has(&found.reported, "found `\\w+`, which is not bound yet")
                || has(
                    source,
                    r"\.term2string\(([\w:]+::|~)?[A-F_](\[.*\])?, [A-F_]\)",
                )
                || has(source, r"=\.\. \[(\w+, )?~?[A-F_][],]")
                || has(source, r"[;(] ?[A-F] [<>]=? [A-F][;)]")
                || has(&found.jason, r"_\d")
        },
    },
    Listed {
        entry: "take more than Jason's do",
        explains: |found, _| {
            has(
                &found.logged,
                "Wrong argument for internal action|action '.delete'",
            ) && !has(&found.ragent, "error (wrong_arguments|internal_action)")
        },
    },
    Listed {
        entry: "`%s` prints `3`",
        explains: |found, source| has(source, "%[^\"]*[sS]") && has(&found.jason, r"\d(\.|\|)"),
    },
    Listed {
        entry: "Jason's own plans, rules and namespace for KQML",
        explains: |found, source| {
            found.jason.contains("kqml")
                || source.contains(".list_rules")
                || has(source, r"\.namespace\([A-F]\)")
        },
    },
    Listed {
        entry: "Arithmetic that waits for a variable",
        explains: |found, _| {
            has(
                &found.jason,
                r"_ ?([-+*/]|div|mod)|([-+*/]|div|mod) ?_|math\.|\.length\(",
            )
        },
    },
    Listed {
        entry: "`.assertz` adds `source(self)`",
        explains: |_, source| has(source, r"\.assertz\((?![^;]*source)"),
    },
    Listed {
        entry: "too many arguments",
        explains: |found, _| has(&found.reported, "it takes .* arguments, not"),
    },
    Listed {
        entry: "forgets the `~` before `_`",
        explains: |_, source| source.contains("~_"),
    },
    Listed {
        entry: "Two sets or maps are equal only if they are one",
        explains: |_, source| has(source, r"\bS \S+ T\)|copy\(\w, (\w)\).*copy\(\w, \1\)"),
    },
    Listed {
        entry: "A priority queue lists its items in order",
        explains: |_, source| has(source, r"priority.*(\.member|\.queue\.to_list)"),
    },
    Listed {
        entry: "`.type` calls a whole plan `plan` too",
        explains: |found, source| {
            source.contains(".type(") && has(&found.ragent, r"[,\[]plan,")
                || has(source, r"\.type\(\{.*<-.*, plan\)")
        },
    },
    Listed {
        entry: "`.get_src_info` gives",
        explains: |_, source| source.contains(".get_src_info"),
    },
    Listed {
        entry: "may hold a literal of any namespace",
        explains: |found, source| {
            found.ragent.contains("::") && !found.jason.contains("::")
                || source.contains("\"ns::p\"")
                || has(source, r"(ns|other)::\S+ = ~?[A-F_]")
                || has(&found.logged, r"Constraint \(\S+ =(\.\.)? \[?(ns|other)")
                || has(source, r"[A-Z]\d* =(\.\.)? \[?(ns|other)\b")
        },
    },
    Listed {
        entry: "`=..` does not take a list apart",
        explains: |found, source| {
            found.logged.contains("getTerms in lists") || source.contains("=.. [[")
        },
    },
    Listed {
        entry: "`.nth` handles any character",
        explains: |_, source| has(source, r#"\.nth\([^;]*"é""#),
    },
    Listed {
        entry: "the left of a `|`",
        explains: |_, source| {
            let binding = r"(\b[A-F]\S* = | = \S*[A-F]| =\.\. |\.\w+\()";
            has(
                source,
                &format!(r"{binding}[^;]* \| |not [^;]* \| [^;]*& [^;]*{binding}"),
            )
        },
    },
    Listed {
        entry: "A belief with a variable",
        explains: |found, source| {
            has(&found.jason, r"^believes .*\b_\b")
                || has(&found.ragent, r"^believes .*\b_\b")
                || has(
                    source,
                    r"([+<>=] ?|assert[az]\(|tell, \[?.*)(~|ns::)?b\d\([A-F]\)(?![^;.]*<-)",
                )
                || has(source, r"(?m)(^ *|\. )(\S+::|~)?b\d\([A-F_]\)\.")
        },
    },
    Listed {
        entry: "for the plan's own variable of that name",
        explains: |_, source| {
            has(source, r"r\d\S*[^.]*:-") && has(source, r"-\{|relevant_rules|abolish")
                || has(
                    source,
                    r"(send|broadcast)\([^;]*(achieve|tell|signal), [^;]*\b[A-F]\)",
                )
        },
    },
    Listed {
        entry: "the order of its hash tables",
        explains: |_, source| has(source, r"\.abolish\((~|\w+::)?W|\.belief\([A-F]\)"),
    },
    Listed {
        entry: "`dropped` for goals that go on",
        explains: |found, _| found.jason.contains("dropped"),
    },
    Listed {
        entry: "may miss the states",
        explains: |_, source| {
            source.contains("^!") && has(source, r"\.(drop_|fail_goal|succeed_goal|suspend\()")
        },
    },
    Listed {
        entry: "also see the event of the current cycle",
        explains: |found, source| {
            has(source, r"\.(desire|intend|intention)\(") && found.jason.len() >= found.ragent.len()
        },
    },
    Listed {
        entry: "takes back `provider`",
        explains: |found, source| {
            found.jason.contains("provider(") && has(source, "df_deregister|kill_agent")
        },
    },
    Listed {
        entry: "A failure in or after a fork",
        explains: |found, source| {
            has(source, r"\|[&|]\|") && (source.contains("-!") || !found.reported.is_empty())
        },
    },
    Listed {
        entry: "Messages that Jason refuses",
        explains: |found, _| found.logged.contains("no applicable plan: +!kqml_received"),
    },
    Listed {
        entry: "Jason never answers",
        explains: |found, source| {
            source.contains("+?")
                && (found.jason.contains("timeout") || found.logged.contains(" -- "))
        },
    },
    Listed {
        entry: "Answers keep the annotations of the question",
        explains: |_, source| has(source, r"ask(One|All), [^;]*\["),
    },
    Listed {
        entry: "have variables of their own",
        explains: |_, source| {
            has(
                source,
                r"\.(max|min|findall|setof)\(\S*\b([A-F])\b(?![^;]*\b\2\b[^;]*\), [^;]*\);)",
            )
        },
    },
    Listed {
        entry: "stops pairing annotations",
        explains: |_, source| {
            has(
                source,
                r"\[[^=;]*\b[A-F_]\b[^=;]*\]\)? = [^;]*\[|\]\)? = [^;]*\[[^;]*\b[A-F_]\b[^;]*\]\)?[;)]",
            )
        },
    },
    Listed {
        entry: "loses `source(self)`",
        explains: |_, source| has(source, r"(-|annot\(|source\()[\w:~]+(\([^;]*\))?\[[^;]+\|"),
    },
    Listed {
        entry: "lets other intentions take a step",
        explains: |_, source| source.contains("[atomic]") && source.contains("-!"),
    },
    Listed {
        entry: "posts the same failure again",
        explains: |_, source| {
            has(
                source,
                r"-[!?][gh]\d[^<]*<- [^\n]*?([!?]|\.fail|false|act\(|> 2)",
            )
        },
    },
    Listed {
        entry: "`{ X }` is just `X`",
        explains: |_, source| has(source, r"\{ [A-F_] \}"),
    },
    Listed {
        entry: "the order of several intentions",
        explains: |found, source| {
            let sorted = |line: &str| line.bytes().collect::<BinaryHeap<u8>>().into_sorted_vec();
            has(source, r"findall\(G, \.(intend|desire)")
                && sorted(&found.jason) == sorted(&found.ragent)
        },
    },
    Listed {
        entry: "`error_msg` has ragent's own words",
        explains: |found, _| found.ragent.contains("error_msg("),
    },
    Listed {
        entry: "does not go on after the failure plan",
        explains: |_, source| {
            has(source, r"[!?][VZ]\d*[;.)]") && has(source, "-[!?][gh]")
                || has(source, r"-\?\S*[gh]")
        },
    },
    Listed {
        entry: "never leaves its caller stuck",
        explains: |_, source| source.contains(".drop_future_intention"),
    },
    Listed {
        entry: "`NaN` equals itself",
        explains: |found, _| found.logged.contains("NaN") || found.ragent.contains("NaN"),
    },
    Listed {
        entry: "`.namespace_get_prop`",
        explains: |_, source| has(source, r"get_prop\(\w+, ([^,;]+|[A-F_], [^;]*none)\);"),
    },
    Listed {
        entry: "gives only that error",
        explains: |found, _| {
            found.jason.contains("internal_action") && found.ragent.contains("own")
        },
    },
    Listed {
        entry: "`.puts` compares",
        explains: |_, source| {
            has(
                source,
                r#"\.puts\([^;]*, (?![A-F_]\))|\b([A-F])\b[^;]*; \.puts\([^;]*, \1\)"#,
            )
        },
    },
    Listed {
        entry: "go on after `.succeed_goal`",
        explains: |_, source| {
            has(source, r"\.(succeed|fail)_goal")
                && has(source, r"!!|![\w:()]+\. +!|\|[&|]\||\+b\d[^.;]*<-")
        },
    },
    Listed {
        entry: "A variable as the namespace of an argument",
        explains: |_, source| has(source, r"(\.\w+\([^;]*| = )\b[A-F]::|\b[A-F]::\S+ [=<>\\]"),
    },
    Listed {
        entry: "takes a list for its text",
        explains: |_, source| has(source, r#"\.delete\("[^;]*", \["#),
    },
    Listed {
        entry: "spares the caller's other branches",
        explains: |_, source| has(source, r"\|[&|]\|") && source.contains(".drop_"),
    },
    Listed {
        entry: "misses queued goals",
        explains: |_, source| has(source, r"\.drop_desire\(\w+\([A-F_]"),
    },
    Listed {
        entry: "A fork in an atomic plan or in another fork",
        explains: |_, source| {
            has(
                source,
                r"(?s)(\[atomic\]|\|[&|]\|).*\|[&|]\||\|[&|]\|.*\[atomic\]",
            )
        },
    },
    Listed {
        entry: "`select__option` never accepts",
        explains: |_, source| source.contains("select__option") && has(source, r"[A-Z]\d* \+ 1"),
    },
    Listed {
        entry: "Reading a set or map that is unbound",
        explains: |_, source| has(source, r"<- \.(set|map)\.(to_list|get|key|value)\("),
    },
    Listed {
        entry: "skips the library's failure plans",
        explains: |_, source| has(source, r"\. \{ [-+]") && has(source, "-[!?]"),
    },
    Listed {
        entry: "Each branch counts as an intention",
        explains: |_, source| {
            has(source, r"\|[&|]\|") && has(source, r"\.(intend|desire|intention|suspend|resume)")
        },
    },
    Listed {
        entry: "An action on the environment ends the agent's turn",
        explains: |_, source| {
            has(source, r"act\(1\)|(<- |; |\{ |\()false[;.) ]")
                && has(source, r"!!|!\S+\. +!|\|[&|]\||[-+]b\d[^.;]*<-|\^!")
        },
    },
    Listed {
        entry: "a list of receivers with a wrong one",
        explains: |found, _| found.logged.contains("The TO parameter"),
    },
    Listed {
        entry: "`math.max` of a list with nothing above 0",
        explains: |found, _| found.jason.contains("4.9E-324"),
    },
    Listed {
        entry: "A body that holds its own variable",
        explains: |_, source| has(source, r"(V\d) = \{[^}]*\1 = "),
    },
    Listed {
        entry: "An action that wants a value",
        explains: |_, source| {
            let open = r"~?[A-F_](\[|[,)])|\[[^;]*\|[A-F_]\]|\{ ";
            let copying = "copy_term|rename_apart|add_annot|add_nested_source|remove_source_annot";
            has(
                source,
                &format!(r"\.({copying})\(({open})|\.rename_apart\([^;]*\b[A-F]\b[^;]*, "),
            ) || has(source, r"\.\w+\([^;]*(\[[^];]*\|[A-F_]\]|\b[A-F]\[)")
        },
    },
    Listed {
        entry: "A plan whose body is a variable",
        explains: |_, source| has(source, r"<- [A-F_] \}"),
    },
    Listed {
        entry: "on the caller's own goals",
        explains: |_, source| has(source, r"\+!(\w+)[^\n]*?<-[^\n]*?\.fail_goal\(\1"),
    },
    Listed {
        entry: "A sub-plan that reacts",
        explains: |_, source| has(source, r"\. \{ [^}]*\+b\d"),
    },
    Listed {
        entry: "is false for an atom even when",
        explains: |_, source| has(source, r"([A-F]) = \w+;.*\.(structure|type)\(\1"),
    },
    Listed {
        entry: "control structures, empty bodies and labels",
        explains: |found, source| {
            let bare = |line: &str| line.replace("true", "").replace(['{', '}', ' '], "");
            source.contains("{ ") && bare(&found.jason) == bare(&found.ragent)
        },
    },
    Listed {
        entry: "The rest of a body may be empty",
        explains: |_, source| has(source, r"; [A-F_] \} = \{|\} = \{[^}]*; [A-F_] \}"),
    },
    Listed {
        entry: "`div` is cut to 32 bits",
        explains: |_, source| source.contains("1e10") && has(source, "div|mod"),
    },
    Listed {
        entry: "An atomic plan that suspends itself",
        explains: |_, source| source.contains("[atomic]") && source.contains(".suspend"),
    },
    Listed {
        entry: "never overtakes",
        explains: |_, source| {
            has(
                source,
                r"send\([^;]*(untell|ask\w+|tell, \[)[^;]*; \.(send|broadcast)\([^;]*(tell|achieve)",
            )
        },
    },
    Listed {
        entry: "`code` holds the step",
        explains: |found, _| found.jason.contains("no_code"),
    },
    Listed {
        entry: "is held once even if it has variables",
        explains: |_, source| {
            has(source, r"askHow|tellHow") && has(source, r"\[b, c\]|(?s)How.*How")
        },
    },
    Listed {
        entry: "`true` in a variable is a step that does nothing",
        explains: |_, source| has(source, r"Z = (true|\[.*\]); Z"),
    },
];

fn has(text: &str, pattern: &str) -> bool {
    thread_local!(static COMPILED: RefCell<HashMap<String, Regex>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        let entry = compiled.entry(pattern.into());
        let regex = entry.or_insert_with(|| Regex::new(pattern).unwrap());
        regex.is_match(text).unwrap()
    })
}

pub fn explain(difference: &Difference, source: &str) -> Option<&'static Listed> {
    ALL.iter()
        .find(|listed| (listed.explains)(difference, source))
}
