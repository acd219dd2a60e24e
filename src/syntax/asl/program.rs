//! A file: clauses and directives, with recovery after an error.

use std::sync::Arc;

use nom::Input as _;

use super::body::{at_plan, braces, plan, rule_after_head};
use super::expression::{between, literal};
use super::lexeme::*;
use super::scope::{Input, Problem, Scope, Variables};
use super::{Clause, Item, Options, patterns, recovery};
use crate::syntax::Diagnostic;
use crate::term::{Source, Span, Sym, Term};

/// A `{ begin .. }` that has not ended yet.
struct Block {
    directive: Clause,
    /// The clauses of a goal pattern share the variables of its goal.
    variables: Variables,
    outer_namespace: Option<Sym>,
    first_item: usize,
}

#[derive(Default)]
struct File {
    items: Vec<Item>,
    blocks: Vec<Block>,
    /// The period of the last clause, if that is a plan with steps. It may have been meant as a `;`.
    period: Option<Span>,
}

/// Parses a whole file, going on after each error.
pub(crate) fn parse_program(
    source: &Arc<Source>,
    options: &Options,
) -> (Vec<Item>, Vec<Diagnostic>) {
    let scope = Scope::new(source, options, braces);
    let items = file(Input::new_extra(&source.text, &scope));
    (items, scope.diagnostics.take())
}

fn file(mut input: Input) -> Vec<Item> {
    let scope = input.extra;
    let mut file = File::default();
    while !at_end(input) {
        input = skip_blank(input);
        scope.variables.replace(
            file.blocks
                .last()
                .map(|block| block.variables.clone())
                .unwrap_or_default(),
        );
        let (start, parsed) = (input, file.item(input));
        let mut is_steps = start.starts_with('.');
        input = parsed.unwrap_or_else(|error| {
            let next = next_clause(start, &error);
            let errors = file.errors(&scope.span(between(start, next)), error, scope);
            is_steps |= errors.first().and_then(Diagnostic::span) == file.period.as_ref();
            errors.into_iter().for_each(|error| scope.report(error));
            next
        });
        let text = &scope.source.text[between(start, input)];
        let has_steps = is_steps && file.period.is_some() || text.contains("<-");
        file.period = (has_steps && text.ends_with('.')).then(|| scope.span(last_character(input)));
    }
    for block in &file.blocks {
        let error = Diagnostic::error("this `begin` has no `{ end }`");
        scope.report(error.at(&block.directive.span, "it begins here"));
    }
    file.items
}

/// In clauses that are parsed only to see whether they parse.
fn first_error(source: &Arc<Source>, options: &Options) -> Option<(usize, Diagnostic)> {
    let scope = Scope::new(source, options, braces);
    let (mut input, mut file) = (Input::new_extra(&source.text, &scope), File::default());
    while !at_end(input) {
        match file.item(skip_blank(input)) {
            Ok(rest) => input = rest,
            Err(nom::Err::Incomplete(_)) => return None,
            Err(nom::Err::Error(problem) | nom::Err::Failure(problem)) => {
                return Some((problem.offset, diagnostic(nom::Err::Error(problem), &scope)));
            }
        }
    }
    None
}

/// After an error: just past the period that ends the broken clause, or the next plan at the margin.
fn next_clause<'a>(start: Input<'a>, error: &nom::Err<Problem>) -> Input<'a> {
    let (nom::Err::Error(problem) | nom::Err::Failure(problem)) = error else {
        return start.take_from(start.len());
    };
    let mut rest = start.take_from(problem.offset - start.location_offset());
    if problem.resumes_here {
        return rest;
    }
    loop {
        let next = skip_blank(rest);
        let at_line_start = start.extra.source.text[..next.location_offset()].ends_with('\n');
        if next.location_offset() > start.location_offset()
            && at_line_start
            && next.starts_with(['+', '-', '@', '^'])
        {
            return next;
        }
        let Some(first) = next.chars().next().filter(|_| !next.starts_with("/*")) else {
            return next.take_from(next.len());
        };
        rest = match first {
            '"' => string(next).map_or(next.take_from(1), |(after, _)| after),
            _ => next.take_from(first.len_utf8()),
        };
        if first == '.' && !rest.starts_with(|c: char| !c.is_whitespace()) {
            return rest;
        }
    }
}

impl File {
    fn item<'a>(&mut self, input: Input<'a>) -> Result<Input<'a>, nom::Err<Problem>> {
        match follows(input, "{") {
            true => self.directive(input),
            false => self.clause(input),
        }
    }

    fn errors(&self, clause: &Span, first: nom::Err<Problem>, scope: &Scope) -> Vec<Diagnostic> {
        let is_cut_short = matches!(&first, nom::Err::Failure(problem) if problem.resumes_here);
        let first = diagnostic(first, scope);
        if is_cut_short || clause.text().starts_with('{') {
            return vec![first];
        }
        let options = Options {
            max_nesting: scope.max_nesting(),
            ..Options::default()
        };
        let parse = |source: &Arc<Source>| first_error(source, &options);
        recovery::errors_of(clause, first, self.period.as_ref(), &parse)
    }

    fn clause<'a>(&mut self, input: Input<'a>) -> Result<Input<'a>, nom::Err<Problem>> {
        let scope = input.extra;
        let finish = |term, rest| scope.finish_clause(term, scope.span(between(input, rest)));
        if at_plan(input) {
            let (rest, plan) = plan(input)?;
            self.items.push(Item::Plan(finish(plan, rest)));
            return Ok(rest);
        }
        let (after_mark, is_goal) =
            symbol("!")(input).map_or((input, false), |(rest, _)| (rest, true));
        if !is_goal
            && !after_mark.starts_with(|c: char| c.is_ascii_alphabetic() || "~'_:".contains(c))
        {
            if let Some(after) = self.stray_action(input) {
                return Ok(after);
            }
            return expected(input, "a belief, a rule, a goal or a plan");
        }
        let (rest, head) = literal(after_mark)?;
        if !head.is_literal() {
            let error =
                Diagnostic::error(format!("`{}` cannot be a belief or a goal", head.brief()))
                    .at(&scope.span(between(after_mark, rest)), "not a literal")
                    .hint("names start with a lower-case letter; a capital starts a variable");
            return fail(rest, error);
        }
        let (rest, what, item): (_, _, fn(Clause) -> Item) = match (is_goal, follows(rest, ":-")) {
            (true, _) => ((rest, head), "goal", Item::Goal),
            (false, true) => (rule_after_head(input, rest, head)?, "rule", Item::Rule),
            (false, false) => ((rest, head), "belief", Item::Belief),
        };
        let (rest, term) = rest;
        let Ok((after, _)) = symbol(".")(rest) else {
            if follows(rest, "<-") || symbol(":")(rest).is_ok() {
                return fail(
                    rest,
                    unexpected(rest, "`.`")
                        .hint("a plan starts with `+` or `-`, as in `+!goal <- ...`"),
                );
            }
            return if on_new_line(rest) || at_end(rest) {
                missing_period(rest, what)
            } else {
                expected(rest, "`.`")
            };
        };
        self.items.push(item(finish(term, rest)));
        Ok(after)
    }

    /// An internal action with a period, outside any plan. Jason takes it for a belief.
    fn stray_action<'a>(&mut self, input: Input<'a>) -> Option<Input<'a>> {
        let scope = input.extra;
        let (rest, action) = literal(input).ok()?;
        let after = symbol(".")(rest).ok()?.0;
        let span = scope.span(between(input, rest));
        let mut warning = Diagnostic::warning("this action is outside any plan, so it never runs")
            .at(&span, "read as a belief, as in Jason")
            .hint("if it is a step of the plan before, put `;` in place of that plan's period");
        if let Some(period) = &self.period {
            warning = warning.replacing(period, ";");
        }
        scope.report(warning);
        self.items
            .push(Item::Belief(scope.finish_clause(action, span)));
        Some(after)
    }

    fn directive<'a>(&mut self, input: Input<'a>) -> Result<Input<'a>, nom::Err<Problem>> {
        let scope = input.extra;
        let (rest, opened) = symbol("{")(input)?;
        let (start, begins) =
            keyword("begin")(rest).map_or((rest, false), |(rest, ())| (rest, true));
        scope.in_arguments.set(true);
        let call = literal(start);
        scope.in_arguments.set(false);
        let (rest, call) = call?;
        let after = close(rest, "}", "`}`", opened)?;
        let variables = scope.variables.borrow().clone();
        let directive = scope.finish_clause(call, scope.span(between(start, rest)));
        let name = directive.term.name().map_or("", Sym::as_str);
        let span = directive.span.clone();
        let outer_namespace = scope.namespace.borrow().clone();
        match (name, directive.term.args()) {
            ("namespace", [Term::Atom(name), visibility @ ..]) if visibility.len() < 2 => {
                if visibility == [Term::atom("local")] {
                    scope.make_local(name);
                } else if visibility == [Term::atom("global")] {
                    scope.make_global(name);
                }
                if begins {
                    scope.namespace.replace(Some(scope.real_namespace(name)));
                }
            }
            _ if begins => {}
            ("end", []) => self.end_block(input, &span),
            ("include", [Term::Str(path), namespace @ ..]) if namespace.len() < 2 => {
                let named = match namespace {
                    [Term::Var(_)] => Some(scope.new_namespace(input.location_offset())),
                    [given] => given.to_name().map(|name| scope.real_namespace(&name)),
                    _ => None,
                };
                let namespace = named.or(outer_namespace.clone());
                self.items.push(Item::Include {
                    path: path.as_str().to_owned(),
                    namespace,
                    span,
                });
            }
            ("register_function", [Term::Str(name)]) => {
                self.items.push(Item::Function {
                    name: scope.name(name.as_str()),
                    rule: None,
                    span,
                });
            }
            ("register_function", [Term::Str(name), Term::Num(arity), Term::Str(rule)]) => {
                let rule = Some((arity.get() as usize, scope.name(rule.as_str())));
                self.items.push(Item::Function {
                    name: scope.name(name.as_str()),
                    rule,
                    span,
                });
            }
            ("include" | "namespace" | "register_function", _) => {
                scope.report(wrong_arguments(name, &span))
            }
            _ => self.items.push(Item::Unknown(directive.clone())),
        }
        if begins {
            self.blocks.push(Block {
                directive,
                variables,
                outer_namespace,
                first_item: self.items.len(),
            });
        }
        Ok(after)
    }

    fn end_block(&mut self, input: Input, span: &Span) {
        let scope = input.extra;
        let Some(block) = self.blocks.pop() else {
            return scope
                .report(Diagnostic::error("this `end` has no `begin`").at(span, "nothing to end"));
        };
        scope.namespace.replace(block.outer_namespace.clone());
        if block
            .directive
            .term
            .name()
            .is_some_and(|name| name.as_str() == "namespace")
        {
            return;
        }
        let inner = self.items.split_off(block.first_item);
        match patterns::expand(&block.directive, block.outer_namespace.as_ref(), inner) {
            Ok(items) => self.items.extend(items),
            Err(error) => scope.report(error),
        }
    }
}

fn wrong_arguments(directive: &str, span: &Span) -> Diagnostic {
    let usage = match directive {
        "include" => r#"include("file.asl") or include("file.asl", namespace)"#,
        "namespace" => "namespace(name) or namespace(name, local)",
        _ => r#"register_function("my.name", arity, "rule")"#,
    };
    Diagnostic::error(format!("`{directive}` has the wrong arguments"))
        .at(span, "here")
        .hint(format!("write {usage}"))
}
