//! The fields of a tweet that the rules use, picked out of its JSON in one pass.
//!
//! A derived reader would refuse a whole tweet for a field of the wrong type or one given twice.
//! Here the first counts as missing, and of two the last wins.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

/// `None` if it is missing or null.
pub type Raw<'a> = Option<&'a RawValue>;

/// Declares a struct whose fields are read from the keys of the same names.
macro_rules! object {
    ($name:ident { $($field:ident: $type:ty),+ }) => {
        #[derive(Default)]
        pub struct $name<'a> { $(pub $field: $type),+ }

        impl<'a> Shape<'a> for $name<'a> {
            fn object<A: MapAccess<'a>>(mut map: A) -> Result<Self, A::Error> {
                let mut object = Self::default();
                while let Some(key) = map.next_key::<Key>()? {
                    match &*key.0 {
                        $(stringify!($field) => object.$field = map.next_value()?,)+
                        _ => drop(map.next_value::<IgnoredAny>()?),
                    }
                }
                Ok(object)
            }
        }
    };
}

object!(Status {
    id: Raw<'a>,
    id_str: Raw<'a>,
    created_at: Raw<'a>,
    text: Raw<'a>,
    full_text: Raw<'a>,
    extended_tweet: Any<Extended<'a>>,
    lang: Raw<'a>,
    in_reply_to_user_id: Raw<'a>,
    user: Any<User<'a>>,
    retweeted_status: Any<Retweeted<'a>>,
    entities: Any<Entities<'a>>
});
object!(User { id: Raw<'a>, id_str: Raw<'a>, screen_name: Raw<'a>, description: Raw<'a> });
object!(Extended { full_text: Raw<'a>, entities: Any<Entities<'a>> });
object!(Retweeted { user: Any<User<'a>> });
object!(Entities { hashtags: Any<Vec<Any<Hashtag<'a>>>> });
object!(Hashtag { text: Raw<'a> });

/// A value of any type, which is empty unless it has the shape of `T`.
#[derive(Default)]
pub struct Any<T>(pub T);

trait Shape<'a>: Default {
    fn object<A: MapAccess<'a>>(map: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(map).map(|_| Self::default())
    }

    fn array<A: SeqAccess<'a>>(items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Self::default())
    }
}

impl<'a, T: Deserialize<'a>> Shape<'a> for Vec<T> {
    fn array<A: SeqAccess<'a>>(mut items: A) -> Result<Self, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect()
    }
}

impl<'a, T: Shape<'a>> Deserialize<'a> for Any<T> {
    fn deserialize<D: Deserializer<'a>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Reader(PhantomData)).map(Self)
    }
}

struct Reader<T>(PhantomData<T>);

macro_rules! empty_for {
    ($($visit:ident($($type:ty)?)),+) => {
        $(fn $visit<E>(self $(, _: $type)?) -> Result<T, E> { Ok(T::default()) })+
    };
}

impl<'a, T: Shape<'a>> Visitor<'a> for Reader<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_map<A: MapAccess<'a>>(self, map: A) -> Result<T, A::Error> {
        T::object(map)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, items: A) -> Result<T, A::Error> {
        T::array(items)
    }

    empty_for!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64),
        visit_str(&str)
    );
}

/// It is borrowed unless it holds an escape.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);
