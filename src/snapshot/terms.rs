//! Terms in CBOR, and documents: `[new entries of the table of terms, body]`.
//!
//! A small term is written where it stands. A large one is written once, as an entry of the table, and is then
//! referred to by its number. An entry refers only to earlier entries, so no term contains itself, and nothing
//! nests deeper than a small term does.
//! `docs/stored-format.md` has the encoding of each kind of term.

use minicbor::data::Type;
use minicbor::decode::Error as ReadError;
use minicbor::encode::{Error as WriteError, Write};
use minicbor::{Decode, Decoder, Encode, Encoder};
use rustc_hash::FxHashMap;

use crate::term::{Collection, Function, Kind, Parts, Prefix, Relation, Sym, Term, Var, VarName};

const ENTRY: u8 = 0;
const STRING: u8 = 1;
const VARIABLE: u8 = 2;
const CELL: u8 = 3;
const COMPOUND: u8 = 4;

/// A term of more nodes than this goes in the table.
const SMALL: u32 = 16;
/// Far deeper than a small term can be.
const DEEPEST: u32 = 64;
/// No real term has this many variables, and a wrong number must not become an allocation.
pub(super) const MOST_VARIABLES: u32 = 1 << 24;

const WRITES_TO_MEMORY: &str = "writing to a vector cannot fail";

/// The table of large terms. The documents of one log share one table.
#[derive(Default)]
pub(crate) struct Terms {
    /// A writer keeps them too, so that no other term gets one of their addresses.
    entries: Vec<Term>,
    number_by_address: FxHashMap<usize, usize>,
    /// How many entries are in documents so far.
    written: usize,
}

impl AsMut<Terms> for Terms {
    fn as_mut(&mut self) -> &mut Terms {
        self
    }
}

/// A document with a table of its own.
pub(crate) fn encode(body: &impl Encode<Terms>) -> Vec<u8> {
    Terms::default().write_document(body)
}

/// The reverse of [`encode`].
pub(crate) fn decode<T: for<'b> Decode<'b, Terms>>(mut bytes: &[u8]) -> Result<T, String> {
    let body = Terms::default().read_document(&mut bytes)?;
    at_end(bytes).map(|()| body)
}

fn at_end(rest: &[u8]) -> Result<(), String> {
    match rest {
        [] => Ok(()),
        _ => Err("its bytes go on after their end".into()),
    }
}

fn unreadable(why: ReadError) -> String {
    format!("its bytes are unreadable ({why})")
}

impl Terms {
    /// The entries that the value needs go in the next document.
    pub(super) fn write_value(&mut self, value: &impl Encode<Terms>) -> Vec<u8> {
        minicbor::to_vec_with(value, self).expect(WRITES_TO_MEMORY)
    }

    pub(super) fn write_document(&mut self, body: &impl Encode<Terms>) -> Vec<u8> {
        let body = self.write_value(body);
        let new = &self.entries[self.written..];
        let mut encoder = Encoder::new(Vec::new());
        encoder
            .array(2)
            .and_then(|encoder| encoder.array(new.len() as u64))
            .expect(WRITES_TO_MEMORY);
        for entry in new {
            self.write_in_full(entry, &mut encoder)
                .expect(WRITES_TO_MEMORY);
        }
        self.written = self.entries.len();
        [encoder.into_writer(), body].concat()
    }

    pub(super) fn read_value<T: for<'b> Decode<'b, Terms>>(
        &mut self,
        bytes: &[u8],
    ) -> Result<T, String> {
        let mut decoder = Decoder::new(bytes);
        let value = decoder.decode_with(self).map_err(unreadable)?;
        at_end(&bytes[decoder.position()..]).map(|()| value)
    }

    /// Takes one document off the front.
    pub(super) fn read_document<T: for<'b> Decode<'b, Terms>>(
        &mut self,
        bytes: &mut &[u8],
    ) -> Result<T, String> {
        let mut decoder = Decoder::new(bytes);
        self.read_entries(&mut decoder).map_err(unreadable)?;
        let body = decoder.decode_with(self).map_err(unreadable)?;
        *bytes = &bytes[decoder.position()..];
        Ok(body)
    }

    fn read_entries(&mut self, decoder: &mut Decoder) -> Result<(), ReadError> {
        let (Some(2), Some(count)) = (decoder.array()?, decoder.array()?) else {
            return Err(ReadError::message("expected a table of terms"));
        };
        for _ in 0..count {
            let entry = self.read(decoder, 0)?;
            // A few entries that share each other can stand for more nodes than could ever be visited.
            if entry.size() == u32::MAX {
                return Err(ReadError::message("a term is too large"));
            }
            self.entries.push(entry);
        }
        Ok(())
    }

    /// Gives an entry to each large part that has none, inner parts first.
    fn enter(&mut self, term: &Term) {
        let mut pending = vec![(term, false)];
        while let Some((term, are_parts_entered)) = pending.pop() {
            let Some(address) = address_if_large(term) else {
                continue;
            };
            if are_parts_entered {
                self.number_by_address.insert(address, self.entries.len());
                self.entries.push(term.clone());
            } else if !self.number_by_address.contains_key(&address) {
                pending.push((term, true));
                let cell = term.uncons().into_iter().flat_map(<[&Term; 2]>::from);
                let parts = cell
                    .chain(term.args())
                    .chain(term.namespace())
                    .chain([term.annots()]);
                pending.extend(parts.map(|part| (part, false)));
            }
        }
    }

    fn write<W: Write>(
        &self,
        term: &Term,
        encoder: &mut Encoder<W>,
    ) -> Result<(), WriteError<W::Error>> {
        match address_if_large(term) {
            Some(address) => encoder
                .array(2)?
                .u8(ENTRY)?
                .encode(self.number_by_address[&address])?
                .ok(),
            None => self.write_in_full(term, encoder),
        }
    }

    fn write_in_full<W: Write>(
        &self,
        term: &Term,
        encoder: &mut Encoder<W>,
    ) -> Result<(), WriteError<W::Error>> {
        let arity = term.args().len() as u64;
        match term {
            Term::Num(number) => match number.get() {
                // Bits are compared so that minus zero keeps its sign.
                whole if (whole as i64 as f64).to_bits() == whole.to_bits() => {
                    encoder.i64(whole as i64)?.ok()
                }
                other => encoder.f64(other)?.ok(),
            },
            Term::Atom(name) => encoder.str(name.as_str())?.ok(),
            Term::Nil => encoder.array(0)?.ok(),
            Term::Str(text) => encoder.array(2)?.u8(STRING)?.str(text.as_str())?.ok(),
            Term::Var(var) => encoder
                .array(3)?
                .u8(VARIABLE)?
                .u32(var.index())?
                .str(var.name().as_str())?
                .ok(),
            Term::Cons(cell) => {
                encoder.array(3)?.u8(CELL)?;
                self.write(&cell.head, encoder)?;
                self.write(&cell.tail, encoder)
            }
            Term::Compound(plain)
                if plain.kind == Kind::Literal
                    && plain.is_plain
                    && !plain.negated
                    && !plain.braced =>
            {
                encoder.array(1 + arity)?.str(plain.name.as_str())?.ok()
            }
            Term::Compound(compound) => {
                let (family, spelling) = spelling_of(compound.kind);
                encoder
                    .array(8 + arity)?
                    .u8(COMPOUND)?
                    .str(family)?
                    .str(spelling)?;
                encoder
                    .str(compound.name.as_str())?
                    .bool(compound.negated)?
                    .bool(compound.braced)?;
                match compound.namespace() {
                    Some(namespace) => self.write(namespace, encoder)?,
                    None => encoder.null()?.ok()?,
                }
                self.write(compound.annots(), encoder)
            }
        }?;
        term.args()
            .iter()
            .try_for_each(|arg| self.write(arg, encoder))
    }

    fn read(&self, decoder: &mut Decoder, depth: u32) -> Result<Term, ReadError> {
        match decoder.datatype()? {
            Type::String => Ok(Term::atom(decoder.str()?)),
            Type::F64 => Ok(Term::num(decoder.f64()?)),
            Type::Array if depth < DEEPEST => self.read_array(decoder, depth + 1),
            _ => Ok(Term::num(decoder.i64()? as f64)),
        }
    }

    fn read_array(&self, decoder: &mut Decoder, depth: u32) -> Result<Term, ReadError> {
        let wrong = |why| ReadError::message(why);
        let read_args = |decoder: &mut Decoder, count: u64| -> Result<Vec<Term>, ReadError> {
            (0..count).map(|_| self.read(decoder, depth)).collect()
        };
        let length = decoder.array()?.unwrap_or(0);
        if length == 0 {
            return Ok(Term::Nil);
        }
        if decoder.datatype()? == Type::String {
            let name = Sym::new(decoder.str()?);
            return Ok(Term::structure(&name, read_args(decoder, length - 1)?));
        }
        match (decoder.u8()?, length) {
            (ENTRY, 2) => {
                let entry = self.entries.get(decoder.decode::<usize>()?);
                entry
                    .cloned()
                    .ok_or_else(|| wrong("a term refers to one that is not before it"))
            }
            (STRING, 2) => Ok(Term::string(decoder.str()?)),
            (VARIABLE, 3) => variable(decoder.u32()?, decoder.str()?).map_err(wrong),
            (CELL, 3) => Ok(Term::cons(
                self.read(decoder, depth)?,
                self.read(decoder, depth)?,
            )),
            (COMPOUND, 8..) => {
                let (family, spelling, name) = (decoder.str()?, decoder.str()?, decoder.str()?);
                let (negated, braced) = (decoder.bool()?, decoder.bool()?);
                let namespace = match decoder.datatype()? {
                    Type::Null => decoder.null().map(|()| None)?,
                    _ => Some(self.read(decoder, depth)?),
                };
                let annots = self.read(decoder, depth)?;
                let args = read_args(decoder, length - 8)?;
                let mut parts = compound((family, spelling), name, args, annots).map_err(wrong)?;
                (parts.negated, parts.braced) = (negated, braced);
                parts.set_namespace(namespace);
                Ok(parts.finish())
            }
            _ => Err(wrong("expected a term")),
        }
    }
}

/// The same for all clones of one term.
fn address_if_large(term: &Term) -> Option<usize> {
    match term {
        _ if term.size() <= SMALL => None,
        Term::Cons(cell) => Some(triomphe::Arc::as_ptr(cell).addr()),
        Term::Compound(compound) => Some(compound.address()),
        Term::Str(text) => Some(text.as_str().as_ptr().addr()),
        _ => None,
    }
}

pub(super) fn variable(number: u32, name: &str) -> Result<Term, &'static str> {
    if number > MOST_VARIABLES {
        return Err("a variable is out of range");
    }
    Ok(Term::Var(Var::new(number, VarName::new(name))))
}

/// Refuses the compounds that no program can make.
pub(super) fn compound(
    spelling: (&str, &str),
    name: &str,
    args: Vec<Term>,
    annots: Term,
) -> Result<Parts, &'static str> {
    let kind = kinds()
        .find(|&kind| spelling_of(kind) == spelling && kind.accepts(args.len()))
        .ok_or("an operator is unknown, or has the wrong number of operands")?;
    let mut parts = Parts::new(kind, Sym::new(name), args.into());
    parts.set_annots(annots);
    Ok(parts)
}

fn kinds() -> impl Iterator<Item = Kind> {
    use Kind::{And, Decorated, Literal, Not, Or, Plan, Rule, Sequence};
    [Literal, Sequence, And, Or, Not, Plan, Rule, Decorated]
        .into_iter()
        .chain(Prefix::ALL.iter().copied().map(Kind::Prefixed))
        .chain(Relation::ALL.iter().copied().map(Kind::Relation))
        .chain(Function::ALL.iter().copied().map(Kind::Function))
        .chain([Collection::Set, Collection::Queue, Collection::Map].map(Kind::Handle))
}

/// A family, and how AgentSpeak writes this member of it.
fn spelling_of(kind: Kind) -> (&'static str, &'static str) {
    match kind {
        Kind::Literal => ("literal", ""),
        Kind::Decorated => ("variable", ""),
        Kind::Function(function) => ("function", function.text()),
        Kind::And => ("formula", "&"),
        Kind::Or => ("formula", "|"),
        Kind::Not => ("formula", "not"),
        Kind::Relation(relation) => ("formula", relation.text()),
        Kind::Prefixed(prefix) => ("prefix", prefix.text()),
        Kind::Sequence => ("code", ";"),
        Kind::Plan => ("code", "<-"),
        Kind::Rule => ("code", ":-"),
        Kind::Handle(Collection::Set) => ("collection", "set"),
        Kind::Handle(Collection::Queue) => ("collection", "queue"),
        Kind::Handle(Collection::Map) => ("collection", "map"),
    }
}

pub(super) fn prefix_spelled(text: &str) -> Option<Prefix> {
    Prefix::ALL
        .iter()
        .copied()
        .find(|prefix| prefix.text() == text)
}

impl<C: AsMut<Terms>> Encode<C> for Term {
    fn encode<W: Write>(
        &self,
        encoder: &mut Encoder<W>,
        context: &mut C,
    ) -> Result<(), WriteError<W::Error>> {
        let terms = context.as_mut();
        if self.size() > SMALL {
            terms.enter(self);
        }
        terms.write(self, encoder)
    }
}

impl<C: AsMut<Terms>> Decode<'_, C> for Term {
    fn decode(decoder: &mut Decoder, context: &mut C) -> Result<Term, ReadError> {
        context.as_mut().read(decoder, 0)
    }
}

impl<C> Encode<C> for Sym {
    fn encode<W: Write>(
        &self,
        encoder: &mut Encoder<W>,
        _: &mut C,
    ) -> Result<(), WriteError<W::Error>> {
        encoder.str(self.as_str())?.ok()
    }
}

impl<C> Decode<'_, C> for Sym {
    fn decode(decoder: &mut Decoder, _: &mut C) -> Result<Sym, ReadError> {
        decoder.str().map(Sym::new)
    }
}

impl<C> Encode<C> for Prefix {
    fn encode<W: Write>(
        &self,
        encoder: &mut Encoder<W>,
        _: &mut C,
    ) -> Result<(), WriteError<W::Error>> {
        encoder.str(self.text())?.ok()
    }
}

impl<C> Decode<'_, C> for Prefix {
    fn decode(decoder: &mut Decoder, _: &mut C) -> Result<Prefix, ReadError> {
        prefix_spelled(decoder.str()?)
            .ok_or_else(|| ReadError::message("expected a prefix such as `+!`"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reloaded(terms: &Vec<Term>) -> Vec<Term> {
        decode(&encode(terms)).unwrap()
    }

    #[test]
    fn every_kind_comes_back() {
        let of_kind = |kind: Kind| {
            let arity = (0..7).rfind(|&arity| kind.accepts(arity)).unwrap();
            Term::of_kind(kind, (0..arity as u32).map(Term::var))
                .with_annots(Term::list([Term::atom("a")]))
        };
        let numbers = [0.0, -0.0, -7.0, 2.5, 1e300, 2_f64.powi(63), f64::NAN].map(Term::num);
        let terms: Vec<Term> = kinds().map(of_kind).chain(numbers).collect();
        assert_eq!(reloaded(&terms), terms);
        assert!(
            reloaded(&vec![Term::num(-0.0)])[0]
                .as_number()
                .unwrap()
                .is_sign_negative()
        );
    }

    #[test]
    fn a_shared_term_is_stored_once_and_is_shared_again() {
        let list = Term::list((0..3000_usize).map(Term::from));
        let tails: Vec<Term> = std::iter::successors(Some(&list), |rest| Some(rest.uncons()?.1))
            .cloned()
            .collect();
        let again = reloaded(&tails);
        assert_eq!(again[0], list);
        assert!(encode(&tails).len() < 60_000 && encode(&again) == encode(&tails));
    }

    #[test]
    fn a_deep_term_needs_no_stack() {
        let name = Sym::new("f");
        let deep = (0..200_000).fold(Term::Nil, |inner, _| Term::structure(&name, [inner]));
        assert!(reloaded(&vec![deep.clone()]) == [deep]);
    }

    #[test]
    fn a_term_cannot_contain_itself_or_nest_without_end() {
        // [[["f", [0, 0]]], 0]
        let own_entry = [0x82, 0x81, 0x82, 0x61, b'f', 0x82, 0, 0, 0];
        assert!(
            decode::<Term>(&own_entry)
                .unwrap_err()
                .contains("not before it")
        );
        let nested = [&[0x82, 0x80], &[0x82, 0x61, b'f'].repeat(100_000)[..], &[0]].concat();
        assert!(decode::<Term>(&nested).is_err());
    }

    #[test]
    fn a_field_may_be_added() {
        #[derive(Encode, Decode)]
        struct Older(#[n(0)] u8);
        #[derive(Encode, Decode)]
        #[cbor(context_bound = "AsMut<Terms>")]
        struct Newer(#[n(0)] u8, #[n(1)] Option<Term>);

        let large = Term::list((0..99_usize).map(Term::from));
        assert!(matches!(
            decode(&encode(&Newer(7, Some(large)))),
            Ok(Older(7))
        ));
        assert!(matches!(decode(&encode(&Older(7))), Ok(Newer(7, None))));
    }
}
