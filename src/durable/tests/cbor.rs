//! A commit as a tree that a test can edit, knowing only what the manual says of the format.

use minicbor::data::Type;
use minicbor::{Decoder, Encoder};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Null,
    Bool(bool),
    Whole(i64),
    Large(u64),
    Float(f64),
    Text(String),
    Array(Vec<Value>),
    /// Bytes that hold a value, as each delta of a first commit does.
    Embedded(Box<Value>),
    Bytes(Vec<u8>),
}

impl Value {
    /// `None` unless the bytes are exactly one value.
    pub fn parse(bytes: &[u8]) -> Option<Value> {
        let mut decoder = Decoder::new(bytes);
        Value::read(&mut decoder).filter(|_| decoder.position() == bytes.len())
    }

    fn read(decoder: &mut Decoder) -> Option<Value> {
        Some(match decoder.datatype().ok()? {
            Type::Null => decoder.null().map(|()| Value::Null).ok()?,
            Type::Bool => Value::Bool(decoder.bool().ok()?),
            Type::U64 => Value::Large(decoder.u64().ok()?),
            Type::F64 => Value::Float(decoder.f64().ok()?),
            Type::String => Value::Text(decoder.str().ok()?.into()),
            Type::Array => {
                let length = decoder.array().ok()??;
                Value::Array(
                    (0..length)
                        .map(|_| Value::read(decoder))
                        .collect::<Option<_>>()?,
                )
            }
            Type::Bytes => {
                let bytes = decoder.bytes().ok()?;
                Value::parse(bytes).map_or_else(
                    || Value::Bytes(bytes.into()),
                    |inner| Value::Embedded(inner.into()),
                )
            }
            _ => Value::Whole(decoder.i64().ok()?),
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut encoder = Encoder::new(Vec::new());
        self.write(&mut encoder);
        encoder.into_writer()
    }

    fn write(&self, encoder: &mut Encoder<Vec<u8>>) {
        match self {
            Value::Null => encoder.null(),
            Value::Bool(value) => encoder.bool(*value),
            Value::Whole(number) => encoder.i64(*number),
            Value::Large(number) => encoder.u64(*number),
            Value::Float(number) => encoder.f64(*number),
            Value::Text(text) => encoder.str(text),
            Value::Array(items) => encoder.array(items.len() as u64),
            Value::Embedded(inner) => encoder.bytes(&inner.to_bytes()),
            Value::Bytes(bytes) => encoder.bytes(bytes),
        }
        .unwrap();
        if let Value::Array(items) = self {
            items.iter().for_each(|item| item.write(encoder));
        }
    }

    fn children(&self) -> &[Value] {
        match self {
            Value::Array(items) => items,
            Value::Embedded(inner) => std::slice::from_ref(inner),
            _ => &[],
        }
    }

    pub fn get(&self, path: &[usize]) -> &Value {
        path.iter()
            .fold(self, |value, &index| &value.children()[index])
    }

    pub fn get_mut(&mut self, path: &[usize]) -> &mut Value {
        path.iter().fold(self, |value, &index| match value {
            Value::Embedded(inner) => inner,
            other => &mut other.items()[index],
        })
    }

    pub fn items(&mut self) -> &mut Vec<Value> {
        match self {
            Value::Array(items) => items,
            other => panic!("{other:?} is no array"),
        }
    }

    /// The path of every value within this one.
    pub fn paths(&self) -> Vec<Vec<usize>> {
        let (mut paths, mut pending) = (Vec::new(), vec![(Vec::new(), self)]);
        while let Some((path, value)) = pending.pop() {
            for (index, child) in value.children().iter().enumerate() {
                pending.push(([&path[..], &[index]].concat(), child));
            }
            paths.push(path);
        }
        paths
    }
}
