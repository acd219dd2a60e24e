//! Applying bindings to terms, and evaluating the arithmetic in them.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::chain::Numbers;
use super::structure::spliced;
use super::{Args, Bindings, Compound, Cons, Fault, Function, Kind, Mark, Parts, Term, Var, names};

/// Numbers the unbound variables of terms that leave their bindings.
#[derive(Default)]
pub(crate) struct Renaming {
    /// Slots below this keep their numbers; the others are numbered from here.
    kept: u32,
    /// The slot behind each new number.
    pub slots: SmallVec<[u32; 4]>,
    many: Option<Box<FxHashMap<u32, u32>>>,
}

impl Renaming {
    #[inline]
    pub fn keeping(kept: u32) -> Renaming {
        Renaming {
            kept,
            ..Renaming::default()
        }
    }

    pub fn count(&self) -> u32 {
        self.slots.len() as u32
    }

    /// Forgets all but the first `count` variables.
    pub fn truncate(&mut self, count: u32) {
        self.slots.truncate(count as usize);
        self.many = None;
    }

    #[inline(always)]
    fn number(&mut self, slot: u32) -> u32 {
        if slot < self.kept {
            slot
        } else {
            self.renumber(slot)
        }
    }

    #[cold]
    fn find_among_many(&mut self, slot: u32, next: u32) -> u32 {
        let many = self
            .many
            .get_or_insert_with(|| Box::new(self.slots.iter().copied().zip(0..).collect()));
        *many.entry(slot).or_insert(next)
    }

    #[inline(always)]
    fn renumber(&mut self, slot: u32) -> u32 {
        let seen = self.slots.as_slice();
        let next = seen.len() as u32;
        let number = if next < 16 {
            seen.iter().take_while(|&&seen| seen != slot).count() as u32
        } else {
            self.find_among_many(slot, next)
        };
        if number == next {
            self.slots.push(slot);
        }
        self.kept + number
    }
}

/// What a part of a term stands for now.
enum Found<'t> {
    Number(f64),
    /// At base 0.
    Unbound(Var),
    /// With its base.
    Other(&'t Term, u32),
}

impl Bindings {
    /// The term with every bound variable replaced. Its unbound variables are still these slots.
    #[inline]
    pub fn resolve(&self, term: &Term, base: u32) -> Term {
        match self.deref(term, base) {
            (Term::Num(number), _) => Term::Num(*number),
            (Term::Var(var), base) => Term::Var(var.at(var.index() + base)),
            (term, base) => self.resolve_other(term, base),
        }
    }

    fn resolve_other(&self, term: &Term, base: u32) -> Term {
        self.copy(term, base, &mut Renaming::keeping(u32::MAX), 0)
    }

    /// The term with every bound variable replaced, free-standing: its variables are numbered from 0.
    #[inline]
    pub fn export(&self, term: &Term, base: u32) -> Term {
        self.export_with(term, base, &mut Renaming::default())
    }

    /// Like `export`, but a term that cannot take its values, such as one with bad arithmetic, stays as it is.
    pub fn export_or_keep(&self, term: &Term, base: u32) -> Term {
        let bound = self.export(term, base);
        if self.take_fault().is_some() {
            term.clone()
        } else {
            bound
        }
    }

    #[inline(never)]
    pub fn export_with(&self, term: &Term, base: u32, renaming: &mut Renaming) -> Term {
        self.copy(term, base, renaming, 0)
    }

    /// `export_with`, inlined for the plain literal that a step's goal, belief or message usually is.
    #[inline(always)]
    pub fn export_literal(&self, term: &Term, base: u32, renaming: &mut Renaming) -> Term {
        match term {
            Term::Compound(literal) if !literal.ground && self.copies_plainly(literal, 0) => {
                self.copy_plain(literal, base, renaming, 0)
            }
            _ => self.export_with(term, base, renaming),
        }
    }

    #[inline(always)]
    fn copies_plainly(&self, literal: &Compound, depth: u32) -> bool {
        literal.is_plain_literal() && !literal.negated && self.is_shallow(depth)
    }

    #[inline(never)]
    pub(super) fn copy_plain(
        &self,
        literal: &Compound,
        base: u32,
        renaming: &mut Renaming,
        depth: u32,
    ) -> Term {
        let copy = literal.like(
            &self.spares,
            #[inline(always)]
            |copies| {
                // Each argument counts for one node, unless it turns out to have parts.
                let (mut ground, mut size) = (true, 1 + copies.len() as u32);
                for (copy, arg) in copies.iter_mut().zip(literal.args()) {
                    copy.set(match self.look_up(arg, base) {
                        Found::Number(number) => Term::num(number),
                        Found::Unbound(var) => {
                            ground = false;
                            Term::Var(var.at(renaming.number(var.index())))
                        }
                        Found::Other(Term::Atom(name), _) => Term::Atom(name.clone()),
                        Found::Other(other, base) => {
                            let part = self.copy_other(other, base, renaming, depth + 1);
                            (ground, size) = (
                                ground && part.is_ground(),
                                size.saturating_add(part.size() - 1),
                            );
                            part
                        }
                    });
                }
                (ground, size)
            },
        );
        self.within_size(Term::Compound(copy))
    }

    /// Follows a variable, and works out short arithmetic.
    #[inline(always)]
    fn look_up<'t>(&'t self, term: &'t Term, base: u32) -> Found<'t> {
        match term {
            Term::Var(var) => match self.follow(*var, base) {
                Ok(Term::Num(number)) => Found::Number(number.get()),
                Ok(value) => Found::Other(value, 0),
                Err(var) => Found::Unbound(var),
            },
            Term::Compound(compound) if let Some(value) = self.quick_call(compound, base) => {
                Found::Number(value)
            }
            Term::Num(number) => Found::Number(number.get()),
            _ => Found::Other(term, base),
        }
    }

    #[inline]
    fn copy(&self, term: &Term, base: u32, renaming: &mut Renaming, depth: u32) -> Term {
        match self.look_up(term, base) {
            Found::Number(number) => Term::num(number),
            Found::Unbound(var) => Term::Var(var.at(renaming.number(var.index()))),
            Found::Other(Term::Atom(name), _) => Term::Atom(name.clone()),
            Found::Other(term, base) => self.copy_other(term, base, renaming, depth),
        }
    }

    #[inline(never)]
    fn copy_other(&self, term: &Term, base: u32, renaming: &mut Renaming, depth: u32) -> Term {
        match term {
            _ if term.is_ground() => term.clone(),
            Term::Compound(literal) if self.copies_plainly(literal, depth) => {
                self.copy_plain(literal, base, renaming, depth)
            }
            _ => self.copy_parts(term, base, renaming, depth),
        }
    }

    #[inline(never)]
    fn copy_parts(&self, term: &Term, base: u32, renaming: &mut Renaming, depth: u32) -> Term {
        self.descend(depth, || {
            self.inside(term.kind(), || {
                self.copy_each_part(term, base, renaming, depth + 1)
            })
        })
    }

    fn copy_each_part(&self, term: &Term, base: u32, renaming: &mut Renaming, depth: u32) -> Term {
        let copy = match term.as_compound() {
            Some(compound) => {
                if let Some(value) = self.call(compound, base, depth) {
                    return Term::num(value);
                }
                let copy = compound.map(|part| self.copy(part, base, renaming, depth));
                // A body that contains itself would be spliced again at every level on the way out.
                if self.is_faulted() {
                    return Term::Nil;
                }
                rebuilt(copy)
            }
            None => {
                let mut items = SmallVec::<[Term; 8]>::new();
                let (mut rest, mut base) = (term, base);
                while let Term::Cons(cell) = rest
                    && !cell.ground
                {
                    if items.len() > self.max_size as usize {
                        self.raise(Fault::TooLarge);
                    }
                    if self.is_faulted() {
                        return Term::Nil;
                    }
                    items.push(self.copy(&cell.head, base, renaming, depth));
                    (rest, base) = self.deref(&cell.tail, base);
                }
                let end = self.copy(rest, base, renaming, depth);
                items
                    .into_iter()
                    .rfold(end, |tail, head| Term::cons(head, tail))
            }
        };
        self.within_size(copy)
    }

    #[inline(always)]
    fn within_size(&self, term: Term) -> Term {
        if term.size() > self.max_size {
            self.raise(Fault::TooLarge);
            return Term::Nil;
        }
        term
    }

    /// Gives a free-standing term variables of its own among these.
    #[inline]
    pub fn import(&mut self, term: &Term) -> Term {
        if term.is_ground() {
            return term.clone();
        }
        let base = self.allocate(term.var_count());
        self.instantiate(term, base)
    }

    /// The term at base 0. Unlike `resolve`, it does not look inside the values of variables.
    #[inline]
    pub fn instantiate(&self, term: &Term, base: u32) -> Term {
        self.instantiate_at(term, base, 0)
    }

    /// Works out the arguments of a call, at base 0. Gives the first slot after those that are passed on unbound.
    #[inline(never)]
    pub fn load(&self, written: &[Term], base: u32, args: &mut [Term]) -> u32 {
        let mut passed = 0;
        for (arg, written) in args.iter_mut().zip(written) {
            arg.set(match self.look_up(written, base) {
                Found::Number(number) => Term::num(number),
                Found::Unbound(var) => {
                    passed = passed.max(var.index() + 1);
                    Term::Var(var)
                }
                Found::Other(value, _) if written.is_var() => value.copy(),
                Found::Other(..) => self.build(written, base),
            });
        }
        passed
    }

    #[inline(never)]
    fn build(&self, written: &Term, base: u32) -> Term {
        let built = self.instantiate_other(written, base, 0);
        if !built.is_ground() {
            self.pin();
        }
        built
    }

    #[inline(always)]
    fn instantiate_at(&self, term: &Term, base: u32, depth: u32) -> Term {
        match term {
            Term::Var(var) => match self.follow(*var, base) {
                Ok(value) => value.copy(),
                Err(var) => Term::Var(var),
            },
            _ => self.instantiate_other(term, base, depth),
        }
    }

    fn instantiate_other(&self, term: &Term, base: u32, depth: u32) -> Term {
        match term {
            _ if term.is_ground() => term.clone(),
            Term::Compound(compound) if let Some(value) = self.quick_call(compound, base) => {
                Term::num(value)
            }
            Term::Cons(cell) if self.is_shallow(depth) && !matches!(cell.tail, Term::Cons(_)) => {
                self.instantiate_cell(cell, base, depth)
            }
            _ => self.descend(depth, || {
                self.inside(term.kind(), || {
                    self.instantiate_parts(term, base, depth + 1)
                })
            }),
        }
    }

    #[inline(always)]
    pub(super) fn instantiate_cell(&self, cell: &Cons, base: u32, depth: u32) -> Term {
        let head = self.instantiate_at(&cell.head, base, depth + 1);
        let tail = self.instantiate_at(&cell.tail, base, depth + 1);
        self.within_size(Term::cons(head, tail))
    }

    /// The value of a number, or of short arithmetic on numbers. After `NaN`, `number` may still find one.
    #[inline(always)]
    pub fn quick_number(&self, term: &Term, base: u32) -> f64 {
        match term {
            Term::Var(var) => self.slots.number_in(var.index() + base),
            Term::Num(number) => number.get(),
            Term::Compound(call) if let Some(chain) = call.chain() => {
                chain.value(&self.slots, base)
            }
            _ => f64::NAN,
        }
    }

    #[inline(always)]
    fn quick_call(&self, compound: &Compound, base: u32) -> Option<f64> {
        Some(compound.chain()?.value(&self.slots, base)).filter(|value| !value.is_nan())
    }

    #[inline(never)]
    fn instantiate_parts(&self, term: &Term, base: u32, depth: u32) -> Term {
        let part = |part: &Term| self.instantiate_at(part, base, depth);
        self.within_size(match term {
            Term::Compound(compound) => match self.call(compound, base, depth) {
                Some(value) => Term::num(value),
                None => rebuilt(compound.map(part)),
            },
            _ => term.map_parts(part),
        })
    }

    /// The value of a number or of arithmetic. `None` while a variable is unbound, and for other terms.
    #[inline]
    pub fn number(&self, term: &Term, base: u32) -> Option<f64> {
        match self.deref(term, base) {
            (Term::Num(number), _) => Some(number.get()),
            (Term::Compound(compound), base) => self
                .quick_call(compound, base)
                .or_else(|| self.call(compound, base, 0)),
            _ => None,
        }
    }

    #[inline]
    fn operand(&self, term: &Term, base: u32, depth: u32) -> Option<f64> {
        match self.deref(term, base) {
            (Term::Num(number), _) => Some(number.get()),
            (Term::Var(_), _) => None,
            (Term::Compound(inner), base) if matches!(inner.kind, Kind::Function(_)) => {
                self.descend(depth, || self.call(inner, base, depth + 1))
            }
            // It may be a function of the agent's, in a plan that has not run yet.
            (other, _) if other.is_internal_action() => None,
            (other, base) => {
                let found = self.instantiate_at(other, base, depth + 1);
                self.raise(Fault::NotANumber(found));
                None
            }
        }
    }

    #[inline]
    pub(super) fn call(&self, compound: &Compound, base: u32, depth: u32) -> Option<f64> {
        let Kind::Function(function) = compound.kind else {
            return None;
        };
        self.apply(function, compound.args(), base, depth)
    }

    fn apply(&self, function: Function, args: &[Term], base: u32, depth: u32) -> Option<f64> {
        match args {
            [a, b] => {
                let value =
                    function.of_two(self.operand(a, base, depth)?, self.operand(b, base, depth)?);
                if value.is_none() {
                    self.raise(Fault::DivisionByZero);
                }
                value
            }
            [whole] if function.takes_whole(1) => {
                let whole = self.copy(whole, base, &mut Renaming::keeping(u32::MAX), depth);
                let later = !whole.is_ground() || matches!(whole.kind(), Some(Kind::Handle(_)));
                let value = if later {
                    return None;
                } else {
                    function.of_whole(&whole)
                };
                if value.is_none() {
                    self.raise(Fault::WrongArgument(function, whole));
                }
                value
            }
            _ if function.needs_agent() => None,
            [x] => Some(function.of_one(self.operand(x, base, depth)?)),
            _ => Some(if function == Function::Pi {
                std::f64::consts::PI
            } else {
                std::f64::consts::E
            }),
        }
    }

    /// What a query has bound since the mark, in a form that outlives the slots it added.
    pub fn solution(&self, mark: Mark) -> SmallVec<[(u32, Term); 2]> {
        let mut renaming = Renaming::keeping(mark.slots);
        self.bound_since(mark)
            .map(|slot| (slot, self.export_with(&Term::var(slot), 0, &mut renaming)))
            .collect()
    }

    /// Binds again what `solution` saved. The slots must be as they were at its mark.
    pub fn restore(&mut self, solution: &[(u32, Term)]) {
        for (slot, value) in solution {
            self.allocate(value.var_count().saturating_sub(self.slots.len()));
            self.bind(*slot, value.clone());
        }
    }

    /// Keeps a query's answer and frees the slots that its rules used.
    #[inline]
    pub fn compact(&mut self, mark: Mark) {
        if self.slots.len() > mark.slots {
            self.free_rule_slots(mark);
        }
    }

    #[inline(never)]
    fn free_rule_slots(&mut self, mark: Mark) {
        let solution = self.solution(mark);
        self.undo(mark);
        self.restore(&solution);
    }

    /// Resolves each argument.
    #[inline]
    pub fn resolve_all(&self, args: &[Term], base: u32) -> Args {
        args.iter().map(|arg| self.resolve(arg, base)).collect()
    }
}

/// Finishes a compound whose variables have been replaced by their values.
#[inline]
fn rebuilt(compound: Parts) -> Term {
    match (compound.kind, &compound.args[..]) {
        (Kind::Decorated, [value]) if !value.is_var() => decorated(value, &compound),
        (Kind::Sequence, [first, rest])
            if first.kind() == Some(Kind::Sequence) || first.is_atom(&names::TRUE) =>
        {
            let body = spliced(first, rest);
            if compound.braced {
                body.in_braces()
            } else {
                body
            }
        }
        _ => compound.finish(),
    }
}

/// Moves the annotations, namespace and `~` of a decorated variable onto the value that it now has.
#[cold]
fn decorated(value: &Term, variable: &Parts) -> Term {
    let namespace = variable.namespace();
    match value.kind() {
        _ if value.is_atom(&names::TRUE) || value.is_atom(&names::FALSE) => value.clone(),
        _ if value.is_internal_action() => value.clone(),
        Some(Kind::Literal | Kind::Decorated) => value.edited(|literal| {
            let (own, more) = (value.annots(), variable.annots());
            let end = if own.end().is_var() { own } else { more }.end();
            let items = own.items().chain(more.items()).cloned().collect();
            literal.set_annots(Term::list_with_tail(items, end.clone()));
            literal.negated |= variable.negated;
            if namespace.is_some() {
                literal.set_namespace(namespace.cloned());
            }
        }),
        // The literals of a formula go into the namespace.
        Some(Kind::And | Kind::Or | Kind::Not) if namespace.is_some() => {
            let mut inner = Parts::of_kind(Kind::Decorated, []);
            inner.set_namespace(namespace.cloned());
            value.map_parts(|part| decorated(part, &inner))
        }
        Some(Kind::Rule) => value.edited(|rule| rule.args[0] = decorated(&rule.args[0], variable)),
        _ => value.clone(),
    }
}
