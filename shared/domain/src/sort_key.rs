//! A post's place in a list, as one string whose byte order is the list's order.
//!
//! With one string, every index has two fields, every cursor is a single range bound, and merging
//! lists is comparing bytes. The keys are stored, so their form is part of the schema.

use compact_str::CompactString;
use serde::Deserialize;

use crate::{PostId, string_type};

/// The two orders of a list of posts. Both run from the largest key to the smallest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// By time, then id.
    #[default]
    New,
    /// By `ups`, then time, then id: the task routes' rank order.
    Top,
}

string_type! {
    /// `ups` (under [`Order::Top`] only), the time and the id, joined.
    SortKey
}

impl SortKey {
    pub fn new(order: Order, ups: i64, created_at: i64, id: &PostId) -> Self {
        let mut key = CompactString::default();
        if order == Order::Top {
            push_number(&mut key, ups);
        }
        push_number(&mut key, created_at);
        key.push_str(id.as_str());
        Self(key)
    }

    /// The id at the end of the key, or `None` if this is not a key of that order.
    pub fn id(&self, order: Order) -> Option<PostId> {
        let rest = if order == Order::Top { skip_number(&self.0)? } else { &self.0 };
        skip_number(rest).filter(|id| !id.is_empty()).map(PostId::stored)
    }
}

/// Writes a letter for the sign and length, then hex digits. Longer numbers get later letters from
/// `a`, and longer negative ones earlier letters from `Z`, so byte order is numeric order.
fn push_number(key: &mut CompactString, number: i64) {
    let size = if number < 0 { !number } else { number };
    let digits = (i64::BITS - size.leading_zeros()).div_ceil(4) as u8;
    key.push(char::from(if number < 0 { b'Z' - digits } else { b'a' + digits }));
    for place in (0..digits).rev() {
        key.push(char::from(b"0123456789abcdef"[(number >> (4 * place) & 15) as usize]));
    }
}

fn skip_number(key: &str) -> Option<&str> {
    let digits = match *key.as_bytes().first()? {
        letter @ b'a'..=b'q' => letter - b'a',
        letter @ b'J'..=b'Z' => b'Z' - letter,
        _ => return None,
    };
    key.get(1 + usize::from(digits)..)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_stored_form_is_fixed() {
        let id = PostId::stored("t1_k3f9");
        assert_eq!(
            SortKey::new(Order::Top, 197, 1_432_613_962, &id).as_str(),
            "cc5i5563f44at1_k3f9"
        );
        assert_eq!(SortKey::new(Order::Top, -2, 0, &id).as_str(), "Yeat1_k3f9");
        assert_eq!(SortKey::new(Order::New, -2, 16, &id).as_str(), "c10t1_k3f9");
    }

    fn fields() -> impl Strategy<Value = (i64, i64, String)> {
        let number = || prop_oneof![-2..2i64, -300..300i64, any::<i64>()];
        (number(), number(), "[a-cZé]{1,3}")
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn byte_order_is_rank_order(a in fields(), b in fields()) {
            let key = |order, (ups, time, id): &(i64, i64, String)| SortKey::new(order, *ups, *time, &PostId::stored(id));
            prop_assert_eq!(key(Order::Top, &a).cmp(&key(Order::Top, &b)), a.cmp(&b));
            prop_assert_eq!(key(Order::New, &a).cmp(&key(Order::New, &b)), (a.1, &a.2).cmp(&(b.1, &b.2)));
            for order in [Order::New, Order::Top] {
                prop_assert_eq!(key(order, &a).id(order), Some(PostId::stored(&a.2)));
            }
        }
    }
}
