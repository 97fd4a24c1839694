//! A serializer for the shapes of answers. It writes what `serde_json` would, but does not search
//! fields' names for escapes, and leaves to `serde_json` only the strings that have some.

use std::io::{self, Write};

use serde::{
    Serialize, Serializer,
    ser::{Error as _, Impossible, SerializeMap, SerializeSeq, SerializeStruct, SerializeTuple},
};
use serde_json::{Error, Result};

struct Json<'a, W, const IS_NAME: bool>(&'a mut W);

/// An open array or object.
struct Open<'a, W> {
    to: &'a mut W,
    is_empty: bool,
}

pub fn write(to: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(Json::<_, false>(to))?)
}

#[inline(always)]
fn put(to: &mut impl Write, bytes: &[u8]) -> Result<()> {
    to.write_all(bytes).map_err(Error::io)
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Result<()> {
            match u8::try_from(number) {
                Ok(digit @ 0..10) => put(self.0, &[b'0' + digit]),
                _ => put(self.0, itoa::Buffer::new().format(number).as_bytes()),
            }
        }
    )*};
}

macro_rules! unused {
    ($($method:ident $(<$generic:ident>)? ($($type:ty),*) -> $result:ty;)*) => {$(
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $(_: $type),*) -> Result<$result> {
            Err(Error::custom(concat!("no answer needs ", stringify!($method))))
        }
    )*};
}

type Name = &'static str;
type Never = Impossible<(), Error>;

impl<'a, W: Write, const IS_NAME: bool> Serializer for Json<'a, W, IS_NAME> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Open<'a, W>;
    type SerializeMap = Open<'a, W>;
    type SerializeStruct = Open<'a, W>;
    type SerializeTuple = Open<'a, W>;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeStructVariant = Never;

    integers!(serialize_i8(i8) serialize_i64(i64) serialize_u32(u32) serialize_u64(u64));

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        if value { put(self.0, b"true") } else { put(self.0, b"false") }
    }

    #[inline(always)]
    fn serialize_str(self, text: &str) -> Result<()> {
        let is_special = |byte: u8| matches!(byte, ..0x20 | b'"' | b'\\');
        if !IS_NAME && text.bytes().fold(false, |found, byte| found | is_special(byte)) {
            return escaped(self.0, text);
        }
        put(self.0, b"\"")?;
        put(self.0, text.as_bytes())?;
        put(self.0, b"\"")
    }

    #[inline]
    fn serialize_bytes(self, json: &[u8]) -> Result<()> {
        put(self.0, json)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        put(self.0, b"null")
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        value.serialize(self)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<Open<'a, W>> {
        put(self.0, b"[").map(|()| Open { to: self.0, is_empty: true })
    }

    /// A tuple is the pieces of one value, end to end.
    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<Open<'a, W>> {
        Ok(Open { to: self.0, is_empty: true })
    }

    /// A struct with a flattened field comes as a map of no known length.
    #[inline]
    fn serialize_map(self, length: Option<usize>) -> Result<Open<'a, W>> {
        if length.is_some() {
            return Err(Error::custom("a map's keys would not be escaped"));
        }
        put(self.0, b"{").map(|()| Open { to: self.0, is_empty: true })
    }

    #[inline]
    fn serialize_struct(self, _: Name, _: usize) -> Result<Open<'a, W>> {
        self.serialize_map(None)
    }

    fn serialize_f64(self, value: f64) -> Result<()> {
        put(self.0, serde_json::Value::from(value).to_string().as_bytes())
    }

    unused! {
        serialize_i16(i16) -> ();
        serialize_i32(i32) -> ();
        serialize_u8(u8) -> ();
        serialize_u16(u16) -> ();
        serialize_f32(f32) -> ();
        serialize_char(char) -> ();
        serialize_unit() -> ();
        serialize_unit_struct(Name) -> ();
        serialize_unit_variant(Name, u32, Name) -> ();
        serialize_newtype_struct<T>(Name, &T) -> ();
        serialize_newtype_variant<T>(Name, u32, Name, &T) -> ();
        serialize_tuple_struct(Name, usize) -> Never;
        serialize_tuple_variant(Name, u32, Name, usize) -> Never;
        serialize_struct_variant(Name, u32, Name, usize) -> Never;
    }
}

#[cold]
fn escaped(to: &mut impl Write, text: &str) -> Result<()> {
    serde_json::to_writer(to, text)
}

impl<W: Write> Open<'_, W> {
    #[inline(always)]
    fn separate(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_empty) { Ok(()) } else { put(self.to, b",") }
    }
}

impl<W: Write> SerializeSeq for Open<'_, W> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.separate()?;
        value.serialize(Json::<_, false>(self.to))
    }

    #[inline]
    fn end(self) -> Result<()> {
        put(self.to, b"]")
    }
}

impl<W: Write> SerializeTuple for Open<'_, W> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_element<T: Serialize + ?Sized>(&mut self, piece: &T) -> Result<()> {
        piece.serialize(Json::<_, false>(self.to))
    }

    #[inline]
    fn end(self) -> Result<()> {
        Ok(())
    }
}

impl<W: Write> SerializeMap for Open<'_, W> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.separate()?;
        key.serialize(Json::<_, true>(self.to))
    }

    #[inline(always)]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        put(self.to, b":")?;
        value.serialize(Json::<_, false>(self.to))
    }

    #[inline]
    fn end(self) -> Result<()> {
        put(self.to, b"}")
    }
}

impl<W: Write> SerializeStruct for Open<'_, W> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Result<()> {
        self.serialize_key(name)?;
        self.serialize_value(value)
    }

    #[inline]
    fn end(self) -> Result<()> {
        SerializeMap::end(self)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[derive(Serialize)]
    struct Inner {
        texts: Vec<String>,
        number: i64,
        flag: Option<bool>,
    }

    #[derive(Serialize)]
    struct Outer {
        #[serde(flatten)]
        flat: Inner,
        nested: Vec<Outer>,
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_writes_what_serde_json_does(
            texts in prop::collection::vec(r#"[a-c]{0,40}[\x00-\x21"\\\x7fé🧵]{0,2}"#, 0..4),
            number in prop_oneof![-11..300i64, any::<i64>()],
            flag: Option<bool>,
        ) {
            let outer = |nested| Outer { flat: Inner { texts: texts.clone(), number, flag }, nested };
            let (value, mut json) = (outer(vec![outer(Vec::new()), outer(Vec::new())]), Vec::new());
            write(&mut json, &value).unwrap();
            prop_assert_eq!(json, serde_json::to_vec(&value).unwrap());
        }
    }
}
