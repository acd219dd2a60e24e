//! What each word of a text stands for, told from the tokens around it.
//!
//! An editor needs this while the text is half typed, and needs the place of every atom. The parser gives neither.

use super::item::NAMING_GOALS;
use super::tokens::{Class, Token, tokens};
use crate::term::Span;

pub(crate) const KEYWORDS: [&str; 10] = [
    "not", "if", "else", "elif", "for", "while", "div", "mod", "true", "false",
];
const RELATIONS: [&str; 8] = ["=", "==", "\\==", "<", ">", "<=", ">=", "=.."];

/// Where in a clause a text begins.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    Head,
    Condition,
    Body,
    /// Every name there is this.
    Only(Sense),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sense {
    Goal(Stance),
    Belief(Stance),
    /// On the environment.
    Action,
    /// A name with a dot: an internal action or a function.
    Internal,
    Data,
    Annotation,
    Agent,
    Performative,
    Variable,
    /// The inside of a string that names one.
    File,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stance {
    /// The trigger of a plan.
    Handles,
    /// It starts the goal, or adds the belief.
    Gives,
    Uses,
}

pub(crate) struct Mention {
    /// Of the word alone.
    pub span: Span,
    /// Where its arguments end.
    pub end: usize,
    pub sense: Sense,
    pub arity: usize,
    pub has_annots: bool,
    /// The mention that it is an argument or an annotation of.
    pub parent: Option<usize>,
    pub slot: usize,
    /// Where its clause starts. Variables are the same within one.
    pub clause: usize,
    /// It stands for a goal, a belief or a step that is only known at run time.
    pub is_code: bool,
}

/// What is between a pair of brackets.
#[derive(Clone, Copy)]
struct Frame<'t> {
    opener: &'t str,
    part: Part,
    parent: Option<usize>,
    slot: usize,
    /// Commas separate the parent's arguments.
    counts: bool,
    performative: &'t str,
    /// A comparison has begun, so names are data.
    is_operand: bool,
}

struct Outliner<'t> {
    text: &'t Span,
    tokens: Vec<Token<'t>>,
    frames: Vec<Frame<'t>>,
    mentions: Vec<Mention>,
    clause: usize,
    /// The last mention, while arguments or annotations may still follow.
    open: Option<usize>,
}

/// In the order of the text.
pub(crate) fn outline(text: &Span, part: Part) -> Vec<Mention> {
    let mut outliner = Outliner {
        text,
        tokens: tokens(&text.source.text, text.range()).collect(),
        frames: vec![Frame::new("", part)],
        mentions: Vec::new(),
        clause: text.range().start,
        open: None,
    };
    (0..outliner.tokens.len()).for_each(|at| outliner.token(at));
    outliner.mentions
}

impl<'t> Frame<'t> {
    fn new(opener: &'t str, part: Part) -> Frame<'t> {
        Frame {
            opener,
            part,
            parent: None,
            slot: 0,
            counts: false,
            performative: "",
            is_operand: false,
        }
    }
}

/// What an argument of a call is.
fn argument(call: &str, slot: usize, performative: &str) -> Part {
    Part::Only(match (call, slot) {
        (".findall" | ".setof" | ".eval", 1) | (".count" | ".abolish" | ".belief" | ".wait", 0) => {
            return Part::Condition;
        }
        (".send" | ".kill_agent" | ".create_agent" | "source" | "receiver", 0) => Sense::Agent,
        (".send", 1) | (".broadcast", 0) => Sense::Performative,
        (".send", 2) | (".broadcast", 1) => match performative {
            "achieve" => Sense::Goal(Stance::Gives),
            "unachieve" => Sense::Goal(Stance::Uses),
            "tell" | "signal" => Sense::Belief(Stance::Gives),
            "untell" | "askOne" | "askAll" => Sense::Belief(Stance::Uses),
            _ => Sense::Data,
        },
        (".asserta" | ".assertz" | ".signal", 0) => Sense::Belief(Stance::Gives),
        (_, 0) if NAMING_GOALS.contains(&call) => Sense::Goal(Stance::Uses),
        _ => Sense::Data,
    })
}

impl<'t> Outliner<'t> {
    fn word(&self, at: Option<usize>) -> &'t str {
        at.and_then(|at| self.tokens.get(at))
            .map_or("", |token| token.text)
    }

    fn frame(&mut self) -> &mut Frame<'t> {
        let last = self.frames.len() - 1;
        &mut self.frames[last]
    }

    fn call(&self, frame: &Frame) -> &str {
        frame.parent.map_or("", |at| self.mentions[at].span.text())
    }

    fn token(&mut self, at: usize) {
        let token = self.tokens[at];
        self.notice_new_clause(at);
        let (frame, open) = (*self.frame(), self.open.take());
        if let Some(parent) = frame.parent.filter(|_| frame.counts && token.text != ")") {
            self.mentions[parent].arity = frame.slot + 1 + usize::from(token.text == ",");
        }
        match (token.class, token.text) {
            (Class::Name | Class::Variable, _) if self.word(Some(at + 1)) == "::" => {}
            (Class::Name, word) if KEYWORDS.contains(&word) => {}
            (Class::Name | Class::Variable, _) => self.name(at),
            (Class::String, _) => self.string(token),
            (_, "(" | "[" | "{") => self.open_bracket(at, open),
            (_, ")" | "]" | "}") => self.close_bracket(token),
            (_, sign) => self.sign(sign, self.word(at.checked_sub(1))),
        }
    }

    /// After a period, or at a plan at the margin, whatever was left open.
    fn notice_new_clause(&mut self, at: usize) {
        let (start, next) = (
            self.tokens[at].start,
            [at, at + 1].map(|at| self.word(Some(at))),
        );
        let has_ended = matches!(self.word(at.checked_sub(1)), "." | "}")
            && self.frames.len() == 1
            && self.frames[0].part == Part::Head;
        let opens_subplans = next[0] == "{" && matches!(next[1], "+" | "-" | "@" | "^");
        let is_plan = matches!(next, ["+" | "-", "!" | "?"])
            && self.text.source.text[..start].ends_with('\n');
        let is_in_subplans = self
            .frames
            .get(1)
            .is_some_and(|it| it.opener == "{" && self.frames[0].part == Part::Head);
        if is_plan
            && !is_in_subplans
            && (self.frames.len() > 1 || self.frames[0].part != Part::Head)
        {
            (self.frames, self.clause) = (vec![Frame::new("", Part::Head)], start);
        } else if has_ended && !opens_subplans {
            self.clause = start;
        }
    }

    fn sign(&mut self, sign: &str, before: &str) {
        if sign == "." {
            while self.frames.len() > 1 && self.frame().opener != "{" {
                self.frames.pop();
            }
        }
        let frame = *self.frame();
        let is_clause = matches!(frame.opener, "" | "{");
        let part = match sign {
            "," if frame.counts => argument(self.call(&frame), frame.slot + 1, frame.performative),
            "." => Part::Head,
            ":" | "<:" | ":-" if is_clause => Part::Condition,
            "<-" if is_clause => Part::Body,
            _ => frame.part,
        };
        let frame = self.frame();
        frame.part = part;
        frame.slot += usize::from(sign == "," && frame.counts);
        match sign {
            "." | ";" | "&" | "|" | "," | "<-" | "|&|" | "|||" => frame.is_operand = false,
            _ => frame.is_operand |= RELATIONS.contains(&sign) && before != "+",
        }
    }

    fn open_bracket(&mut self, at: usize, open: Option<usize>) {
        let (opener, outer) = (self.tokens[at].text, *self.frame());
        let (before, after) = (self.word(at.checked_sub(1)), self.word(Some(at + 1)));
        let is_data = outer.is_operand || matches!(outer.part, Part::Only(_));
        let inside = |part| Frame {
            parent: outer.parent,
            slot: outer.slot,
            ..Frame::new(opener, part)
        };
        let frame = match (opener, open) {
            ("(", Some(call)) => Frame {
                parent: Some(call),
                counts: true,
                ..Frame::new(opener, argument(self.mentions[call].span.text(), 0, ""))
            },
            ("[", Some(literal)) => {
                self.mentions[literal].has_annots = true;
                Frame {
                    parent: Some(literal),
                    ..Frame::new(opener, Part::Only(Sense::Annotation))
                }
            }
            ("{", _) if outer.part == Part::Body && !is_data => Frame::new(opener, Part::Body),
            ("{", _) if matches!(after, "+" | "-" | "@" | "^") => inside(Part::Head),
            ("{", _) if outer.part == Part::Head => Frame::new(opener, Part::Only(Sense::Data)),
            ("{", _) => inside(Part::Body),
            ("(", _) if !is_data && (before == "?" || KEYWORDS.contains(&before)) => {
                inside(Part::Condition)
            }
            _ if outer.is_operand || opener == "[" && !is_data => inside(Part::Only(Sense::Data)),
            _ => inside(outer.part),
        };
        self.frames.push(frame);
    }

    fn close_bracket(&mut self, closer: Token) {
        let opener = match closer.text {
            ")" => "(",
            "]" => "[",
            _ => "{",
        };
        // A bracket or two that were never closed end here too.
        let near = self.frames.len().saturating_sub(3);
        let Some(at) = self.frames[near..]
            .iter()
            .rposition(|it| it.opener == opener)
        else {
            return;
        };
        let frame = self.frames[near + at];
        self.frames.truncate(near + at);
        if let Some(parent) = frame.parent.filter(|_| frame.counts) {
            (self.mentions[parent].end, self.open) = (closer.end(), Some(parent));
        }
    }

    /// The one or two signs before a literal, which may have a namespace and `~`.
    fn marks(&self, at: usize) -> [&'t str; 2] {
        let back = |at: usize, count: usize| self.word(at.checked_sub(count));
        let mut first = at - usize::from(back(at, 1) == "~");
        if back(first, 1) == "::" {
            first -= 1 + usize::from(first > 1 && self.tokens[first - 2].class != Class::Sign);
        }
        [back(first, 2), back(first, 1)]
    }

    fn sense(&self, at: usize, frame: &Frame) -> Sense {
        let is_raised = matches!(self.call(frame), ".at" | ".signal");
        let trigger = if is_raised {
            Stance::Gives
        } else {
            Stance::Handles
        };
        match (frame.part, self.marks(at)) {
            (Part::Only(sense), _) => sense,
            _ if frame.is_operand || RELATIONS.contains(&self.word(Some(at + 1))) => Sense::Data,
            (_, [_, "@"]) => Sense::Data,
            (Part::Condition, _) => Sense::Belief(Stance::Uses),
            (Part::Head, ["+", "!"]) => Sense::Goal(trigger),
            (Part::Head, ["-" | "^", "!"]) => Sense::Goal(Stance::Uses),
            (_, [_, "!" | "!!"]) => Sense::Goal(Stance::Gives),
            (Part::Head, [_, "+" | "-"]) => Sense::Belief(trigger),
            (Part::Head, _) | (_, [_, "+" | "++"] | ["+", "<" | ">"]) => {
                Sense::Belief(Stance::Gives)
            }
            (_, [_, "-" | "--" | "?"]) => Sense::Belief(Stance::Uses),
            _ => Sense::Action,
        }
    }

    fn name(&mut self, at: usize) {
        let (token, frame) = (self.tokens[at], *self.frame());
        let place = self.sense(at, &frame);
        let sense = match token.class {
            Class::Variable => Sense::Variable,
            _ if token.text.contains('.') && !token.text.starts_with('\'') => Sense::Internal,
            _ => place,
        };
        if sense == Sense::Performative {
            self.frame().performative = token.text;
        }
        let is_code = sense == Sense::Variable
            && matches!(place, Sense::Goal(_) | Sense::Belief(_) | Sense::Action);
        self.open = Some(self.mentions.len());
        self.push(token.range(), sense, is_code);
    }

    fn push(&mut self, range: std::ops::Range<usize>, sense: Sense, is_code: bool) {
        let frame = *self.frame();
        self.mentions.push(Mention {
            end: range.end,
            span: self.text.source.span(range),
            sense,
            arity: 0,
            has_annots: false,
            parent: frame.parent,
            slot: frame.slot,
            clause: self.clause,
            is_code,
        });
    }

    /// A string may name a file, or hold a trigger or a plan.
    fn string(&mut self, token: Token) {
        let frame = *self.frame();
        let inside = token.start + 1
            ..(token.end() - usize::from(token.text.ends_with('"'))).max(token.start + 1);
        match (self.call(&frame), frame.slot) {
            ("include" | ".include", 0) | (".create_agent", 1) => {
                self.push(inside, Sense::File, false)
            }
            (".at" | ".wait" | ".add_plan" | ".send" | ".broadcast", _)
                if token.text[1..].starts_with(['+', '-', '@']) =>
            {
                let (inner, first) = (
                    outline(&self.text.source.span(inside), Part::Head),
                    self.mentions.len(),
                );
                let adopted = |mention: Mention| Mention {
                    parent: mention.parent.map(|at| first + at),
                    ..mention
                };
                self.mentions.extend(inner.into_iter().map(adopted));
            }
            _ => {}
        }
    }
}
