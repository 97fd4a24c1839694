//! The fields of a tweet that the rules use, picked out of its JSON in one pass.
//!
//! A field of the wrong type counts as missing, and of one given twice the last wins.

use super::json::Json;

/// A value's JSON, or `None` if it is missing or null.
pub type Raw<'a> = Option<&'a str>;

pub trait Field<'a>: Default {
    /// Takes the next value, whatever its type. `None` means that it is not JSON.
    fn read(json: &mut Json<'a, '_>) -> Option<Self>;
}

impl<'a> Field<'a> for Raw<'a> {
    fn read(json: &mut Json<'a, '_>) -> Option<Self> {
        Some(Some(json.raw()?).filter(|&raw| raw != "null"))
    }
}

impl<'a, T: Field<'a>> Field<'a> for Vec<T> {
    fn read(json: &mut Json<'a, '_>) -> Option<Self> {
        let mut items = Self::new();
        json.items(|json| T::read(json).map(|item| items.push(item)))?;
        Some(items)
    }
}

/// Declares a struct whose fields are read from the keys of the same names.
macro_rules! object {
    ($name:ident { $($field:ident: $type:ty),+ }) => {
        #[derive(Default)]
        pub struct $name<'a> { $(pub $field: $type),+ }

        impl<'a> Field<'a> for $name<'a> {
            fn read(json: &mut Json<'a, '_>) -> Option<Self> {
                let mut object = Self::default();
                json.members(|json, key| match key {
                    $(stringify!($field) => Field::read(json).map(|value| object.$field = value),)+
                    _ => json.skip(),
                })?;
                Some(object)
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
    extended_tweet: Extended<'a>,
    lang: Raw<'a>,
    in_reply_to_user_id: Raw<'a>,
    user: User<'a>,
    retweeted_status: Retweeted<'a>,
    entities: Entities<'a>
});
object!(User { id: Raw<'a>, id_str: Raw<'a>, screen_name: Raw<'a>, description: Raw<'a> });
object!(Extended { full_text: Raw<'a>, entities: Entities<'a> });
object!(Retweeted { user: User<'a> });
object!(Entities { hashtags: Vec<Hashtag<'a>> });
object!(Hashtag { text: Raw<'a> });
